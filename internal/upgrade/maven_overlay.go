package upgrade

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/org/agent-audit/internal/model"
)

// overlay is a tree with some files edited in memory. No edit moves a line, so all count lines alike.
type overlay struct {
	fs.FS
	edited fstest.MapFS
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.edited[name] != nil {
		return o.edited.Open(name)
	}
	return o.FS.Open(name)
}

func (p *project) overlay(edits []model.Edit) overlay {
	files, sections := map[string][]string{}, map[string]bool{}
	for _, edit := range edits {
		if files[edit.File] == nil {
			files[edit.File] = slices.Clone(p.lines(edit.File))
		}
		if edit.Line > len(files[edit.File]) {
			continue
		}
		entry, wrapped := unwrapManaged(edit.New)
		if wrapped && sections[edit.File] {
			edit.Old, edit.New = "<dependencies>", "<dependencies>"+entry
		}
		sections[edit.File] = sections[edit.File] || wrapped
		line := &files[edit.File][edit.Line-1]
		*line = strings.Replace(*line, edit.Old, strings.ReplaceAll(edit.New, "\n", ""), 1)
	}
	o := overlay{p.tree, fstest.MapFS{}}
	for name, lines := range files {
		o.edited[name] = &fstest.MapFile{Data: []byte(strings.Join(lines, "\n"))}
	}
	return o
}

// managedWrapLines is how many lines stand before, and after, the entry in a new <dependencyManagement>.
const managedWrapLines = 2

// managedEdit inserts an entry of <dependencyManagement> before a line, with the section itself if the POM has none.
func (p *project) managedEdit(file string, line int, hasSection bool, name, version string) model.Edit {
	indent := ""
	if lines := p.lines(file); line <= len(lines) {
		indent = strings.TrimSuffix(lines[line-1], strings.TrimLeft(lines[line-1], " \t"))
	}
	group, artifact, _ := strings.Cut(name, ":")
	text := fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>", group, artifact, version)
	if !hasSection {
		text = strings.Join([]string{
			"<dependencyManagement>", indent + "<dependencies>", indent + indent + text, indent + "</dependencies>", "</dependencyManagement>",
		}, "\n"+indent)
	}
	return model.Edit{File: file, Line: line, New: indent + text}
}

// unwrapManaged gives the entry alone, if the text is a whole new section.
func unwrapManaged(text string) (entry string, wrapped bool) {
	if !strings.HasSuffix(text, "</dependencyManagement>") {
		return "", false
	}
	return strings.Split(text, "\n")[managedWrapLines], true
}
