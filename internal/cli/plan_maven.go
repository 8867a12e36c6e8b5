package cli

import (
	"context"
	"io/fs"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/resolve/maven"
	"github.com/org/agent-audit/internal/upgrade"
)

// mavenTree lets the plan try its edits out on the POMs among the lockfiles.
func (a *auditRun) mavenTree(lockfiles []model.Lockfile) upgrade.MavenTree {
	var poms []string
	for i := range lockfiles {
		if lockfiles[i].Manager == model.ManagerMaven {
			poms = append(poms, lockfiles[i].Path)
		}
	}
	resolver := &maven.Resolver{Repository: a.mavenRepository(), Example: a.policy.Excuses}
	return upgrade.MavenTree{
		Resolve: func(ctx context.Context, tree fs.FS, modules []string) ([]model.Lockfile, []model.Problem) {
			return resolver.Resolve(ctx, tree, poms, modules...)
		},
		ManagedAt: func(module string) (string, int, bool) { return maven.ManagedAt(a.head, module) },
	}
}
