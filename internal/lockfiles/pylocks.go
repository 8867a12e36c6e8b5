package lockfiles

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// maxPyCopies bounds the entries of one package, since a reference by name leads to them all.
const maxPyCopies = 64

// pyLock builds the graph of any Python lockfile. An extra of a package is a node of its own, so
// that what only a development tool's extra needs is not taken for production.
type pyLock struct {
	*file
	graph  model.Graph
	byName map[string][]int
	extras map[pyExtra]int
	needs  []*pyNeed
}

type pyExtra struct {
	node int
	name string
}

type pyNeed struct {
	from int
	pyRequest
}

func newPyLock(f *file) *pyLock {
	return &pyLock{file: f, byName: map[string][]int{}, extras: map[pyExtra]int{}}
}

// lockedProject reads and covers a pyproject.toml, given from the lockfile's folder.
func (f *file) lockedProject(name ...string) *pyProject {
	f.cover(f.beside(name...))
	return f.readPyProject(f.beside(name...))
}

// pyPackage reads the fields that all TOML lockfiles spell alike.
func pyPackage(entry *document.Node) model.Package {
	return model.Package{Name: model.PyPI.Normalize(entry.Text("name")), Version: entry.Text("version"), Line: entry.Line("version")}
}

// recordFiles keeps the hash of each of a release's files, separated by spaces, and the first one's address.
func recordFiles(p *model.Package, files []*document.Node) {
	var hashes []string
	address := ""
	for _, file := range files {
		address = cmp.Or(address, file.Text("url"))
		if hash := file.Text("hash"); hash != "" {
			hashes = append(hashes, hash)
		}
		for _, hash := range file.Children("hashes") {
			hashes = append(hashes, hash.Key+":"+hash.Text())
		}
	}
	p.Hash, p.URL = strings.Join(hashes, " "), cmp.Or(address, p.URL)
}

// distributions lists an entry's files as uv.lock and pylock.toml have them.
func distributions(entry *document.Node) []*document.Node {
	return slices.Concat(alternatives(entry.Get("sdist")), alternatives(entry.Get("archive")), entry.Children("wheels"))
}

func (l *pyLock) add(p model.Package) (node int, ok bool) {
	switch {
	case p.Name == "" || p.Source == model.Registry && !startsLikeVersion(p.Version):
		l.problem(l.path, p.Line, "a package has no name or version; the file may be truncated")
	case len(l.byName[p.Name]) == maxPyCopies:
		l.tooOften(p.Name)
	default:
		node, ok = l.graph.Add(p), true
		l.byName[p.Name] = append(l.byName[p.Name], node)
	}
	return node, ok
}

func (l *pyLock) tooOften(name string) {
	l.problem(l.path, 0, "lists %.60s more often than the limit of %d times", name, maxPyCopies)
}

// standIn adds a copy of a package that leads to the given nodes. Copies are merged in the end.
func (l *pyLock) standIn(node int, leadsTo ...int) int {
	p := l.graph.Nodes[node]
	p.Dependencies, p.Declarations = nil, nil
	added := l.graph.Add(p)
	for _, to := range leadsTo {
		l.graph.Link(added, to, "")
	}
	return added
}

func (l *pyLock) addExtra(node int, name string) int {
	key := pyExtra{node, model.PyPI.Normalize(name)}
	if _, found := l.extras[key]; !found {
		l.extras[key] = l.standIn(node, node)
	}
	return l.extras[key]
}

// need records an edge whose end may not have been read yet.
func (l *pyLock) need(from int, r pyRequest) {
	l.needs = append(l.needs, &pyNeed{from, r})
}

// answers finds what a request leads to: several versions, where the lock forks by platform.
func (l *pyLock) answers(r pyRequest) []int {
	nodes := slices.Clone(l.byName[r.Name])
	if len(nodes) > 1 {
		accepted := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return !r.accepts(l.graph.Nodes[node].Version) })
		if len(accepted) > 0 {
			nodes = accepted
		}
	}
	for i, node := range nodes {
		var extras []int
		for _, name := range r.Features {
			if extra, found := l.extras[pyExtra{node, model.PyPI.Normalize(name)}]; found {
				extras = append(extras, extra)
			}
		}
		if len(extras) > 0 {
			nodes[i] = l.standIn(node, extras...)
		}
	}
	return nodes
}

// link draws the edges, and names the required packages that have no entry.
func (l *pyLock) link() (missing []string) {
	for _, need := range l.needs {
		nodes := l.answers(need.pyRequest)
		if len(nodes) == 0 && need.required() {
			missing = append(missing, need.Name)
		}
		for _, to := range nodes {
			l.graph.Link(need.from, to, need.Range)
		}
	}
	return missing
}

// declareAll marks a manifest's requests as direct, and names the required ones that have no entry.
func (l *pyLock) declareAll(requests []pyRequest) (missing []string) {
	// Requests for a name and its copies multiply.
	declared := map[string]int{}
	for _, r := range requests {
		if declared[r.Name] > maxPyCopies*maxPyCopies {
			l.tooOften(r.Name)
			continue
		}
		for _, node := range l.answers(r) {
			declared[r.Name]++
			l.graph.Declare(node, r.Declaration)
		}
	}
	return l.absent(requests)
}

// absent names the required requests that have no entry.
func (l *pyLock) absent(requests []pyRequest) (missing []string) {
	for _, r := range requests {
		if r.required() && l.byName[r.Name] == nil {
			missing = append(missing, r.Name)
		}
	}
	return missing
}

// checkLastEntry catches a file that is cut off inside its last entry, whose files come after its dependencies.
func (l *pyLock) checkLastEntry(last model.Package) {
	if last.Name != "" && last.Source == model.Registry && last.Hash == "" &&
		slices.ContainsFunc(l.graph.Nodes, func(p model.Package) bool { return p.Hash != "" }) {
		l.problem(l.path, last.Line, "%.60s lists no files, unlike the packages before it; the file may be truncated", last.Name)
	}
}

// finish emits the graph. With no manifest to say better, what nothing needs is direct.
func (l *pyLock) finish(manager model.Manager) {
	if !slices.ContainsFunc(l.graph.Nodes, func(p model.Package) bool { return p.Direct }) && len(l.needs) > 0 {
		needed := map[string]bool{}
		for _, need := range l.needs {
			needed[need.Name] = needed[need.Name] || need.Name != l.graph.Nodes[need.from].Name
		}
		for node := range l.graph.Nodes {
			p := &l.graph.Nodes[node]
			p.Direct = !needed[p.Name] && p.Source != model.Local
		}
	}
	for _, p := range l.graph.Nodes {
		if p.Source == model.Local && p.URL != "" {
			l.coverPyFolder(p.URL)
		}
	}
	l.emit(l.path, model.PyPI, manager, &l.graph)
}

// coverPyFolder covers a local project that was locked together with its dependencies.
func (l *pyLock) coverPyFolder(dir string) {
	for _, manifest := range []string{"pyproject.toml", "setup.cfg", "setup.py"} {
		if !path.IsAbs(dir) {
			l.cover(l.beside(dir, manifest))
		}
	}
}
