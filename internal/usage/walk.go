package usage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// file is a file as one project sees it.
type file struct {
	path    string
	order   int
	project *project
	// source is false for configuration and other text.
	source bool
	link   bool
	// aside marks examples and what may be build output.
	aside bool
	notes
}

type walker struct {
	*survey
	ctx context.Context
}

// walk lists the files that bear on a finding, folder by folder.
func (s *survey) walk(ctx context.Context) {
	var roots []*project
	for _, f := range s.families {
		roots = append(roots, f.projects["."])
	}
	for _, g := range s.graphs {
		for _, p := range g.project.kin() {
			p.wanted = true
		}
	}
	s.Tree.Preload(s.Excluded)
	walker{s, ctx}.folder(".", roots, 0)
}

// folder takes the projects of the folder above.
func (w walker) folder(dir string, projects []*project, depth int) {
	entries, err := w.Tree.ReadDir(dir)
	projects = enter(projects, dir)
	switch {
	case err != nil:
		unread(projects, dir, fmt.Sprintf("cannot be listed: %v", sandbox.Cause(err)))
		return
	case depth > sandbox.MaxFolderDepth:
		unread(projects, dir, "is nested too deeply to be read")
		return
	case len(projects) == 0, w.ctx.Err() != nil, depth > 0 && isForeign(dir, entries):
		return
	}
	for _, entry := range entries {
		if !entry.IsDir() && !sandbox.IsInstalled(entry.Name()) {
			w.file(join(dir, entry.Name()), entry, projects)
		}
	}
	for _, entry := range entries {
		if !entry.IsDir() || sandbox.IsInstalled(entry.Name()) {
			continue
		}
		if name := join(dir, entry.Name()); w.excluded(name) {
			unread(enter(projects, name), name, "is excluded")
		} else {
			w.folder(name, projects, depth+1)
		}
	}
}

func (w walker) file(name string, entry fs.DirEntry, projects []*project) {
	link := entry.Type()&fs.ModeSymlink != 0
	extension := strings.ToLower(path.Ext(name))
	if link && w.leadsToFolder(name, projects) {
		return
	}
	configuration := isConfiguration(name, extension)
	for _, p := range projects {
		source := slices.Contains(p.family.sources, extension)
		switch {
		case !source && !configuration && !slices.Contains(p.family.texts, extension):
		case w.excluded(name):
			if source {
				unread([]*project{p}, name, "is excluded")
			}
		default:
			w.files = append(w.files, &file{path: name, order: len(w.files), project: p, source: source, link: link})
			if source {
				p.sources++
			}
		}
	}
}

// leadsToFolder deals with a link to a folder. It is not followed: a project that holds its target reads it there.
func (w walker) leadsToFolder(name string, projects []*project) bool {
	info, err := w.Tree.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true
	case err == nil && !info.IsDir(), err != nil && path.Ext(name) != "":
		return false
	}
	target, _ := w.Tree.ReadLink(name)
	target = path.Join(path.Dir(name), target)
	for _, p := range projects {
		if err != nil || !sandbox.IsInside(target) || p.family.nearest(target) != p {
			unread([]*project{p}, name, "is a link that leads out of the project")
		}
	}
	return true
}

func (s *survey) excluded(name string) bool {
	return s.Excluded != nil && s.Excluded(name)
}

// enter gives the wanted projects that own dir.
func enter(above []*project, dir string) []*project {
	projects := make([]*project, 0, len(above))
	for _, p := range above {
		if nested := p.family.projects[dir]; nested != nil {
			p = nested
		}
		if p.wanted {
			projects = append(projects, p)
		}
	}
	return projects
}

func unread(projects []*project, name, why string) {
	for _, p := range projects {
		p.blind = append(p.blind, doubt{reason: name + " " + why})
	}
}

// isForeign reports whether a folder holds an environment, a tool's cache or vendored Go modules or crates.
func isForeign(dir string, entries []fs.DirEntry) bool {
	return sandbox.IsEnvironment(entries) || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return name == "CACHEDIR.TAG" || name == ".cargo-checksum.json" || name == "modules.txt" && path.Base(dir) == "vendor"
	})
}

func isAside(name string) bool {
	return model.IsExample(name) || slices.ContainsFunc(strings.Split(path.Dir(name), "/"), sandbox.IsDerived)
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
