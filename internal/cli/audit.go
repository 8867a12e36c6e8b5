package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/policy"
)

// run takes the stages in their order.
func (a *auditRun) run(ctx context.Context) *model.Result {
	result, change := a.readChange(ctx)
	result.Run = a.describe()
	result.Problems, result.Notes = append(result.Problems, a.obstacles...), append(result.Notes, a.remarks...)
	if result.Base != nil && result.Base.Untouched {
		return a.passUntouched(ctx, result)
	}
	finishOutdated := a.startOutdated(ctx, result)

	a.progress("Matching advisories")
	finishFeeds := a.startFeeds(ctx, result)
	tools := a.startNative(ctx, result.Lockfiles)
	advisories := a.advisories()
	rehearse, endRehearsal := a.planRehearsal(ctx, advisories, result.Lockfiles)
	defer endRehearsal()
	withTools := tools.beside(advisories, rehearse)
	a.match(ctx, withTools, result)
	tools.finish(result)
	if change != nil {
		a.compare(ctx, withTools, change, result)
	}
	if a.headIsOnDisk() {
		a.findUsage(ctx, result.Lockfiles, result.Findings)
	}
	dropOwnPackages(result)

	finishFeeds()
	a.excuse(change, result)
	a.triage(ctx, result)
	a.policy.Gate(result.Findings)
	model.SortFindings(result.Findings)
	a.plan(ctx, advisories, result, result.Findings)
	finishOutdated()
	result.Conclude()
	return result
}

// match gives a result the findings that need no base.
func (a *auditRun) match(ctx context.Context, source advisory.Source, result *model.Result) {
	misdirected := make(chan []model.Finding, 1)
	go func() { misdirected <- policy.Misdirected(result.Lockfiles) }()
	matches := audit.Match(ctx, source, result.Lockfiles, a.withheld())
	result.Findings, result.Advisories, result.Unchecked = matches.Findings, matches.Advisories, matches.Unchecked
	result.Problems = append(result.Problems, matches.Problems...)
	result.Run.Database = matches.Database
	result.Findings = append(result.Findings, a.policy.Denied(result.Lockfiles)...)
	policy.AddTampering(result, <-misdirected)
}

func dropOwnPackages(result *model.Result) {
	parallel.Each(len(result.Lockfiles), func(i int) { result.Lockfiles[i].DropOwnPackages() })
}

func (a *auditRun) advisories() advisory.Source {
	switch {
	case a.cfg.db != "":
		return advisory.OpenFolder(a.cfg.db, a.cacheDir)
	case a.cfg.offline:
		return advisory.OpenStored(a.cacheDir, time.Now())
	}
	return advisory.NewAPI(a.client, a.cfg.osvURL, a.cacheDir)
}

func (a *auditRun) describe() model.Run {
	run := model.Run{
		Version: ownVersion(),
		Time:    time.Now().UTC().Truncate(time.Second),
		Project: filepath.Base(a.checkout.dir),
		Prefix:  a.checkout.prefix(),
		FailOn:  a.policy.FailOn,
	}
	if a.job != nil {
		run.Project = cmp.Or(a.cfg.mode.repository, a.job.Repository(), run.Project)
	}
	return run
}
