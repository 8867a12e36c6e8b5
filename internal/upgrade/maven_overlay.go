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

// mavenKnob is a version written in a POM of the tree.
type mavenKnob struct {
	file string
	line int
	from string
	// artifact is the one whose versions it can take.
	artifact string
	// reach orders knobs: a parent may set what a BOM does, and a BOM what a single version does.
	reach int
}

const (
	reachParent = iota
	reachBOM
	reachDependency
)

// knobOf finds the text that sets a package's version, if a declaration leads to it.
func (s *mavenSearch) knobOf(pkg *model.Package) (knob mavenKnob, ok bool) {
	if len(pkg.Declarations) == 0 || pkg.Source != model.Registry || pkg.Declarations[0].SetAt == 0 {
		return knob, false
	}
	d := pkg.Declarations[0]
	knob = mavenKnob{d.Manifest, d.SetAt, pkg.Version, pkg.Name, reachDependency}
	kind, coordinates, _ := strings.Cut(d.Setter, ":")
	if cut := strings.LastIndexByte(coordinates, ':'); cut > 0 && kind != "property" {
		knob.artifact, knob.from, knob.reach = coordinates[:cut], coordinates[cut+1:], reachBOM
	}
	lines := s.lines(knob.file)
	lines = lines[min(knob.line-1, len(lines)):]
	end := 0
	if kind == "parent" {
		knob.reach, end = reachParent, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "</parent>") })
	}
	at := slices.IndexFunc(lines[:min(end+1, len(lines))], func(line string) bool { return strings.Contains(line, ">"+knob.from+"<") })
	knob.line += at
	return knob, at >= 0
}

// edit names the element too, so that a person sees what is changed.
func (s *mavenSearch) edit(knob mavenKnob, to string) model.Edit {
	before, _, _ := strings.Cut(s.lines(knob.file)[knob.line-1], ">"+knob.from+"<")
	tag := before[max(strings.LastIndexByte(before, '<'), 0):] + ">"
	closing := "</" + strings.TrimPrefix(tag, "<")
	if !strings.Contains(s.lines(knob.file)[knob.line-1], tag+knob.from+closing) {
		closing = "<"
	}
	return model.Edit{File: knob.file, Line: knob.line, Old: tag + knob.from + closing, New: tag + to + closing}
}
