package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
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

// toolbox gives the tools over the audited folder.
func (a *auditRun) toolbox(gate agent.Gate, result *model.Result) (box *tools.Box, err error) {
	box = &tools.Box{Result: result, Gate: gate, Private: a.registries.Private, Getenv: os.Getenv}
	if a.registryClient != nil {
		box.Download = a.registryClient.Source
	}
	box.Checkout, err = a.guarded(a.checkout.root, a.checkout.prefix())
	return box, err
}

// guarded gives a folder of a repository as a model may see it. Ignore files above the folder apply to it.
func (a *auditRun) guarded(repository fs.FS, prefix string, excludes ...[]byte) (*guard.Root, error) {
	return guard.Checkout(repository, prefix, append(guard.Excludes(a.checkout.repository, os.Getenv), excludes...)...)
}

// guardedBase is guarded for the base. What git keeps out of this clone is no rule that the change brought.
func (a *auditRun) guardedBase() (*guard.Root, error) {
	private, _ := sandbox.ReadText(a.checkout.root, ".git/info/exclude")
	return a.guarded(a.base.root, a.checkout.prefix(), private)
}
