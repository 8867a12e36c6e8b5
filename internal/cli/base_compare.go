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

// change is a head whose dependency inputs differ from its base's.
type change struct {
	head, base side
	// former holds the base's graphs and gaps.
	former         *model.Result
	lineage        *policy.Lineage
	isFalseExample func(file string) bool
	oldGaps        map[model.Problem]bool
	// unread holds the files, by their paths in the head and the base, that have a gap which the base lacked.
	unread map[string]bool
}

// compare tells the new findings from the existing ones, and finds the fixed ones and the changed hashes.
func (a *auditRun) compare(ctx context.Context, source advisory.Source, c *change, result *model.Result) {
	matches := audit.Match(ctx, source, c.lineage.Altered(), a.withheld())
	if !slices.ContainsFunc(result.Problems, func(p model.Problem) bool { return p.Path == "" }) {
		for _, problem := range matches.Problems {
			result.Problems = append(result.Problems, model.Problem{Message: "for the base: " + problem.Message})
		}
	}
	policy.AddTampering(result, c.lineage.ChangedHashes())
	former := slices.Concat(matches.Findings, policy.Misdirected(c.former.Lockfiles), a.policy.Denied(c.former.Lockfiles))
	c.lineage.Compare(result, former, c.unread)
	result.Notes = append(result.Notes, c.blindSpots(result.Findings)...)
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
