package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

func (p *graphPlan) removals() []step {
	var steps []step
	for _, node := range slices.Sorted(maps.Keys(p.removed)) {
		pkg := &p.packages[node]
		s := p.newStep(model.Remove, pkg.Name, pkg.Version, "", p.removed[node])
		s.Breaking = true
		s.warn("Treat each machine that installed the malware as compromised, and replace its secrets.")
		if len(pkg.Declarations) == 0 {
			s.warn("No manifest that was read asks for it: take it out of the lockfile.")
		} else {
			p.dialect.remove(&s, node)
		}
		steps = append(steps, s)
	}
	return steps
}

func (p *graphPlan) refreshStep() []step {
	if len(p.refreshed.moves) == 0 {
		return nil
	}
	moves := model.Distinct(p.refreshed.moves)
	s := p.describe(model.Refresh, moves, p.refreshed.walks)
	s.Breaking = false // The ranges say so.
	p.dialect.refresh(&s, moves)
	return []step{s}
}

func (p *graphPlan) jobSteps(jobs []*job) []step {
	var steps []step
	for _, j := range model.Distinct(jobs) {
		method := model.Bump
		var changes []model.Change
		for _, b := range j.bumps {
			changes = append(changes, model.Change{Package: p.packages[b.node].Name, From: p.packages[b.node].Version, To: b.to})
		}
		for _, o := range j.overrides {
			if method = model.Override; !o.f.Direct {
				changes = append(changes, model.Change{Package: o.f.Name, From: o.f.Version, To: o.goal.version})
			}
		}
		s := p.describe(method, changes, j.walks)
		for _, b := range j.bumps {
			if len(b.conflicts) > 0 {
				s.warn(p.packages[b.node].Name + " " + b.to + " has a peer conflict with " + model.Enumerate(b.conflicts) + ", which must be upgraded too.")
			}
		}
		if method == model.Override {
			s.warn("An override forces a version that the dependents did not ask for: test them.")
			if p.registry == nil {
				s.warn("Newer dependents may make it needless; only a scan with the registry can tell.")
			}
		}
		p.dialect.change(&s, j)
		steps = append(steps, s)
	}
	return steps
}

// describe gives a step that makes some changes, and so lets the walks' packages go.
func (p *graphPlan) describe(method model.Method, changes []model.Change, walks []*walk) step {
	s := p.newStep(method, changes[0].Package, changes[0].From, changes[0].To, nil)
	if len(changes) > 1 {
		s.Changes = slices.SortedStableFunc(slices.Values(changes), func(a, b model.Change) int { return strings.Compare(a.Package, b.Package) })
		s.Package, s.From, s.To = model.Enumerate(changedNames(changes)), "", ""
		s.Breaking = slices.ContainsFunc(changes, func(c model.Change) bool { return version.Breaking(p.lockfile.Ecosystem, c.From, c.To) })
	}
	var lingering []string
	for _, w := range walks {
		s.clears = append(s.clears, w.goal.clears...)
		if p.published(w.f.Name) == nil {
			s.warn(unlistedCaveat)
		}
		if w.guessed && method != model.Override {
			s.warn("Ranges that the lockfile does not record were taken to allow compatible versions.")
		}
		if len(w.goal.left) > 0 {
			lingering = append(lingering, w.f.Name)
		}
	}
	if len(lingering) > 0 {
		s.warn("No version of " + model.Enumerate(model.Distinct(lingering)) + " is known to be free of advisories.")
	}
	return s
}

// changedNames gives each name once, sorted.
func changedNames(changes []model.Change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Package
	}
	slices.Sort(names)
	return slices.Compact(names)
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
