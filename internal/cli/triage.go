package cli

import (
	"context"
	"os"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/agent/triage"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// triage has a model judge the findings, when the user has turned the agent on.
func (a *auditRun) triage(ctx context.Context, result *model.Result) {
	if !a.cfg.agent.enabled() || !a.headIsOnDisk() {
		return
	}
	a.progress("Asking the model")
	findings := make([]*model.Finding, 0, len(result.Findings))
	for i := range result.Findings {
		if f := &result.Findings[i]; undecided(f) {
			findings = append(findings, f)
		}
	}
	layer := a.withAgent(ctx, "agent", func(configured *agent.Agent) model.Layer {
		box, closeBox, err := a.openToolbox(configured.Gate, result)
		if err != nil {
			return model.Layer{Outcome: model.Failed, Detail: "nothing was triaged: " + err.Error()}
		}
		defer closeBox()
		layer := (&triage.Job{Agent: configured, Box: box, CacheDir: a.cacheDir}).Run(ctx, findings)
		spent := configured.Budget.Spent().Of(configured.Model)
		result.Spend = &spent
		return layer
	})
	result.Layers = append(result.Layers, layer)
}

// openToolbox opens the whole repository, because ignore files above the audited folder apply to it.
func (a *auditRun) openToolbox(gate agent.Gate, result *model.Result) (box *tools.Box, closeBox func(), err error) {
	repository, err := sandbox.OpenTree(a.checkout.repository)
	if err != nil {
		return nil, nil, sandbox.Cause(err)
	}
	closeBox = func() { _ = repository.Close() }
	box = &tools.Box{Result: result, Gate: gate, Private: a.registries.Private, Getenv: os.Getenv}
	if a.registryClient != nil {
		box.Download = a.registryClient.Source
	}
	if box.Checkout, err = guard.Checkout(repository, a.checkout.prefix(), guard.Excludes(a.checkout.repository, os.Getenv)...); err != nil {
		closeBox()
		return nil, nil, err
	}
	return box, closeBox, nil
}
