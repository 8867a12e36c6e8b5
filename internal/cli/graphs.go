package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/org/agent-audit/internal/lockfiles"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/resolve/fresh"
)

func (a *auditRun) newResolver() *fresh.Resolver {
	return &fresh.Resolver{Launcher: a.launcher, Registries: a.registries, Read: readGenerated, Offline: a.cfg.offline, Example: a.policy.Excuses}
}

// resolveManifests adds the graphs of the projects that have no lockfile to an inventory.
// The checkout and the base share one resolver, so what both ask for gets the same versions.
func (a *auditRun) resolveManifests(ctx context.Context, inventory *lockfiles.Inventory) {
	if len(inventory.Manifests) == 0 {
		return
	}
	a.progress("Resolving projects that have no lockfile")
	graphs, problems := a.resolver.Resolve(ctx, inventory.Manifests, inventory.Lockfiles)
	inventory.Lockfiles, inventory.Problems = graphs, append(inventory.Problems, problems...)
}

// readGenerated reads a lockfile that a package manager has just written.
func readGenerated(folder fs.FS, name string) ([]model.Package, error) {
	inventory := lockfiles.Scan(folder, lockfiles.Options{Only: name})
	if len(inventory.Problems) > 0 {
		return nil, errors.New(inventory.Problems[0].String())
	}
	var packages []model.Package
	if len(inventory.Lockfiles) > 0 {
		packages = inventory.Lockfiles[0].Packages
	}
	return packages, nil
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
	var resolving sync.WaitGroup
	resolving.Go(func() { a.resolveManifests(ctx, &inventory) })
	poms, problems := a.poms.Resolve(ctx, tree, inventory.POMs)
	resolving.Wait()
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
