package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/org/agent-audit/internal/fetch"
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
	sides

	client       *fetch.Client
	launcher     *sandbox.Launcher
	cacheDir     string
	releaseCache func()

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
	a = &auditRun{program: p, cfg: cfg, client: newClient()}
	var workspace string
	if p.job != nil {
		workspace = p.job.Workspace()
	}
	if a.checkout, err = openCheckout(cfg.path, workspace); err != nil {
		return nil, err
	}
	if a.cacheDir, a.releaseCache, err = a.checkout.cacheDir(cfg.cacheDir, p.job != nil); err != nil {
		return nil, errors.Join(err, a.checkout.Close())
	}
	a.launcher = &sandbox.Launcher{Checkout: a.checkout.untrusted, CacheDir: a.cacheDir}
	if err := cmp.Or(a.openRegistries(), a.checkNative(), cfg.agent.check()); err != nil {
		a.close()
		return nil, err
	}
	if a.sides, err = a.openSides(ctx); err != nil {
		a.close()
		return nil, err
	}
	a.policy.FailOn, a.policy.PullRequest = cmp.Or(cfg.failOn, a.policy.FailOn), a.proposed
	a.registries.AddPrivate(a.policy.PrivatePackages...)
	a.resolver = a.newResolver()
	a.poms = &maven.Resolver{Repository: maven.Steady(a.mavenRepository()), Example: a.policy.Excuses}
	return a, nil
}

func (a *auditRun) close() {
	a.releaseCache()
	_ = a.checkout.Close()
}
