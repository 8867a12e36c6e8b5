package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/upgrade"
)

// outdatedDeadline bounds what a slow registry can cost. Answers are cached, so the next scan gets further.
const outdatedDeadline = 20 * time.Second

// startOutdated looks for newer versions beside the other stages. finish adds them to the result.
func (a *auditRun) startOutdated(ctx context.Context, result *model.Result) (finish func()) {
	if a.registryClient == nil || !a.cfg.outdated {
		return func() {}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, outdatedDeadline, fmt.Errorf("no answer within %s", outdatedDeadline))
	wait := upgrade.StartOutdated(ctx, a.registryClient, result.Lockfiles)
	return func() {
		defer cancel()
		outdated, layer := wait()
		result.Outdated, result.Layers = outdated, append(result.Layers, layer)
	}
}
