package cli

import (
	"context"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/usage"
)

// findUsage needs the graphs with the project's own packages still in them.
func (a *auditRun) findUsage(ctx context.Context, lockfiles []model.Lockfile, findings []model.Finding) {
	a.progress("Reading the source")
	source := usage.Source{Tree: a.checkout.Tree, Excluded: a.excluded, ListFiles: a.cfg.agent.enabled()}
	source.Annotate(ctx, lockfiles, findings)
}
