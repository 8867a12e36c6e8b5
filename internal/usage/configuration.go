package usage

import (
	"bytes"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// isConfiguration tells the settings and scripts that may name a plugin or run a tool.
// Lockfiles name everything, and files of credentials are not opened.
func isConfiguration(name, extension string) bool {
	base := strings.ToLower(path.Base(name))
	switch extension {
	case ".json", ".jsonc", ".json5", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml",
		".sh", ".bash", ".bat", ".cmd", ".ps1", ".mk", ".service", ".opts", ".dockerfile":
		return !matchesAny(base, "*-lock.* npm-shrinkwrap.json pylock.* pnpm-workspace.yaml cargo.toml pom.xml agent-audit.yml .env* *secret* *credential*")
	case "":
		return matchesAny(base, "dockerfile containerfile makefile procfile justfile jenkinsfile") ||
			matchesAny(path.Base(path.Dir(name)), "bin scripts script .husky")
	case base:
		return strings.HasSuffix(base, "rc") && !matchesAny(base, ".npmrc .yarnrc .pypirc .netrc .envrc")
	}
	return strings.HasPrefix(base, "dockerfile.")
}

// configuration searches a file for the names of packages, outside of its lists of dependencies.
func (s *scanner) configuration() {
	switch strings.ToLower(path.Base(s.file.path)) {
	case "package.json":
		if s.file.project.family.ecosystem == model.NPM {
			s.packageJSON()
		}
	case "pyproject.toml", "setup.cfg":
		s.pythonSettings()
	default:
		if s.file.project.family.ecosystem == model.NPM && hasNodeShebang(s.text) {
			scanJavaScript(s)
		} else {
			s.words(span{0, len(s.text)})
		}
	}
}

func hasNodeShebang(text []byte) bool {
	return bytes.HasPrefix(text, []byte("#!")) && bytes.Contains(text[:indexFrom(text, 0, "\n")], []byte("node"))
}

func (s *scanner) packageJSON() {
	root, err := document.JSON(s.text)
	if err != nil {
		s.words(span{0, len(s.text)})
		return
	}
	var visit func(*document.Node)
	visit = func(node *document.Node) {
		for _, text := range []string{node.Key, node.Text()} {
			inner := scanner{file: s.file, text: []byte(text), noted: s.noted, line: node.Line()}
			inner.words(span{0, len(text)})
		}
		for _, child := range node.Children() {
			visit(child)
		}
	}
	for _, section := range root.Children() {
		if !matchesAny(section.Key, "dependencies *Dependencies* overrides resolutions pnpm workspaces catalog* name description keywords repository homepage bugs") {
			visit(section)
		}
	}
}

func (s *scanner) pythonSettings() {
	at, listing := 0, false
	for line := range bytes.Lines(s.text) {
		if header, found := bytes.CutPrefix(line, []byte("[")); found {
			header, _, _ = bytes.Cut(header, []byte("]"))
			listing = matchesAny(string(header), "project metadata options options.extras_require tool.poetry tool.poetry.extras tool.uv* *dependenc*")
		}
		if !listing {
			s.words(span{at, at + len(line)})
		}
		at += len(line)
	}
}

// words notes each name in a stretch of text: whole, up to each dot or slash, and each part of a path.
func (s *scanner) words(part span) {
	text := s.text[:part.end]
	for at := part.start; at < len(text); at++ {
		start := at
		for at < len(text) && (isWord(text[at]) || text[at] == '-' || text[at] == '.' || text[at] == '/' || text[at] == '@') {
			at++
		}
		if at > start {
			s.word(text[start:at], start)
		}
	}
}

func (s *scanner) word(word []byte, at int) {
	const longest = 214
	if len(word) > longest {
		return
	}
	if s.file.project.family.ecosystem == model.PyPI {
		word = bytes.ToLower(word)
	}
	from := 0
	for end := 1; end <= len(word); end++ {
		if c := peek(word, end); c == 0 || c == '.' || c == '/' || c == '@' {
			s.mentions(word[:end], at)
			if from > 0 {
				s.mentions(word[from:end], at)
			}
			if c == '/' && word[from] != '@' {
				from = min(end+1, len(word)-1)
			}
		}
	}
}
