package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/claude"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// withAgent gives a job the configured agent, and gives the job's layer its name.
// Without credentials the job is skipped, as on a fork's pull request.
func (a *auditRun) withAgent(ctx context.Context, name string, job func(*agent.Agent) model.Layer) model.Layer {
	c := &a.cfg.agent
	client, err := claude.New(ctx, c.endpoint)
	if c.keyWithheld && !c.on {
		err = fmt.Errorf("the input %s is empty; pull requests of forks and Dependabot get no secrets", keyInput)
	}
	if err != nil {
		return model.Layer{Name: name, Outcome: model.Skipped, Detail: "no model is configured: " + err.Error()}
	}
	configured := &agent.Agent{Client: client, Model: cmp.Or(c.model, c.endpoint.DefaultModel()), Price: c.price, Budget: agent.NewBudget(c.limits)}
	if c.effort != "auto" {
		configured.Effort = c.effort
	}
	withheld, _ := c.withheldTools() // check has seen the error
	var layer model.Layer
	log, err := openLog(cmp.Or(c.log, filepath.Join(a.cacheDir, guard.LogFile)), a.checkout.untrusted, c.keepLog)
	if err == nil {
		configured.Gate = guard.NewGate(log, withheld...)
		layer = job(configured)
		err = log.Close()
	}
	if err != nil {
		layer.Outcome, layer.Detail = model.Failed, strings.TrimPrefix(fmt.Sprintf("%s; the audit log cannot be written: %v", layer.Detail, err), "; ")
	}
	layer.Name, layer.Version = name, configured.Model
	return layer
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
