package lockfiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// unusable stands for an entry that is present but gives no package.
const unusable = -1

// jsLock is what the readers of all JavaScript lockfiles have in common.
type jsLock struct {
	*file
	graph    model.Graph
	catalogs jsCatalogs
}

// addPackage gives the node of the entry that key names or, with a problem, unusable.
func (l *jsLock) addPackage(key string, p model.Package) int {
	if p.Name == "" || p.Source == model.Registry && !startsLikeVersion(p.Version) {
		l.problem(l.path, p.Line, "the entry %.200q has no readable name and version", key)
		return unusable
	}
	return l.graph.Add(p)
}

func (l *jsLock) addEdge(from, to int, constraint string) {
	if from != unusable && to != unusable {
		l.graph.Link(from, to, constraint)
	}
}

// declare marks the nodes that answer a project's requests, and reports the requests that have none.
func (l *jsLock) declare(project jsProject, requests []jsRequest, find func(jsRequest) (node int, found bool)) {
	var missing []string
	answered := map[string]bool{}
	for _, request := range requests {
		l.catalogs.expand(&request)
		node, found := find(request)
		if !found {
			if request.required() {
				missing = append(missing, request.name)
			}
			continue
		}
		answered[request.name] = true
		if scheme, folder, _ := strings.Cut(request.Range, ":"); scheme == "file" || scheme == "portal" {
			l.cover(l.beside(project.dir, folder, "package.json"))
		}
		if node != unusable {
			if l.graph.Nodes[node].Name != request.name {
				request.Alias = request.name
			}
			l.graph.Declare(node, request.Declaration)
		}
	}
	// Of a name that stands in two sections, only one range is locked.
	l.lacks(project.manifest, slices.DeleteFunc(missing, func(name string) bool { return answered[name] }))
}

// declareOrphans stands in for a manifest that is absent.
func (l *jsLock) declareOrphans() {
	for _, node := range l.graph.Orphans() {
		p := &l.graph.Nodes[node]
		p.Direct = p.Direct || p.Source != model.Local
	}
}

// checkInstallPaths refuses absurd keys, since a search tries each of a key's parents.
func checkInstallPaths(entries []*document.Node) error {
	const maxLength, maxParts = 4096, 200
	for _, entry := range entries {
		if len(entry.Key) > maxLength || strings.Count(entry.Key, "/") > maxParts {
			return document.Errorf(entry.Line(), "a package's path is past the limit of %d bytes or %d folders", maxLength, maxParts)
		}
	}
	return nil
}

// jsCatalogs holds the ranges that a workspace states once for its members, by "catalog:NAME" and package.
type jsCatalogs map[[2]string]model.Declaration

// read adds the catalogs of one file.
func (c *jsCatalogs) read(file string, settings *document.Node) {
	if *c == nil {
		*c = jsCatalogs{}
	}
	add := func(name string, entries []*document.Node) {
		for _, entry := range entries {
			(*c)[[2]string{"catalog:" + name, entry.Key}] = model.Declaration{Manifest: file, Range: cmp.Or(entry.Text(), entry.Text("specifier"))}
		}
	}
	add("default", settings.Children("catalog"))
	for _, catalog := range settings.Children("catalogs") {
		add(catalog.Key, catalog.Children())
	}
}

// expand points a request at the catalog's range, and at the file to edit in order to change it.
func (c jsCatalogs) expand(request *jsRequest) {
	catalog := request.Range
	if catalog == "catalog:" {
		catalog += "default"
	}
	if entry, found := c[[2]string{catalog, request.name}]; found {
		request.Manifest, request.Range = entry.Manifest, entry.Range
	}
}

// yamlSettings reads a YAML file of one document.
func yamlSettings(data []byte) (*document.Node, error) {
	documents, err := document.YAML(data)
	if len(documents.Children()) == 0 {
		return nil, err
	}
	return documents.Children()[0], nil
}
