package lockfiles

import (
	"cmp"
	"errors"
	"slices"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// readPoetryLock reads poetry.lock, versions 1 and 2.
func readPoetryLock(f *file) error {
	project := f.lockedProject("pyproject.toml")
	root, err := document.TOML(f.text)
	if err != nil {
		return err
	}
	if root.Get("metadata") == nil {
		f.report(f.path, errors.New("is truncated: it lacks the closing [metadata] table that Poetry writes"))
	}
	// Version 1 lists the files at the end.
	filesOf := map[string]*document.Node{}
	for _, files := range root.Children("metadata", "files") {
		filesOf[model.PyPI.Normalize(files.Key)] = files
	}
	lock := newPyLock(f)
	for _, entry := range root.Children("package") {
		p := pyPackage(entry)
		p.Marker, p.URL, p.Scope = entry.Text("markers"), entry.Text("source", "url"), groupsScope(entry.Texts("groups"))
		if category := entry.Text("category"); category != "" {
			p.Scope = groupsScope([]string{category})
		}
		switch entry.Text("source", "type") {
		case "git":
			p.Source = model.Git
		case "url", "file":
			p.Source = model.Tarball
		case "directory":
			p.Source = model.Local
		}
		recordFiles(&p, cmp.Or(entry.Get("files"), filesOf[p.Name]).Children())
		if node, ok := lock.add(p); ok {
			lock.addPoetryNeeds(node, entry)
		}
	}
	lock.link()
	f.lacks(project.path, lock.declareAll(project.requests))
	lock.finish(model.ManagerPoetry)
	return nil
}

// addPoetryNeeds gives each optional dependency to the extras that list it.
func (l *pyLock) addPoetryNeeds(node int, entry *document.Node) {
	optional := map[string]pyRequest{}
	for _, dependency := range entry.Children("dependencies") {
		for _, spec := range alternatives(dependency) {
			if r := poetryRequest(dependency.Key, spec); spec.True("optional") {
				optional[r.Name] = r
			} else {
				l.need(node, r)
			}
		}
	}
	if len(optional) == 0 {
		return
	}
	for _, extra := range entry.Children("extras") {
		with := l.addExtra(node, extra.Key)
		for _, text := range extra.Texts() {
			listed, _ := parsePyRequest(text)
			if r, found := optional[listed.Name]; found {
				l.need(with, r)
			} else if listed.Name == l.graph.Nodes[node].Name {
				l.need(with, listed)
			}
		}
	}
}

// addPoetry reads the [tool.poetry] table.
func (p *pyProject) addPoetry(poetry *document.Node) {
	// Beside [project] dependencies, Poetry's own table only adds detail to them.
	standard := map[string]int{}
	for i, r := range slices.Backward(p.requests) {
		standard[r.Name] = i
	}
	addTable := func(table *document.Node, group string, dev bool) {
		for _, entry := range table.Children() {
			if entry.Key == "python" {
				p.runtime = cmp.Or(p.runtime, poetryRange(entry.Text()))
				continue
			}
			for _, spec := range alternatives(entry) {
				r := poetryRequest(entry.Key, spec)
				if at, found := standard[r.Name]; found && group == pyMainGroup {
					p.requests[at].locateBy(spec)
				} else {
					p.add(r, entry.Line(), group, dev)
				}
			}
		}
	}
	addTable(poetry.Get("dependencies"), pyMainGroup, false)
	addTable(poetry.Get("dev-dependencies"), "dev", true)
	for _, group := range poetry.Children("group") {
		addTable(group.Get("dependencies"), group.Key, isDevGroup(group.Key))
	}
}
