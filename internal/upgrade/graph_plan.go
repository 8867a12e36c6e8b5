package upgrade

import (
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// maxBumpsPerFlaw is the most direct dependencies that are bumped for one package if an override would do.
const maxBumpsPerFlaw = 3

// dialect puts changes to a graph into one package manager's commands and edits.
type dialect interface {
	refresh(s *step, moves []model.Change)
	change(s *step, job *job)
	remove(s *step, node int)
	// overrides tells whether a version can be forced, and whether the project forces the flawed one.
	overrides(f *flawed) (possible, present bool)
}

// job is a set of changes to manifests that clear their findings only together.
type job struct {
	walks     []*walk
	bumps     []bump
	overrides []override
	// moves must be refreshed afterwards, or the lockfile would keep them.
	moves []model.Change
}

// bump asks for a newer version of a direct dependency.
type bump struct {
	node int
	to   string
	// exact is set when the newest version of the usual range would not do.
	exact     bool
	conflicts []string
}

type override struct {
	*walk
	spec string
}

// graphPlan sorts the flawed packages by what it takes to be rid of them.
type graphPlan struct {
	*graph
	dialect   dialect
	removed   map[int][]*model.Finding
	refreshed job
	// demands holds, for each direct dependency to bump, the flawed packages that wait for it.
	demands map[int][]*walk
	// jobs holds the job of each such dependency. Several may share one.
	jobs   map[int]*job
	forced []*walk
}

func planGraph(g *graph, d dialect) []step {
	p := &graphPlan{graph: g, dialect: d, removed: map[int][]*model.Finding{}, demands: map[int][]*walk{}, jobs: map[int]*job{}}
	for _, f := range g.flawed {
		if f.isMalware() {
			p.placeMalware(f)
		}
	}
	for _, f := range g.flawed {
		if node, gone := p.removedWith(f.node); gone {
			p.removed[node] = union(p.removed[node], f.findings)
		} else if !f.isMalware() {
			if goal, ok := g.smallest(f, anyVersion); ok {
				p.place(&walk{graph: g, f: f, goal: goal})
			}
		}
	}
	return slices.Concat(p.removals(), p.refreshStep(), p.bumpSteps(), p.overrideSteps())
}

// placeMalware removes what brings malware in, unless a refresh replaces a release that was tampered with.
func (p *graphPlan) placeMalware(f *flawed) {
	if goal, ok := p.smallest(f, anyVersion); ok && !f.Direct && len(goal.clears) == len(f.findings) {
		if w := (&walk{graph: p.graph, f: f, goal: goal}); p.tryRefresh(w, w.byRefresh()) {
			return
		}
	}
	ancestors, _ := p.tracer.Ancestors(f.node)
	for _, node := range ancestors {
		if pkg := &p.packages[node]; node == f.node && p.isRoot(node) || pkg.Direct && pkg.Source != model.Local {
			p.removed[node] = union(p.removed[node], f.findings)
		}
	}
}

// removedWith gives a removal that takes a package with it, if nothing else needs that package.
func (p *graphPlan) removedWith(node int) (removal int, gone bool) {
	if len(p.removed) == 0 {
		return 0, false
	}
	ancestors, _ := p.tracer.Ancestors(node)
	for _, ancestor := range ancestors {
		if _, removed := p.removed[ancestor]; removed && !gone {
			removal, gone = ancestor, true
		} else if !removed && p.isRoot(ancestor) {
			return 0, false
		}
	}
	return removal, gone
}

func (p *graphPlan) tryRefresh(w *walk, all way) bool {
	if all.open {
		p.refreshed.walks, p.refreshed.moves = append(p.refreshed.walks, w), append(p.refreshed.moves, all.moves...)
	}
	return all.open
}

func (p *graphPlan) place(w *walk) {
	canForce, forced := p.dialect.overrides(w.f)
	if !forced && p.tryRefresh(w, w.byRefresh()) {
		return
	}
	w.climb()
	rest, blocked := way{open: true}, []int(nil)
	for _, node := range w.ancestors {
		if _, gone := p.removed[node]; p.isRoot(node) && !gone {
			if through := w.declared(node); through.open {
				rest = rest.and(through)
			} else if blocked = append(blocked, node); p.registry == nil && node != w.f.node {
				break
			}
		}
	}
	_, gone := p.removed[w.f.node]
	switch {
	case !forced && len(blocked) == 0:
		p.tryRefresh(w, rest)
	case !forced && (!canForce || len(blocked) <= maxBumpsPerFlaw) && !slices.ContainsFunc(blocked, func(node int) bool { return !w.bumpable(node) }):
		j := p.demand(w, blocked)
		j.moves = union(j.moves, rest.moves)
	case canForce && !gone && len(p.editable(w.f.node)) > 0:
		j := p.demand(w, []int{w.f.node})
		j.overrides = append(j.overrides, override{walk: w})
	case canForce && !w.f.Direct:
		p.forced = append(p.forced, w)
	default:
		p.obstacles[w.f] = w.held()
	}
}
