package upgrade

import (
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// manifestText is a file that a step may edit. Both fields are empty if it cannot be read.
type manifestText struct {
	root  *document.Node
	lines []string
}

// textFile is a file of the tree. Both fields are empty if it cannot be read.
type textFile struct {
	text string
	// lines are shared by all projects: clone them to change them.
	lines []string
}

type textFiles = lazy.Map[string, textFile]

// file reads each file once.
func (p *project) file(name string) textFile {
	return p.files.Get(name, func() textFile {
		data, err := sandbox.ReadText(p.tree, name)
		if err != nil {
			return textFile{}
		}
		text := string(data)
		return textFile{text, strings.Split(text, "\n")}
	})
}

func (p *project) lines(name string) []string {
	return p.file(name).lines
}

func (p *project) readManifest(name string, parse func([]byte) (*document.Node, error)) manifestText {
	m, known := p.manifests[name]
	if !known {
		if m.lines = p.lines(name); m.lines != nil {
			m.root, _ = parse([]byte(p.file(name).text)) // Reading the lockfile has reported any fault.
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
func (g *graph) replacing(s *step, edits []rewrite) (commands [][]string) {
	for i, edit := range edits {
		address := strconv.Itoa(edit.Line)
		switch {
		case g.hasMalware && strings.Contains(edit.Old, edit.key):
			address = `/^[[:space:]]*` + sedPattern(edit.Old) + `/`
		case g.hasMalware: // The entry is a TOML table.
			address = `/^[[:space:]]*\[.*dependencies\."?` + sedPattern(edit.key) + `"?\]/,/^[[:space:]]*version/`
		case i == 0:
			s.Edit = &edit.Edit
			continue
		}
		commands = append(commands, sedInPlace(g.relative(edit.File), address+"s/"+sedPattern(edit.Old)+"/"+sedReplacement(edit.New)+"/")...)
	}
	return commands
}
