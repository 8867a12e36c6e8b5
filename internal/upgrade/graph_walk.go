package upgrade

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/version"
)

// walk works out what lets one flawed version go. As a package manager does, it keeps what is locked
// where it can, and takes the newest version in range for the rest.
type walk struct {
	*graph
	f    *flawed
	goal target
	// ancestors lead to the flawed package. names holds theirs.
	ancestors []int
	isAbove   map[int]bool
	names     map[string]bool
	locked    map[int]way
	fresh     map[[2]string]way
	// guessed is set once a range had to be taken for a caret range.
	guessed bool
}

// way tells whether the flawed version can go from below a package, and what must be refreshed for that.
type way struct {
	open  bool
	moves []model.Change
}

func (a way) and(b way) way {
	if !a.open || !b.open {
		return way{}
	}
	return way{true, union(a.moves, b.moves)}
}

// union leaves both lists as they are. It is for short ones: gather a long one, then use model.Distinct.
func union[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// climb prepares for questions about more than the flawed package's own holders.
func (w *walk) climb() {
	w.ancestors, w.isAbove = w.tracer.Ancestors(w.f.node)
	w.locked = map[int]way{}
	if w.registry == nil {
		return
	}
	w.names, w.fresh = map[string]bool{}, map[[2]string]way{}
	var names []string
	for _, node := range w.ancestors {
		if p := &w.packages[node]; p.Source == model.Registry {
			w.names[p.Name], names = true, append(names, p.Name)
		}
	}
	w.prefetch(names)
}

// breaks reports whether the goal lies outside the flawed version's caret range.
func (w *walk) breaks() bool {
	return version.Breaking(w.lockfile.Ecosystem, w.f.Version, w.goal.version)
}

// reaches reports whether a version of the flawed package is as good as the goal.
func (w *walk) reaches(v string) bool {
	if v == "" || w.compare(v, w.f.Version) <= 0 {
		return false
	}
	t := w.judge(w.f, v)
	return len(t.left) <= len(w.goal.left) && len(union(t.clears, w.goal.clears)) == len(t.clears)
}

// byRefresh tells whether the flawed package can move within all the ranges that hold it.
func (w *walk) byRefresh() way {
	all := w.declared(w.f.node)
	for _, h := range w.holders(w.f.node) {
		if all.open {
			all = all.and(w.edge(w.f.node, h.Requirement))
		}
	}
	return all
}

// declared follows the project's own requests for a node.
func (w *walk) declared(node int) way {
	declarations := w.packages[node].Declarations
	if len(declarations) == 0 && w.isRoot(node) {
		return w.edge(node, registry.Requirement{})
	}
	all := way{open: true}
	for _, d := range declarations {
		all = all.and(w.edge(node, registry.Requirement{Range: d.Range}))
	}
	return all
}

// edge follows a requirement to the locked node that answers it.
func (w *walk) edge(node int, need registry.Requirement) way {
	p := &w.packages[node]
	if need.Peer && p.Direct {
		return way{open: true} // The project's own request decides.
	}
	if node != w.f.node {
		if kept := w.below(node); kept.open || p.Source != model.Registry || w.registry == nil {
			return kept
		}
	}
	spec := need.Range
	if spec == "" {
		spec, w.guessed = "^"+p.Version, true
	}
	to := w.newest(p.Name, spec)
	if node == w.f.node && w.published(p.Name) == nil && w.allowing(spec)(w.goal.version) {
		to = w.goal.version
	}
	// Without a lockfile there is nothing to refresh.
	if to == "" || w.lockfile.Resolved || w.compare(to, p.Version) <= 0 {
		return way{}
	}
	return way{true, []model.Change{{Package: p.Name, From: p.Version, To: to}}}.and(w.version(p.Name, to))
}

// below follows the edges of a locked package.
func (w *walk) below(node int) way {
	all, seen := w.locked[node]
	if seen {
		return all
	}
	all = way{open: true}
	w.locked[node] = all // A cycle holds nothing by itself.
	for _, e := range w.packages[node].Dependencies {
		if w.isAbove[e.To] && all.open {
			all = all.and(w.edge(e.To, w.need(node, e)))
		}
	}
	w.locked[node] = all
	return all
}

// version follows the requirements of a version that is not locked.
func (w *walk) version(name, v string) way {
	if name == w.f.Name {
		return way{open: w.reaches(v)}
	}
	key := [2]string{name, v}
	all, seen := w.fresh[key]
	needs := w.needsOf(name, v)
	if seen || needs == nil {
		return all
	}
	all = way{open: true}
	w.fresh[key] = all
	for _, need := range needs {
		if all.open && w.follows(need.Name) && (!need.Optional || w.uses(name, need.Name)) {
			all = all.and(w.requirement(need))
		}
	}
	w.fresh[key] = all
	return all
}

// follows reports whether a package may lead to the flawed one. A newer release often gets there
// through another package of the same npm scope.
func (w *walk) follows(name string) bool {
	scope, _, scoped := strings.Cut(w.f.Name, "/")
	return w.names[name] || scoped && strings.HasPrefix(name, scope+"/")
}

// uses reports whether a locked version of a package has an optional dependency turned on.
func (w *walk) uses(name, dependency string) bool {
	return slices.ContainsFunc(w.copies(name), func(node int) bool {
		return slices.ContainsFunc(w.packages[node].Dependencies, func(e model.Edge) bool { return w.packages[e.To].Name == dependency })
	})
}

func (w *walk) requirement(need registry.Requirement) way {
	if need.Range == "" {
		need.Range = "*"
	}
	allows := w.allowing(need.Range)
	for _, node := range w.copies(need.Name) {
		switch p := &w.packages[node]; {
		case !allows(p.Version):
		case w.isAbove[node]:
			return w.edge(node, need)
		case p.Name != w.f.Name || w.reaches(p.Version):
			return way{open: true}
		}
	}
	if to := w.newest(need.Name, need.Range); to != "" {
		return w.version(need.Name, to)
	}
	return way{}
}
