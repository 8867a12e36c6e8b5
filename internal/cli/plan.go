package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/upgrade"
)

// plan adds the upgrades that clear the given findings.
func (a *auditRun) plan(ctx context.Context, source advisory.Source, result *model.Result, findings []model.Finding) {
	// Findings are large, so they are copied only when some must be left out.
	if decided := func(f model.Finding) bool { return !undecided(&f) }; slices.ContainsFunc(findings, decided) {
		findings = slices.DeleteFunc(slices.Clone(findings), decided)
	}
	if len(findings) == 0 {
		return
	}
	a.progress("Planning upgrades")
	planner := a.planner(source)
	planner.Maven = a.mavenTree(result.Lockfiles)
	plan := planner.Plan(ctx, result.Lockfiles, findings)
	result.Upgrades, result.Layers = plan.Steps, append(result.Layers, plan.Layers...)
	result.Notes = append(result.Notes, plan.Notes...)
}

// planRehearsal gives the means to plan in the background while the native tools are still at work. That plan is
// dropped, but the source and the registries' client keep what it asked, so the real one has little to wait for.
func (a *auditRun) planRehearsal(ctx context.Context, source advisory.Source, lockfiles []model.Lockfile) (start, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	start = sync.OnceFunc(func() {
		// Later stages change the graphs. Maven's plan is mostly computing, which would only be done twice.
		var copies []model.Lockfile
		for _, lockfile := range lockfiles {
			if lockfile.Manager != model.ManagerMaven {
				copies = append(copies, lockfile.CloneGraph())
			}
		}
		running.Go(func() {
			findings := audit.Match(ctx, source, copies, a.withheld()).Findings
			a.planner(source).Plan(ctx, copies, findings)
		})
	})
	return start, func() {
		cancel()
		running.Wait()
	}
}

func (a *auditRun) planner(source advisory.Source) upgrade.Planner {
	return upgrade.Planner{Tree: a.head, Advisories: source, Withheld: a.withheld(), Registry: a.registryClient}
}
