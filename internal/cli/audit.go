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
	cfg      *config
	checkout *checkout
	// repository is the whole working tree. It is opened only to compare with a base.
	repository *sandbox.Tree
	// head is what is audited: the checkout, unless that is not the pull request.
	head fs.FS
	// base is nil when there is none, or when it cannot be had.
	base *base
	// obstacles are the problems, and remarks the notes, that were met before the audit began.
	obstacles, remarks []model.Problem
	policy             *policy.Policy
	client             *fetch.Client
	launcher           *sandbox.Launcher
	cacheDir           string
	releaseCache       func()

	registries *registry.Settings
	// registryClient is nil offline.
	registryClient *registry.Client
	resolver       *fresh.Resolver
	poms           *maven.Resolver
}

func newClient() *fetch.Client {
	return fetch.New("agent-audit/" + ownVersion())
}

func (p *program) newAudit(ctx context.Context, cfg *config) (a *auditRun, err error) {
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
	if err := a.openSides(ctx); err != nil {
		a.close()
		return nil, err
	}
	a.resolver = a.newResolver()
	a.poms = &maven.Resolver{Repository: steady(a.mavenRepository()), Example: a.policy.Excuses}
	return a, nil
}

func (a *auditRun) close() {
	a.releaseCache()
	if a.repository != nil {
		_ = a.repository.Close()
	}
	_ = a.checkout.Close()
}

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
	change.excuseExamples(a.policy, result)
	a.waive(result)
	change.excuseOldGaps(result)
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
	for i := range result.Lockfiles {
		result.Lockfiles[i].DropOwnPackages()
	}
}

// readGraphs gives a result that holds the dependency graphs of a tree, and what kept any from being read.
func (a *auditRun) readGraphs(ctx context.Context, tree fs.FS) *model.Result {
	a.progress("Reading dependency files")
	result := a.resolveGraphs(ctx, tree, a.takeInventory(tree))
	a.policy.MarkExamples(result.Lockfiles)
	return result
}

func (a *auditRun) takeInventory(tree fs.FS) lockfiles.Inventory {
	return lockfiles.Scan(tree, lockfiles.Options{Only: a.checkout.only, Excluded: a.excluded})
}

func (a *auditRun) resolveGraphs(ctx context.Context, tree fs.FS, inventory lockfiles.Inventory) *model.Result {
	a.resolveManifests(ctx, &inventory)
	poms, problems := a.poms.Resolve(ctx, tree, inventory.POMs)
	result := &model.Result{
		Schema:    model.Schema,
		Lockfiles: append(inventory.Lockfiles, poms...),
		Problems:  append(inventory.Problems, problems...),
		Notes:     inventory.Notes,
	}
	sortLockfiles(result.Lockfiles)
	return result
}

func sortLockfiles(lockfiles []model.Lockfile) {
	slices.SortFunc(lockfiles, func(a, b model.Lockfile) int { return cmp.Compare(a.Path, b.Path) })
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
