package maven

import (
	"cmp"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// winner gives the node that answers a request, or nil when none could be resolved.
func (w *walk) winner(n *node) *node {
	if winner := w.winners[n.file()]; winner != nil && winner.version != "" {
		return winner
	}
	return nil
}

func (w *walk) lockfile(p *pom) model.Lockfile {
	var graph model.Graph
	index, ships := map[*node]int{}, w.shipped()
	for _, n := range w.requests {
		if w.winner(n) == n {
			index[n] = graph.Add(n.asPackage(p, ships[n]))
		}
	}
	for _, n := range w.requests {
		winner := w.winner(n)
		switch {
		case winner == nil:
		case n.from != nil:
			graph.Link(index[n.from], index[winner], n.request)
		default:
			graph.Declare(index[winner], n.declaration(p))
		}
	}
	return model.Lockfile{
		Path: p.path, Ecosystem: model.Maven, Manager: model.ManagerMaven,
		Resolved: w.floating, Packages: graph.Packages(model.Maven),
	}
}

// shipped finds the winners whose scope is not test. A direct dependency has the scope that the
// project gives it; any other has the widest of all that ask for it.
func (w *walk) shipped() map[*node]bool {
	ships, direct, needs := map[*node]bool{}, map[*node]bool{}, map[*node][]*node{}
	var queue []*node
	for _, n := range w.requests {
		winner := w.winner(n)
		switch {
		case winner == nil:
		case n.from == nil:
			if direct[winner] = true; n.scope != "test" {
				queue = append(queue, winner)
			}
		case direct[winner] || n.scope == "test":
		case n.scopeManaged || n.scope == "system":
			queue = append(queue, winner)
		default:
			needs[n.from] = append(needs[n.from], winner)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !ships[n] {
			ships[n] = true
			queue = append(queue, needs[n]...)
		}
	}
	return ships
}

func (n *node) asPackage(p *pom, ships bool) model.Package {
	pkg := model.Package{Name: n.name(), Version: n.version, Scope: model.Dev, Line: n.line(p)}
	if ships {
		pkg.Scope = model.Prod
	}
	if n.local {
		pkg.Source = model.Local
	}
	if n.from != nil && n.origin.file != "" {
		declaration := n.declaration(p)
		declaration.Dev = !ships
		pkg.Declarations = []model.Declaration{declaration}
	}
	return pkg
}

func (n *node) declaration(p *pom) model.Declaration {
	return model.Declaration{
		Manifest: cmp.Or(n.origin.file, p.path), Setter: n.origin.setter, SetAt: n.origin.line,
		Range: n.request, Group: cmp.Or(n.scope, "compile"), Dev: n.scope == "test",
	}
}

// line gives the line of p that says most about a node's version.
func (n *node) line(p *pom) int {
	switch {
	case n.from != nil:
		return p.lineOf(n.root().declared)
	case strings.HasPrefix(n.origin.setter, "property:"):
		return p.lineOf(n.origin.place, n.versionAt, n.declared)
	}
	return p.lineOf(n.versionAt, n.declared)
}

// lineOf gives the first of places that is in p. What is not in p was inherited.
func (p *pom) lineOf(places ...place) int {
	for _, at := range places {
		if at.file == p.path {
			return at.line
		}
	}
	if p.parent != nil {
		return p.parent.line
	}
	return 0
}
