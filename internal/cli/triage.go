package cli

import (
	"context"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/triage"
	"github.com/org/agent-audit/internal/model"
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
		box, err := a.toolbox(configured.Gate, result)
		if err != nil {
			return model.Layer{Outcome: model.Failed, Detail: "nothing was triaged: " + err.Error()}
		}
		layer := (&triage.Job{Agent: configured, Box: box, CacheDir: a.cacheDir}).Run(ctx, findings)
		result.Spend = new(configured.Budget.Spent().Of(configured.Model))
		return layer
	})
	result.Layers = append(result.Layers, layer)
}
