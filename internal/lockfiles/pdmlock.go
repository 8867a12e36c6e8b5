package lockfiles

import (
	"errors"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

func readPDMLock(f *file) error {
	project := f.lockedProject("pyproject.toml")
	root, err := document.TOML(f.text)
	if err != nil {
		return err
	}
	if root.Get("metadata", "lock_version") == nil {
		f.report(f.path, errors.New("is truncated: it lacks the lock_version that PDM writes"))
	}
	lock := newPyLock(f)
	var last model.Package
	var withExtras []*document.Node
	for _, entry := range root.Children("package") {
		if last = pdmPackage(entry); project.root == nil {
			last.Scope = groupsScope(entry.Texts("groups"))
		}
		if len(entry.Texts("extras")) > 0 {
			withExtras = append(withExtras, entry)
		} else if node, ok := lock.add(last); ok {
			lock.addPDMNeeds(node, entry)
		}
	}
	missing := lock.addPDMExtras(withExtras)
	if len(withExtras) == 0 || withExtras[len(withExtras)-1].Line("version") != last.Line {
		lock.checkLastEntry(last)
	}

	leftOut := map[string]bool{project.name: true}
	for _, name := range project.root.Texts("tool", "pdm", "resolution", "excludes") {
		leftOut[model.PyPI.Normalize(name)] = true
	}
	isLeftOut := func(name string) bool { return leftOut[name] }
	f.lacks("another of its entries", slices.DeleteFunc(append(missing, lock.link()...), isLeftOut))
	f.lacks(project.path, slices.DeleteFunc(lock.declareAll(pdmRequests(project, root.Texts("metadata", "groups"))), isLeftOut))
	lock.finish(model.ManagerPDM)
	return nil
}

func pdmPackage(entry *document.Node) model.Package {
	var r pyRequest
	r.locateBy(entry)
	p := pyPackage(entry)
	p.Source, p.URL, p.Marker = r.Source, r.location, entry.Text("marker")
	recordFiles(&p, entry.Children("files"))
	return p
}

func (l *pyLock) addPDMNeeds(node int, entry *document.Node) {
	for _, text := range entry.Texts("dependencies") {
		// Old releases have ranges that are no longer valid; the name still makes the edge.
		if r, _ := parsePyRequest(strings.TrimPrefix(text, "-e ")); r.Name != "" {
			l.need(node, r)
		}
	}
}

// addPDMExtras reads the entries that repeat a package with some extras. It names those that stand alone.
func (l *pyLock) addPDMExtras(entries []*document.Node) (missing []string) {
	for _, entry := range entries {
		p := pyPackage(entry)
		at := slices.IndexFunc(l.byName[p.Name], func(node int) bool { return l.graph.Nodes[node].Version == p.Version })
		if at < 0 {
			missing = append(missing, p.Name)
			continue
		}
		node := l.byName[p.Name][at]
		shared := l.standIn(node)
		l.addPDMNeeds(shared, entry)
		for _, extra := range entry.Texts("extras") {
			l.graph.Link(l.addExtra(node, extra), shared, "")
		}
	}
	return missing
}

// pdmRequests keeps the requests of the groups that were locked. Old lockfiles name none and hold all.
func pdmRequests(project *pyProject, groups []string) []pyRequest {
	locked := map[string]bool{}
	for _, group := range groups {
		locked[model.PyPI.Normalize(group)] = true
	}
	locked[pyMainGroup] = locked["default"]
	return slices.DeleteFunc(project.requests, func(r pyRequest) bool {
		return len(groups) > 0 && !locked[model.PyPI.Normalize(strings.TrimPrefix(r.Group, "optional-dependencies."))]
	})
}
