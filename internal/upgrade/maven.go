package upgrade

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// MavenTree is what the plan asks of the Maven resolver.
type MavenTree struct {
	// Resolve gives the graphs of some modules in an edited tree.
	Resolve func(ctx context.Context, tree fs.FS, modules []string) ([]model.Lockfile, []model.Problem)
	// ManagedAt gives the POM in which a module's versions are best overridden, and the line to insert before.
	ManagedAt func(module string) (file string, line int, hasSection bool)

	memory *mavenMemory
}

// joinMaven makes one project of all POMs, because one line often sets a version for many modules.
func joinMaven(projects []*project, tree MavenTree) []*project {
	var first *project
	return slices.DeleteFunc(projects, func(p *project) bool {
		if p.lockfile.Manager != model.ManagerMaven {
			return false
		}
		if first == nil {
			tree.memory = &mavenMemory{known: newKnowledge(p.known.source, p.known.withheld), scores: map[string]mavenScore{}}
			first, p.maven = p, tree
		} else {
			first.flawed = append(first.flawed, p.flawed...)
		}
		first.modules = append(first.modules, p.lockfile)
		return p != first
	})
}

// mavenSearch makes one edit after another in memory, and keeps those that resolving again shows to help.
type mavenSearch struct {
	*project
	edits []model.Edit
	// graphs and open are the modules and their findings after the edits.
	graphs map[string]*model.Lockfile
	open   []*flawed
	// faulty are the modules that did not resolve fully even before any edit.
	faulty map[string]bool
	made   []step
	// brought holds, for each step, the flaws that came with it.
	brought [][]mavenFlaw
}

func planMaven(p *project) []step {
	s := &mavenSearch{project: p, graphs: map[string]*model.Lockfile{}, faulty: map[string]bool{}, open: p.flawed}
	for _, lockfile := range p.modules {
		s.graphs[lockfile.Path] = lockfile
	}
	if s.canResolve() {
		_, problems := p.maven.Resolve(p.ctx, p.tree, modulesOf(s.open))
		for _, problem := range problems {
			s.faulty[problem.Path] = true
		}
	}
	for tried := map[mavenKnob]bool{}; ; {
		knob, own, below := s.nextKnob(tried)
		if knob.file == "" {
			break
		}
		tried[mavenKnob{file: knob.file, line: knob.line}] = true
		s.turn(knob, own, below)
	}
	if s.ctx.Err() == nil {
		s.override() // Else a bump that was not tried might have done it.
	}
	s.fail("Maven", s.ctx.Err())
	s.failures = append(s.failures, s.maven.memory.known.failures...)
	s.warnOfBrought()
	return s.made
}

func (s *mavenSearch) canResolve() bool { return s.registry != nil }

// overdue ends the search some time after the registries' deadline. Until then the POMs at hand still serve.
func (s *mavenSearch) overdue() bool {
	deadline, ok := s.ctx.Deadline()
	return ok && time.Since(deadline) > planDeadline/2
}

func moduleOf(f *flawed) string { return f.findings[0].Lockfile }

func modulesOf(list []*flawed) []string {
	modules := map[string]bool{}
	for _, f := range list {
		modules[moduleOf(f)] = true
	}
	return slices.Sorted(maps.Keys(modules))
}

func nodeNamed(graph *model.Lockfile, name string) int {
	return slices.IndexFunc(graph.Packages, func(p model.Package) bool { return p.Name == name })
}

// keep adds a step, with what it is seen to clear or, failing that, with what it should.
func (s *mavenSearch) keep(made step, edit model.Edit) {
	var trial mavenTrial
	if s.canResolve() {
		trial = s.try(edit, s.open)
		made.clears = trial.clears
	} else {
		made.warn("The project was not resolved with this change.")
	}
	if len(made.clears) == 0 {
		return
	}
	maps.Copy(s.graphs, trial.graphs)
	cleared := map[*model.Finding]bool{}
	for _, finding := range made.clears {
		cleared[finding], made.Modules = true, append(made.Modules, finding.Lockfile)
	}
	made.Modules = slices.Compact(slices.Sorted(slices.Values(made.Modules)))
	var open []*flawed
	for _, f := range s.open {
		graph := s.graphs[moduleOf(f)]
		if node := nodeNamed(graph, f.Name); node >= 0 {
			s.assume(f.Name, graph.Packages[node].Version)
		}
		if rest := slices.DeleteFunc(slices.Clone(f.findings), func(f *model.Finding) bool { return cleared[f] }); len(rest) > 0 {
			open = append(open, &flawed{Package: f.Package, findings: rest})
		}
	}
	reached := target{version: made.To, left: s.advisories(made.Package, made.To)}
	made.warn(s.stepTo(made.Method, &flawed{Package: &model.Package{Name: made.Package}}, reached).Caveat)
	made.Lockfile, made.Edit = edit.File, &edit
	s.brought = append(s.brought, trial.brought)
	s.open, s.edits, s.made = open, append(s.edits, edit), append(s.made, made)
}
