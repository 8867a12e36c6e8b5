package upgrade

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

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
