package lockfiles

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
)

// readSetupFile reads setup.cfg or setup.py.
func (s *scan) readSetupFile(name string) *pyProject {
	p := &pyProject{scan: s, path: name, manager: model.ManagerPip}
	if f, err := s.open(name); err != nil {
		s.report(name, err)
	} else if strings.HasSuffix(strings.ToLower(name), ".cfg") {
		p.readSetupCfg(f)
	} else {
		p.readSetupPy(string(f.text))
	}
	return p
}

func (p *pyProject) readSetupCfg(f *file) {
	var section, key string
	for number, line := range f.lines() {
		value, _, _ := strings.Cut(strings.TrimSpace(line), " #")
		switch {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section, key = strings.Trim(value, "[]"), ""
			continue
		case line[0] != ' ' && line[0] != '\t':
			at := strings.IndexAny(value+"=", "=:")
			key, value = strings.TrimSpace(value[:at]), strings.TrimSpace(value[min(at+1, len(value)):])
		}
		setting := section + "." + strings.ReplaceAll(key, "-", "_")
		isExtra := section == "options.extras_require"
		switch files, inFiles := strings.CutPrefix(value, "file:"); {
		case value == "":
		case setting == "metadata.name":
			p.name = model.PyPI.Normalize(value)
		case setting == "options.python_requires":
			p.runtime = value
		case !isExtra && setting != "options.install_requires", strings.HasPrefix(value, "%("):
		case inFiles:
			p.listFiles = append(p.listFiles, strings.Fields(strings.ReplaceAll(files, ",", " "))...)
		case isExtra:
			p.addText(value, number, "optional-dependencies."+key, namesDevelopment(key))
		default:
			p.addText(value, number, pyMainGroup, false)
		}
	}
}

// pyToken matches a comment, a string, a name or any other single character of Python source.
var pyToken = lazy.Regexp(`#.*|(?s:""".*?(?:"""|$)|'''.*?(?:'''|$))|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\w+|\S`)

// setupScript is setup.py as tokens. It is never run: only lists of plain strings are read.
type setupScript struct {
	*pyProject
	tokens []string
	lines  []int
}

func (p *pyProject) readSetupPy(source string) {
	if !strings.Contains(source, "_require") {
		return
	}
	s, line, offset := setupScript{pyProject: p}, 1, 0
	for _, span := range pyToken().FindAllStringIndex(source, -1) {
		line, offset = line+strings.Count(source[offset:span[0]], "\n"), span[0]
		if source[offset] != '#' {
			s.tokens, s.lines = append(s.tokens, source[offset:span[1]]), append(s.lines, line)
		}
	}
	if at := s.argument("install_requires"); at >= 0 && s.readList(s.literal(at), pyMainGroup, false) < 0 {
		p.computedAt = s.lines[min(at, len(s.lines)-1)]
	}
	if at := s.argument("extras_require"); at >= 0 && !s.readExtras(s.literal(at)) {
		p.note(p.path, s.lines[min(at, len(s.lines)-1)], "not audited: extras that are computed by code, which is never run")
	}
}

func (s *setupScript) token(at int) string {
	if at < 0 || at >= len(s.tokens) {
		return ""
	}
	return s.tokens[at]
}

func (s *setupScript) isOneOf(at int, tokens ...string) bool {
	return slices.Contains(tokens, s.token(at))
}

func (s *setupScript) text(at int) (text string, isString bool) {
	token := s.token(at)
	if len(token) < 2 || token[0] != '"' && token[0] != '\'' {
		return "", false
	}
	return strings.NewReplacer(`\"`, `"`, `\'`, `'`).Replace(token[1 : len(token)-1]), true
}

// argument finds the value given for the last mention of a keyword or dictionary key, or gives -1.
func (s *setupScript) argument(name string) int {
	for at, token := range slices.Backward(s.tokens) {
		if strings.Trim(token, `"'`) == name && s.isOneOf(at+1, "=", ":", "]") {
			return at + 2
		}
	}
	return -1
}

// literal follows a variable to its value, if it is assigned once and used nowhere else.
func (s *setupScript) literal(at int) int {
	name, value := s.token(at), -1
	if name == "[" || name == "(" || name == "{" {
		return at
	}
	for other, token := range s.tokens {
		if token == name && other != at && other != at-2 {
			if value >= 0 || s.token(other+1) != "=" {
				return -1
			}
			value = other + 2
		}
	}
	if !s.isOneOf(at+1, ",", ")", "}") {
		return -1
	}
	return value
}

// readList adds the strings of the list at a token. It gives the place after the list, or -1 when code has a say in it.
func (s *setupScript) readList(at int, group string, dev bool) int {
	if s.token(at) != "[" && s.token(at) != "(" {
		return -1
	}
	for at++; s.token(at) != "]" && s.token(at) != ")"; at++ {
		text, isString := s.text(at)
		if !isString || !s.isOneOf(at+1, ",", "]", ")") {
			return -1
		}
		if s.addText(text, s.lines[at], group, dev); s.token(at+1) == "," {
			at++
		}
	}
	if s.token(at+1) == "+" || s.token(at+1) == "if" && s.lines[at+1] == s.lines[at] {
		return -1
	}
	return at + 1
}

func (s *setupScript) readExtras(at int) bool {
	if s.token(at) != "{" {
		return false
	}
	for at++; s.token(at) != "}"; {
		key, isString := s.text(at)
		extra, marker, _ := strings.Cut(key, ":")
		first := len(s.requests)
		if at = s.readList(at+2, "optional-dependencies."+extra, namesDevelopment(extra)); at < 0 || !isString {
			return false
		}
		for i := first; i < len(s.requests) && marker != ""; i++ {
			s.requests[i].Marker = marker
		}
		if s.token(at) == "," {
			at++
		}
	}
	return true
}
