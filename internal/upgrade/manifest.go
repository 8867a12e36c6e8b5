package upgrade

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// manifestText is a file that a step may edit. Both fields are empty if it cannot be read.
type manifestText struct {
	root  *document.Node
	lines []string
}

// lines gives a file of the tree, or nothing if it cannot be read. Each file is read once.
func (p *project) lines(file string) []string {
	read, known := p.files.Load(file)
	if !known {
		read, _ = p.files.LoadOrStore(file, sync.OnceValue(func() []string {
			text, err := sandbox.ReadText(p.tree, file)
			if err != nil {
				return nil
			}
			return strings.Split(string(text), "\n")
		}))
	}
	return slices.Clone(read.(func() []string)())
}

func (p *project) readManifest(name string, parse func([]byte) (*document.Node, error)) manifestText {
	m, known := p.manifests[name]
	if !known {
		if m.lines = p.lines(name); m.lines != nil {
			m.root, _ = parse([]byte(strings.Join(m.lines, "\n"))) // Reading the lockfile has reported any fault.
		}
		p.manifests[name] = m
	}
	return m
}

// replace gives the edit that changes a value on one line, which is its last mention before any comment.
func (m manifestText) replace(file string, line int, old, replacement string) (model.Edit, bool) {
	if line < 1 || line > len(m.lines) {
		return model.Edit{}, false
	}
	text, _, _ := strings.Cut(m.lines[line-1], " #")
	text = strings.TrimSpace(text)
	at := strings.Index(text, `"`+old+`"`) + 1
	if at == 0 {
		at = strings.LastIndex(text, old)
	}
	if at < 0 {
		return model.Edit{}, false
	}
	return model.Edit{File: file, Line: line, Old: text, New: text[:at] + replacement + text[at+len(old):]}, true
}

// rewrite is an edit to the entry of one dependency.
type rewrite struct {
	model.Edit
	key string
}

// replacing makes the first replacement the step's edit. It gives commands, for the lockfile's folder, that make the others.
// The removal of malware comes earlier and moves lines, so then all are commands that go by the text.
func (p *project) replacing(s *step, edits []rewrite) (commands [][]string) {
	shifted := slices.ContainsFunc(p.flawed, (*flawed).isMalware)
	for i, edit := range edits {
		address := strconv.Itoa(edit.Line)
		switch {
		case shifted && strings.Contains(edit.Old, edit.key):
			address = `/^[[:space:]]*` + sedPattern(edit.Old) + `/`
		case shifted: // The entry is a TOML table.
			address = `/^[[:space:]]*\[.*dependencies\."?` + sedPattern(edit.key) + `"?\]/,/^[[:space:]]*version/`
		case i == 0:
			s.Edit = &edit.Edit
			continue
		}
		replacement := strings.NewReplacer(`\`, `\\`, `&`, `\&`, `/`, `\/`).Replace(edit.New)
		commands = append(commands, sedInPlace(p.relative(edit.File), address+"s/"+sedPattern(edit.Old)+"/"+replacement+"/")...)
	}
	return commands
}

// sedInPlace is spelled so that GNU and BSD sed both take it.
func sedInPlace(file, script string) [][]string {
	return [][]string{{"sed", "-E", "-i.audit", script, file}, {"rm", file + ".audit"}}
}

func sedPattern(text string) string {
	return strings.NewReplacer("/", `\/`, "\n", `\n`).Replace(regexp.QuoteMeta(text))
}

// relative leads from the lockfile's folder to a path, and cannot be taken for an option.
func (p *project) relative(name string) string {
	up := "./"
	for dir := path.Dir(p.lockfile.Path); dir != "."; dir, up = path.Dir(dir), strings.TrimPrefix(up, "./")+"../" {
		if rest, below := strings.CutPrefix(name+"/", dir+"/"); below {
			return up + strings.TrimSuffix(rest, "/")
		}
	}
	return up + name
}

// operands gives names as the last words of a command, in such a way that none is taken for an option.
func operands(command []string, names ...string) []string {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return append(append(command, "--"), names...)
		}
	}
	return append(command, names...)
}
