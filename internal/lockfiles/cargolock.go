package lockfiles

import (
	"errors"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// maxCrateCopies bounds the entries of one crate, since each reference to it tries them all.
const maxCrateCopies = 256

// cargoLock reads Cargo.lock, versions 1 to 4.
type cargoLock struct {
	*file
	graph  model.Graph
	byName map[string][]int
}

func readCargoLock(f *file) error {
	top := f.beside("Cargo.toml")
	manifest := f.companion(top, document.TOML)
	members := f.cargoMembers(top, manifest)
	root, err := document.TOML(f.text)
	if err != nil {
		return err
	}
	entries := root.Children("package")
	if first := root.Get("root"); first != nil {
		entries = append(entries, first)
	}
	if len(entries) == 0 {
		return errors.New("lists no package, not even the project's own; the file may be truncated")
	}

	lock := &cargoLock{file: f, byName: make(map[string][]int, len(entries))}
	lock.graph.Nodes = make([]model.Package, 0, len(entries))
	if err := lock.addEntries(entries, root.Get("metadata")); err != nil {
		return err
	}
	lock.link(entries)
	for _, member := range members {
		lock.declare(member)
	}
	if len(members) == 0 {
		lock.declareWithoutManifest()
	} else if manifest.Get("patch") == nil && manifest.Get("replace") == nil {
		lock.checkLastEntry(members)
	}
	f.emit(f.path, model.Cargo, model.ManagerCargo, &lock.graph)
	return nil
}

func (l *cargoLock) addEntries(entries []*document.Node, metadata *document.Node) error {
	// Version 1 keeps its checksums in a table at the end.
	checksums := map[string]string{}
	for _, entry := range metadata.Children() {
		checksums[entry.Key] = entry.Text()
	}
	for _, entry := range entries {
		p := model.Package{
			Name: entry.Text("name"), Version: entry.Text("version"), URL: entry.Text("source"),
			Hash: entry.Text("checksum"), Line: entry.Line("version"),
		}
		if p.Name == "" || p.Version == "" {
			return document.Errorf(entry.Line(), "a package has no name or version; the file may be truncated")
		}
		if len(l.byName[p.Name]) == maxCrateCopies {
			return document.Errorf(entry.Line(), "lists %.60s more often than the limit of %d times", p.Name, maxCrateCopies)
		}
		if len(checksums) > 0 {
			p.Hash = checksums["checksum "+p.Name+" "+p.Version+" ("+p.URL+")"]
		}
		if p.URL == "" {
			p.Source = model.Local
		} else if strings.HasPrefix(p.URL, "git+") {
			p.Source = model.Git
		}
		l.byName[p.Name] = append(l.byName[p.Name], l.graph.Add(p))
	}
	return nil
}

func (l *cargoLock) link(entries []*document.Node) {
	var missing []string
	for from, entry := range entries {
		for _, reference := range entry.Children("dependencies") {
			if to, found := l.find(reference.Text()); found {
				l.graph.Link(from, to, "")
			} else {
				missing = append(missing, reference.Text())
			}
		}
	}
	l.lacks("another of its entries", missing)
}

// find resolves "name", "name version" or "name version (source)".
func (l *cargoLock) find(reference string) (node int, found bool) {
	name, rest, _ := strings.Cut(reference, " ")
	wanted, source, _ := strings.Cut(rest, " ")
	source = strings.Trim(source, "()")
	for _, candidate := range l.byName[name] {
		p := &l.graph.Nodes[candidate]
		if wanted != "" && p.Version != wanted || !strings.HasPrefix(p.URL, source) {
			continue
		}
		// With no source given, a local crate wins over its published namesake.
		if !found || p.URL == source {
			node, found = candidate, true
		}
	}
	return node, found
}

// declare turns a member's edges into declarations, for only its manifest tells which are for development.
func (l *cargoLock) declare(member crate) {
	at := slices.IndexFunc(l.byName[member.name], func(node int) bool { return l.graph.Nodes[node].Source == model.Local })
	if at < 0 {
		l.lacks(member.manifest, []string{member.name})
		return
	}
	own := &l.graph.Nodes[l.byName[member.name][at]]
	locked := map[string][]int{}
	for _, edge := range own.Dependencies {
		name := l.graph.Nodes[edge.To].Name
		locked[name] = append(locked[name], edge.To)
	}
	own.Dependencies, own.Scope = nil, model.Prod

	var missing []string
	for _, request := range member.requests {
		if request.path != "" {
			l.cover(request.path)
		}
		if len(locked[request.Name]) == 0 {
			missing = append(missing, request.Name)
		}
		for _, node := range l.answers(request, locked[request.Name]) {
			l.graph.Declare(node, request.Declaration)
		}
	}
	l.lacks(member.manifest, missing)
}

// answers picks among the versions of one crate that a member depends on under several names.
func (l *cargoLock) answers(request crateRequest, candidates []int) []int {
	if len(candidates) < 2 {
		return candidates
	}
	if allowed, err := version.ParseRange(model.Cargo, request.Range); err == nil {
		for _, node := range slices.Backward(candidates) {
			if allowed.Allows(l.graph.Nodes[node].Version) {
				return []int{node}
			}
		}
	}
	return candidates
}

// declareWithoutManifest takes what the local crates need as direct. The scope stays unknown.
func (l *cargoLock) declareWithoutManifest() {
	for _, node := range l.graph.Orphans() {
		l.graph.Nodes[node].Direct = l.graph.Nodes[node].Source != model.Local
	}
	for _, p := range l.graph.Nodes {
		if p.Source == model.Local {
			for _, edge := range p.Dependencies {
				l.graph.Nodes[edge.To].Direct = true
			}
		}
	}
}

// checkLastEntry catches a file cut off before its last source line, which makes a published crate
// look local. Without patches, only a path leads to a local crate.
func (l *cargoLock) checkLastEntry(members []crate) {
	last := len(l.graph.Nodes) - 1
	p := &l.graph.Nodes[last]
	if p.Source != model.Local {
		return
	}
	for _, member := range members {
		if member.name == p.Name || slices.ContainsFunc(member.requests, func(r crateRequest) bool { return r.Name == p.Name && r.path != "" }) {
			return
		}
	}
	for _, other := range l.graph.Nodes {
		if other.Source != model.Registry && slices.ContainsFunc(other.Dependencies, func(e model.Edge) bool { return e.To == last }) {
			return
		}
	}
	l.problem(l.path, p.Line, "%s has no source, yet no manifest gives it a path; the file may be truncated", p.Name)
}
