package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/lockfiles"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/resolve/fresh"
	"github.com/org/agent-audit/internal/resolve/maven"
	"github.com/org/agent-audit/internal/sandbox"
)

// auditRun holds what the stages of one audit stand on.
type auditRun struct {
	*program
	cfg          *config
	checkout     *checkout
	policy       *policy.Policy
	client       *fetch.Client
	launcher     *sandbox.Launcher
	cacheDir     string
	releaseCache func()

	registries *registry.Settings
	// registryClient is nil offline.
	registryClient *registry.Client
	resolver       *fresh.Resolver
}

func newClient() *fetch.Client {
	return fetch.New("agent-audit/" + ownVersion())
}

func (p *program) newAudit(cfg *config) (a *auditRun, err error) {
	if err := cfg.checkExcludes(); err != nil {
		return nil, err
	}
	if info, err := os.Stat(cfg.db); cfg.db != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("--db %s is not a folder", cfg.db)
	}
	a = &auditRun{program: p, cfg: cfg, client: newClient(), policy: &policy.Policy{}}
	var workspace string
	if p.job != nil {
		workspace = p.job.Workspace()
	}
	if a.checkout, err = openCheckout(cfg.path, workspace); err != nil {
		return nil, err
	}
	if a.cacheDir, a.releaseCache, err = a.checkout.cacheDir(cfg.cacheDir); err != nil {
		return nil, errors.Join(err, a.checkout.Close())
	}
	a.launcher = &sandbox.Launcher{Checkout: a.checkout.untrusted, CacheDir: a.cacheDir}
	if err := cmp.Or(a.openRegistries(), a.checkNative(), cfg.agent.check()); err != nil {
		a.close()
		return nil, err
	}
	if err := a.loadOwnPolicy(); err != nil {
		a.close()
		return nil, err
	}
	a.resolver = a.newResolver()
	return a, nil
}

func (a *auditRun) close() {
	a.releaseCache()
	_ = a.checkout.Close()
}

// run takes the stages in their order.
func (a *auditRun) run(ctx context.Context) *model.Result {
	result := a.readGraphs(ctx, a.checkout)
	result.Run = a.describe()
	finishOutdated := a.startOutdated(ctx, result)

	a.progress("Matching advisories")
	finishFeeds := a.startFeeds(ctx, result)
	tools := a.startNative(ctx, result.Lockfiles)
	advisories := a.advisories()
	matches := audit.Match(ctx, tools.beside(advisories), result.Lockfiles, a.withheld())
	result.Findings, result.Advisories, result.Unchecked = matches.Findings, matches.Advisories, matches.Unchecked
	result.Problems = append(result.Problems, matches.Problems...)
	result.Run.Database = matches.Database
	tools.finish(result)
	result.Findings = append(result.Findings, a.policy.Denied(result.Lockfiles)...)
	a.findUsage(ctx, result.Lockfiles, result.Findings)
	for i := range result.Lockfiles {
		result.Lockfiles[i].DropOwnPackages()
	}

	finishFeeds()
	a.policy.ExcuseExamples(result)
	a.waive(result)
	a.triage(ctx, result)
	a.policy.Gate(result.Findings)
	model.SortFindings(result.Findings)
	a.plan(ctx, advisories, result, result.Findings)
	finishOutdated()
	result.Conclude()
	return result
}

// readGraphs gives a result that holds the dependency graphs of a tree, and what kept any from being read.
func (a *auditRun) readGraphs(ctx context.Context, tree fs.FS) *model.Result {
	a.progress("Reading dependency files")
	inventory := lockfiles.Scan(tree, lockfiles.Options{
		Only:     a.checkout.only,
		Excluded: a.excluded,
	})
	a.resolveManifests(ctx, &inventory)
	poms, problems := (&maven.Resolver{Repository: a.mavenRepository(), Example: a.policy.Excuses}).Resolve(ctx, tree, inventory.POMs)

	result := &model.Result{
		Schema:    model.Schema,
		Lockfiles: append(inventory.Lockfiles, poms...),
		Problems:  append(inventory.Problems, problems...),
		Notes:     inventory.Notes,
	}
	slices.SortFunc(result.Lockfiles, func(a, b model.Lockfile) int { return cmp.Compare(a.Path, b.Path) })
	a.policy.MarkExamples(result.Lockfiles)
	return result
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
