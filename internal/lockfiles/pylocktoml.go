package lockfiles

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

func isPylock(file string) bool {
	return strings.HasPrefix(path.Base(file), "pylock.") && strings.HasSuffix(file, ".toml")
}

// readPylock reads the standard lockfile of PEP 751, in which edges are optional.
func readPylock(f *file) error {
	// A named lockfile may hold any part of the project, so only the plain one answers for it.
	ofProject := strings.EqualFold(path.Base(f.path), "pylock.toml")
	project := f.readPyProject(f.beside("pyproject.toml"))
	if ofProject {
		f.cover(project.path)
	}
	root, err := document.TOML(f.text)
	if err != nil {
		return err
	}
	if root.Get("packages") == nil {
		return errors.New("has no packages table; the file may be truncated")
	}
	lock := newPyLock(f)
	var last model.Package
	for _, entry := range root.Children("packages") {
		if last = pylockPackage(entry); last.Scope == "" && namesDevelopment(path.Base(f.path)) {
			last.Scope = model.Dev
		}
		if node, ok := lock.add(last); ok {
			for _, reference := range entry.Children("dependencies") {
				lock.need(node, uvReference(reference))
			}
		}
	}
	lock.checkLastEntry(last)
	f.lacks("another of its entries", lock.link())
	if lock.declareAll(project.requests); ofProject {
		f.lacks(project.path, lock.absent(project.mainRequests()))
	}
	manager := model.ManagerPip
	if creator := model.Manager(root.Text("created-by")); creator == model.ManagerUV || creator == model.ManagerPDM {
		manager = creator
	}
	lock.finish(manager)
	return nil
}

func pylockPackage(entry *document.Node) model.Package {
	p := pyPackage(entry)
	p.Marker, p.URL = entry.Text("marker"), entry.Text("index")
	p.Scope = markerScope(p.Marker)
	switch {
	case entry.Get("vcs") != nil:
		p.Source, p.URL = model.Git, cmp.Or(entry.Text("vcs", "url"), entry.Text("vcs", "path"))
	case entry.Get("directory") != nil:
		p.Source, p.URL = model.Local, entry.Text("directory", "path")
	case entry.Get("archive") != nil:
		p.Source = model.Tarball
	}
	recordFiles(&p, distributions(entry))
	return p
}

// markerScope reads conditions such as `"test" in dependency_groups`. It is empty when there is none.
func markerScope(marker string) (scope model.Scope) {
	parts := strings.Split(strings.ReplaceAll(marker, "'", `"`), `"`)
	for i := 1; i+1 < len(parts); i += 2 {
		after := strings.TrimSpace(parts[i+1])
		inGroups, inExtras := strings.HasPrefix(after, "in dependency_groups"), strings.HasPrefix(after, "in extras")
		if inGroups && !isDevGroup(parts[i]) || inExtras && !namesDevelopment(parts[i]) {
			return model.Prod
		} else if inGroups || inExtras {
			scope = model.Dev
		}
	}
	return scope
}
