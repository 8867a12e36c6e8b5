package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/audit/native"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/sandbox"
)

// compare tells the new findings from the existing ones, with the base's from the same source.
func (a *auditRun) compare(ctx context.Context, source advisory.Source, change *policy.Change, result *model.Result) {
	matches := audit.Match(ctx, source, change.Altered(), a.withheld())
	if !slices.ContainsFunc(result.Problems, func(p model.Problem) bool { return p.Path == "" }) {
		for _, problem := range matches.Problems {
			result.Problems = append(result.Problems, model.Problem{Message: "for the base: " + problem.Message})
		}
	}
	change.Compare(result, matches.Findings)
	a.doubtCalls(ctx, result.Findings)
}

// doubtCalls withdraws govulncheck's not-called from new findings when the change itself brings code that could
// call the flaw unseen.
func (a *auditRun) doubtCalls(ctx context.Context, findings []model.Finding) {
	excused := func(f model.Finding) bool { return f.New && f.Usage.Level == model.NotCalled }
	if !slices.ContainsFunc(findings, excused) {
		return
	}
	var reason string
	if changed, err := a.changedGoSource(ctx); err != nil {
		reason = fmt.Sprintf("the changed files cannot be listed: %v", sandbox.Cause(err))
	} else if name := native.FirstEvasive(a.checkout, changed); name != "" {
		reason = fmt.Sprintf("the change edits %s, whose calls govulncheck cannot be relied on to see", name)
	}
	for i := range findings {
		if reason != "" && excused(findings[i]) {
			findings[i].Usage = model.Usage{Level: model.UnknownUsage, Reason: reason}
		}
	}
}

// changedGoSource lists the Go files and the submodules that the change touches, on disk or in its commits.
func (a *auditRun) changedGoSource(ctx context.Context) ([]string, error) {
	commit, err := a.lastCommit(ctx)
	if err != nil {
		return nil, err
	}
	committed, submodules := a.base.Differences(commit)
	committed = slices.DeleteFunc(committed, func(name string) bool { return !native.IsGoSource(name) })
	onDisk, err := a.base.Changed(a.checkout, native.IsGoSource)
	return model.Distinct(slices.Concat(onDisk, committed, submodules)), err
}
