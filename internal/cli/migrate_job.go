package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/agent/migrate"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/revision"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/upgrade"
)

// prepareMigration gives a job that is ready to run, and has written nothing.
func (a *auditRun) prepareMigration(ctx context.Context, state *migrate.State) (job *migrate.Job, err error) {
	c := &a.cfg.migrate
	job = &migrate.Job{
		State: state, Fork: c.fork != "", Until: model.Phase(c.until), Prefix: a.checkout.prefix(), Progress: a.progress,
		Repository: a.checkout.root, Committed: a.committed(ctx), WritePlan: report.WriteMigrationPlan,
	}
	if len(a.obstacles) > 0 {
		return nil, failed(errors.New(a.obstacles[0].String()))
	}
	if job.Folder, err = a.migrationFolder(); err != nil {
		return nil, err
	}
	result, err := a.auditForMigration(ctx, state)
	if err != nil {
		return nil, err
	}
	for _, lockfile := range result.Lockfiles {
		if lockfile.Manager == model.ManagerPipTools {
			job.Compiled = append(job.Compiled, lockfile.Path)
		}
	}
	if c.check != "" {
		if job.Check, err = a.checker(job, result); err != nil {
			return nil, err
		}
	}
	if job.Box, err = a.toolbox(nil, result); err != nil {
		return nil, err
	}
	// On a pull request the policy in force is the base's, and the checkout's is the next one.
	job.Policy = a.policy.Files
	if own, err := a.readPolicy(a.checkout.root); err == nil {
		job.Policy = slices.Concat(job.Policy, own.Files)
	}
	if job.Whole, err = a.guarded(a.checkout.root, "."); err != nil {
		return nil, err
	}
	return job, job.Prepare(ctx)
}

// auditForMigration reads the graphs and, for an upgrade, matches advisories and finds what is asked for.
func (a *auditRun) auditForMigration(ctx context.Context, state *migrate.State) (*model.Result, error) {
	a.head = a.checkout
	result := a.readGraphs(ctx, a.checkout)
	if state.Package == "" {
		return result, nil
	}
	a.progress("Matching advisories")
	advisories := a.advisories()
	a.match(ctx, advisories, result)
	dropOwnPackages(result)
	a.policy.ExcuseExamples(result)
	a.waive(result)
	if state.Move != nil {
		return result, nil
	}
	a.plan(ctx, advisories, result, result.Findings)
	var err error
	state.Move, err = upgrade.FindMove(ctx, a.registryClient, result, state.Package)
	if _, ok := errors.AsType[*upgrade.RegistryError](err); ok {
		return nil, failed(err)
	}
	return result, err
}

func (a *auditRun) migrationFolder() (string, error) {
	chosen := cmp.Or(a.cfg.migrate.resume, a.cfg.migrate.out)
	if chosen == "" {
		// A cache that lasts only this run would take the patches with it.
		if a.cfg.cacheDir == "" && a.cacheDir != defaultCacheDir() {
			return "", errors.New("there is no cache folder outside the checkout; name an output folder with --out")
		}
		return filepath.Join(a.cacheDir, "migrations", time.Now().Format("2006-01-02-")+strings.ToLower(rand.Text()[:6])), nil
	}
	if relative, inside := enters(a.checkout.untrusted, chosen); inside && realPath(chosen) != filepath.Join(a.checkout.untrusted, relative) {
		return "", fmt.Errorf("the output folder %s leads through a link in the checkout", chosen)
	}
	return realPath(chosen), nil
}

func (a *auditRun) checker(job *migrate.Job, result *model.Result) (*migrate.Checker, error) {
	c := &a.cfg.migrate
	if err := c.checkInstalls(); err != nil && job.State.Move != nil {
		return nil, err
	}
	if name := a.homelessPackage(result); name != "" {
		return nil, fmt.Errorf("--check would ask the public registry for the private package %s; name its own with --npm-scope-registry or --npm-registry", name)
	}
	if _, err := a.launcher.Find("sh"); err != nil {
		return nil, fmt.Errorf("--check needs a shell: %w", err)
	}
	// A launcher of its own, since what runs here must not write to the caches of the audit's tools.
	launcher := &sandbox.Launcher{Checkout: a.checkout.untrusted, Hidden: a.secretPlaces(job.Folder)}
	checker := &migrate.Checker{Command: c.check, Timeout: c.checkTimeout, Retries: c.checkRetries, Launcher: launcher}
	checker.Prepare = func(scratch *sandbox.Scratch) (env []string, err error) {
		prepared := map[model.Ecosystem]bool{}
		for _, lockfile := range result.Lockfiles {
			if prepared[lockfile.Ecosystem] {
				continue
			}
			pairs, err := a.registries.Anonymous().Prepare(scratch, lockfile.Ecosystem)
			if err != nil {
				return nil, err
			}
			env, prepared[lockfile.Ecosystem] = append(env, pairs...), true
		}
		return env, nil
	}
	return checker, nil
}

// homelessPackage names a private package whose registry only the project's .npmrc, which a check lacks, can know.
func (a *auditRun) homelessPackage(result *model.Result) string {
	for _, lockfile := range result.Lockfiles {
		for _, p := range lockfile.Packages {
			if lockfile.Ecosystem == model.NPM && p.Source == model.Registry && a.registries.Withheld(model.NPM, p.Name) {
				return p.Name
			}
		}
	}
	return ""
}

// secretPlaces lists what a check must not read beyond the usual: output folders hold edited files unmasked.
func (a *auditRun) secretPlaces(folder string) (paths []string) {
	named := []string{folder, a.cacheDir, a.cfg.migrate.fork, a.cfg.registries.MavenSettings}
	for _, variable := range []string{
		"ANTHROPIC_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "NETRC",
	} {
		named = append(named, os.Getenv(variable))
	}
	for _, name := range named {
		if name != "" {
			paths = append(paths, realPath(name))
		}
	}
	return paths
}

// committed gives the repository as HEAD has it, or nil when git cannot say.
func (a *auditRun) committed(ctx context.Context) fs.FS {
	git := &revision.Git{Launcher: a.launcher, Repository: a.checkout.repository}
	if commit, _, err := git.Commit(ctx, "HEAD"); err == nil {
		// An interrupted run still writes its patches.
		if tree, err := revision.Open(context.WithoutCancel(ctx), git, commit, a.checkout.root); err == nil {
			return tree
		}
	}
	return nil
}
