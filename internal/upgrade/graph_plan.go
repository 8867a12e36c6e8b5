package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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

// bumpable reports whether some version of a direct dependency lets the flawed package go.
func (w *walk) bumpable(node int) bool {
	p := &w.packages[node]
	if len(w.editable(node)) == 0 || node == w.f.node || w.published(p.Name) == nil {
		return node == w.f.node && len(w.editable(node)) > 0
	}
	return slices.ContainsFunc(w.candidates(p.Name, p.Version), func(v string) bool {
		return w.version(p.Name, v).open && len(w.peerConflicts(node, v)) == 0
	})
}

// demand puts the bumps that one flawed package needs into one job.
func (p *graphPlan) demand(w *walk, nodes []int) *job {
	joined := &job{walks: []*walk{w}}
	for _, node := range nodes {
		p.demands[node] = append(p.demands[node], w)
		if other := p.jobs[node]; other != nil && other != joined {
			joined.walks, joined.moves = union(other.walks, joined.walks), union(other.moves, joined.moves)
			joined.overrides = append(joined.overrides, other.overrides...)
			for member, j := range p.jobs {
				if j == other {
					p.jobs[member] = joined
				}
			}
		}
		p.jobs[node] = joined
	}
	return joined
}

// through gives the way that a version of a direct dependency opens, and the number of waiting packages that it serves.
func (p *graphPlan) through(node int, v string) (all way, served int) {
	all.open = true
	for _, w := range p.demands[node] {
		if one := w.version(p.packages[node].Name, v); one.open {
			all, served = all.and(one), served+1
		}
	}
	return all, served
}

// choose gives the oldest version that serves the most packages, if possible with no advisory and no conflict.
func (p *graphPlan) choose(node int) bump {
	pkg := &p.packages[node]
	best, bestServed, bestFaults := bump{node: node}, 0, 0
	for _, v := range p.candidates(pkg.Name, pkg.Version) {
		_, served := p.through(node, v)
		if served == 0 || served < bestServed {
			continue
		}
		conflicts := p.peerConflicts(node, v)
		faults := 2*len(p.known.against(p.release(pkg.Name, v))) + min(len(conflicts), 1)
		if served > bestServed || faults < bestFaults {
			best.to, best.conflicts, bestServed, bestFaults = v, conflicts, served, faults
		}
		if bestServed == len(p.demands[node]) && bestFaults == 0 {
			break
		}
	}
	known := len(p.advisories(pkg.Name, best.to))
	if newest := p.newest(pkg.Name, "^"+best.to); newest != "" {
		_, served := p.through(node, newest)
		best.exact = served < bestServed || len(p.advisories(pkg.Name, newest)) > known
	}
	return best
}

// rangeFor gives the range to ask for, in the style of the present one.
func (g *graph) rangeFor(present string, b bump) string {
	alias, text := splitAlias(present)
	operator := text[:len(text)-len(strings.TrimLeft(text, "^~="))]
	switch isCargo := g.lockfile.Ecosystem == model.Cargo; {
	case b.exact && isCargo:
		operator = "="
	case b.exact:
		operator = ""
	case operator == "" && !isCargo && text != g.packages[b.node].Version:
		operator = "^"
	}
	return alias + operator + b.to
}

func (p *graphPlan) bumpSteps() []step {
	var jobs []*job
	for _, node := range slices.Sorted(maps.Keys(p.jobs)) {
		j, b := p.jobs[node], p.choose(node)
		j.bumps, jobs = append(j.bumps, b), append(jobs, j)
		pkg := &p.packages[node]
		for _, v := range []string{b.to, p.newest(pkg.Name, p.rangeFor(p.editable(node)[0].Range, b))} {
			if v != "" {
				all, _ := p.through(node, v)
				j.moves = union(j.moves, all.moves)
			}
		}
		j.walks = slices.DeleteFunc(j.walks, func(w *walk) bool { return slices.Contains(p.demands[node], w) && !w.version(pkg.Name, b.to).open })
		for i, o := range j.overrides {
			if o.f.node == node {
				// npm refuses an override that differs from the project's own range.
				_, j.overrides[i].spec = splitAlias(p.rangeFor(p.editable(node)[0].Range, b))
			}
		}
	}
	return p.jobSteps(jobs)
}

// overrideSteps gives each package that must make a breaking move its own step, and one step to the rest.
func (p *graphPlan) overrideSteps() []step {
	var jobs []*job
	byName := map[string]*job{}
	for _, w := range p.forced {
		spec, name := "^"+w.goal.version, ""
		if newest := p.newest(w.f.Name, spec); newest != "" && !w.reaches(newest) {
			spec = w.goal.version
		}
		if w.breaks() {
			name = w.f.Name
		}
		j := cmp.Or(byName[name], &job{})
		j.walks, j.overrides = append(j.walks, w), append(j.overrides, override{w, spec})
		byName[name], jobs = j, append(jobs, j)
	}
	return p.jobSteps(jobs)
}
