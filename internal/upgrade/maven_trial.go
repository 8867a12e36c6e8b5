package upgrade

import (
	"fmt"
	"slices"
	"sync"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
)

// mavenMemory is what the trials have shown. It outlasts a round, since each trial costs a resolution.
type mavenMemory struct {
	sync.Mutex
	// known is about the versions that trials bring. Unlike the plan's own, it is asked at once.
	known  *knowledge
	scores map[string]mavenScore
}

// mavenTrial is the outcome of one more edit.
type mavenTrial struct {
	graphs map[string]*model.Lockfile
	clears []*model.Finding
	// brought are the flaws that a module did not have before it.
	brought []mavenFlaw
}

type mavenFlaw struct {
	module, name string
	record       *advisory.Record
}

type mavenScore struct{ cleared, brought int }

// gain is above zero for an edit that is worth making.
func (s mavenScore) gain() int {
	if s.cleared == 0 {
		return 0
	}
	// An edit that only trades flaws still ranks, last: a later step may clear what it brings.
	return max(1, 1+s.cleared-s.brought)
}

// score is safe for concurrent use.
func (s *mavenSearch) score(edit model.Edit, list []*flawed) mavenScore {
	memory, key := s.maven.memory, fmt.Sprint(s.edits, edit)
	memory.Lock()
	score, known := memory.scores[key]
	memory.Unlock()
	if !known {
		trial := s.try(edit, list)
		score = mavenScore{len(trial.clears), len(trial.brought)}
		memory.Lock()
		defer memory.Unlock()
		memory.scores[key] = score
	}
	return score
}

// try resolves the modules of some flawed packages. An edit that keeps one from resolving clears nothing.
func (s *mavenSearch) try(edit model.Edit, list []*flawed) mavenTrial {
	if s.overdue() {
		return mavenTrial{}
	}
	lockfiles, problems := s.maven.Resolve(s.ctx, s.overlay(append(slices.Clone(s.edits), edit)), modulesOf(list))
	if slices.ContainsFunc(problems, func(p model.Problem) bool { return !s.faulty[p.Path] }) {
		return mavenTrial{}
	}
	trial := mavenTrial{graphs: map[string]*model.Lockfile{}}
	for i := range lockfiles {
		trial.graphs[lockfiles[i].Path] = &lockfiles[i]
	}
	for _, f := range list {
		graph := trial.graphs[moduleOf(f)]
		if graph == nil {
			return mavenTrial{}
		}
		if node := nodeNamed(graph, f.Name); node >= 0 {
			trial.clears = append(trial.clears, s.weigh(f, graph.Packages[node].Version).clears...)
		} else if !s.faulty[graph.Path] {
			trial.clears = append(trial.clears, f.findings...)
		}
	}
	trial.brought = s.newFlaws(lockfiles)
	return trial
}

// newFlaws gives the flaws in some graphs that their modules do not have now.
func (s *mavenSearch) newFlaws(graphs []model.Lockfile) (flaws []mavenFlaw) {
	type move struct{ module, name, from, to string }
	var moves []move
	var releases []model.Release
	for i := range graphs {
		had := map[string]string{}
		for j := range s.graphs[graphs[i].Path].Packages {
			pkg := &s.graphs[graphs[i].Path].Packages[j]
			had[pkg.Name] = pkg.Version
		}
		for j := range graphs[i].Packages {
			if pkg := &graphs[i].Packages[j]; pkg.Source == model.Registry && had[pkg.Name] != pkg.Version {
				moves = append(moves, move{graphs[i].Path, pkg.Name, had[pkg.Name], pkg.Version})
				releases = append(releases, s.release(pkg.Name, pkg.Version))
			}
		}
	}
	memory := s.maven.memory
	memory.Lock()
	defer memory.Unlock()
	memory.known.learn(s.ctx, releases)
	for _, m := range moves {
		for _, record := range memory.known.against(s.release(m.name, m.to)) {
			if m.from == "" || !slices.Contains(memory.known.against(s.release(m.name, m.from)), record) {
				flaws = append(flaws, mavenFlaw{m.module, m.name, record})
			}
		}
	}
	return flaws
}

// warnOfBrought names the packages in which a step brings flaws that no later step takes away.
func (s *mavenSearch) warnOfBrought() {
	for i, flaws := range s.brought {
		var labels []string
		for _, flaw := range flaws {
			graph := s.graphs[flaw.module]
			if node := nodeNamed(graph, flaw.name); node >= 0 && flaw.name != s.made[i].Package && flaw.record.Affects(graph.Packages[node].Version) {
				labels = append(labels, graph.Packages[node].Label())
			}
		}
		if slices.Sort(labels); len(labels) > 0 {
			s.made[i].warn("It brings other advisories, in " + model.Enumerate(slices.Compact(labels)) + ": scan again afterwards.")
		}
	}
}
