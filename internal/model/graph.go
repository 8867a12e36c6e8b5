package model

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
)

// Edge leads from a package to one that it needs.
type Edge struct {
	// To indexes the lockfile's packages.
	To int
	// Range is the constraint on it, where the lockfile records one.
	Range string
}

// MarshalJSONTo writes the index alone: edges are most of a saved result.
func (e Edge) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteToken(jsontext.Int(int64(e.To)))
}

// UnmarshalJSONFrom reads what MarshalJSONTo wrote.
func (e *Edge) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return json.UnmarshalDecode(dec, &e.To)
}

// Graph collects installed copies of packages and turns them into a lockfile's list.
// A version may be added many times: scope is worked out per copy, before copies are merged,
// because two copies of one version can depend on different things.
type Graph struct {
	Nodes []Package
}

// Add adds a copy and returns its index. Leave Scope empty to have it derived from the edges.
func (g *Graph) Add(p Package) int {
	if len(g.Nodes) == cap(g.Nodes) {
		g.Nodes = slices.Grow(g.Nodes, len(g.Nodes)) // Packages are large, and append would move them many more times.
	}
	g.Nodes = append(g.Nodes, p)
	return len(g.Nodes) - 1
}

// Link records that one copy needs another.
func (g *Graph) Link(from, to int, constraint string) {
	g.Nodes[from].Dependencies = append(g.Nodes[from].Dependencies, Edge{to, constraint})
}

// Declare records that the project itself asks for a copy.
func (g *Graph) Declare(node int, declaration Declaration) {
	g.Nodes[node].Direct = true
	g.Nodes[node].Declarations = append(g.Nodes[node].Declarations, declaration)
}

// Orphans lists the copies that nothing depends on: the direct ones, when no manifest says better.
func (g *Graph) Orphans() []int {
	needed := make([]bool, len(g.Nodes))
	for from := range g.Nodes {
		for _, edge := range g.Nodes[from].Dependencies {
			needed[edge.To] = needed[edge.To] || edge.To != from
		}
	}
	var orphans []int
	for node := range g.Nodes {
		if !needed[node] {
			orphans = append(orphans, node)
		}
	}
	return orphans
}

// Packages gives one entry per name, version and source, sorted. It uses the graph up.
func (g *Graph) Packages(ecosystem Ecosystem) []Package {
	g.deriveScopes()

	order := make([]int, len(g.Nodes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(compareIdentity(&g.Nodes[a], &g.Nodes[b]), a-b)
	})
	// Packages are large, so they are sorted and merged where they lie.
	permute(g.Nodes, slices.Clone(order))
	packages := g.Nodes[:0]
	position := make([]int, len(g.Nodes))
	for i, node := range order {
		next := &g.Nodes[i]
		if last := len(packages) - 1; last >= 0 && compareIdentity(&packages[last], next) == 0 {
			packages[last].absorb(next)
		} else {
			next.PURL = ecosystem.PURL(next.Name, next.Version)
			packages = append(packages, *next)
		}
		position[node] = len(packages) - 1
	}
	for i := range packages {
		packages[i].Dependencies = renumber(packages[i].Dependencies, position, i)
	}
	return packages
}

// deriveScopes gives each copy without a scope that of the most exposed declaration that reaches it.
func (g *Graph) deriveScopes() {
	seen := make([]bool, len(g.Nodes))
	for _, scope := range []Scope{Prod, Dev} {
		var queue []int
		for node := range g.Nodes {
			if slices.ContainsFunc(g.Nodes[node].Declarations, func(d Declaration) bool { return d.Dev == (scope == Dev) }) {
				queue = append(queue, node)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if node := queue[0]; !seen[node] {
				seen[node] = true
				g.Nodes[node].Scope = cmp.Or(g.Nodes[node].Scope, scope)
				for _, edge := range g.Nodes[node].Dependencies {
					queue = append(queue, edge.To)
				}
			}
		}
	}
	for node := range g.Nodes {
		g.Nodes[node].Scope = cmp.Or(g.Nodes[node].Scope, UnknownScope)
	}
}

func compareIdentity(a, b *Package) int {
	if order := cmp.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(a.Source, b.Source))
}

// absorb merges another copy of the same version into p.
func (p *Package) absorb(other *Package) {
	p.Direct = p.Direct || other.Direct
	if other.Scope.Exposure() > p.Scope.Exposure() {
		p.Scope = other.Scope
	}
	switch {
	case p.Marker == "" || other.Marker == "":
		p.Marker = ""
	case p.Marker != other.Marker:
		p.Marker += " or " + other.Marker
	}
	p.Hash = cmp.Or(p.Hash, other.Hash)
	p.URL = cmp.Or(p.URL, other.URL)
	if cmp.Or(other.Hash, p.Hash) != p.Hash || cmp.Or(other.URL, p.URL) != p.URL {
		p.Copies = append(p.Copies, Download{other.Hash, other.URL})
	}
	p.Dependencies = append(p.Dependencies, other.Dependencies...)
	p.Declarations = append(p.Declarations, other.Declarations...)
}

// renumber points edges at their packages' new positions, once each, leaving out those to unwanted.
func renumber(edges []Edge, position []int, unwanted int) []Edge {
	for i := range edges {
		edges[i].To = position[edges[i].To]
	}
	slices.SortStableFunc(edges, func(a, b Edge) int { return a.To - b.To })
	edges = slices.CompactFunc(edges, func(a, b Edge) bool { return a.To == b.To })
	return slices.DeleteFunc(edges, func(e Edge) bool { return e.To == unwanted })
}

// CloneGraph gives a lockfile that DropOwnPackages and a change of scope in this one do not touch.
func (l *Lockfile) CloneGraph() Lockfile {
	clone := *l
	clone.Packages = slices.Clone(l.Packages)
	for i := range clone.Packages {
		clone.Packages[i].Dependencies = slices.Clone(clone.Packages[i].Dependencies)
	}
	return clone
}

// DropOwnPackages removes the project's own packages from the graph, except those that paths lead through.
func (l *Lockfile) DropOwnPackages() {
	const dropped = -1
	position, kept := make([]int, len(l.Packages)), l.Packages[:0]
	for i := range l.Packages {
		position[i] = dropped
		if p := &l.Packages[i]; p.Source != Local || len(p.Dependencies) > 0 {
			position[i], kept = len(kept), append(kept, *p)
		}
	}
	if len(kept) == len(l.Packages) {
		return
	}
	for i := range kept {
		kept[i].Dependencies = renumber(kept[i].Dependencies, position, dropped)
	}
	l.Packages = kept
}
