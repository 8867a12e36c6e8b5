package cli

import (
	"context"
	"slices"

	"github.com/org/agent-audit/internal/advisory"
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
	planner := upgrade.Planner{Tree: a.head, Advisories: source, Withheld: a.withheld(), Registry: a.registryClient}
	planner.Maven = a.mavenTree(result.Lockfiles)
	plan := planner.Plan(ctx, result.Lockfiles, findings)
	result.Upgrades, result.Layers = plan.Steps, append(result.Layers, plan.Layers...)
	result.Notes = append(result.Notes, plan.Notes...)
}
