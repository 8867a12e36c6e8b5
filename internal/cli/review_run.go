package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/review"
	"github.com/org/agent-audit/internal/model"
)

func (a *auditRun) runReview(ctx context.Context) *model.Review {
	result := &model.Review{Base: a.cfg.base, Version: ownVersion(), Prefix: a.checkout.prefix()}
	if a.base == nil {
		for _, obstacle := range a.obstacles {
			obstacle.Message = strings.Replace(obstacle.Message, countsAsNew, "", 1)
			result.Problems = append(result.Problems, obstacle)
		}
	} else {
		result.Base, result.Notes = a.base.ref, slices.Clone(a.remarks)
		layer := a.withAgent(ctx, "review", func(configured *agent.Agent) model.Layer {
			if err := a.askReviewers(ctx, configured, result); err != nil {
				return model.Layer{Outcome: model.Failed, Detail: err.Error()}
			}
			return model.Layer{Outcome: model.Ran}
		})
		if layer.Outcome != model.Ran {
			result.Problems = append(result.Problems, model.Problem{Message: layer.Detail})
		}
	}
	threshold := model.Critical
	if a.cfg.gatesReview() {
		threshold = model.Severity(a.cfg.failOn)
	}
	result.Conclude(threshold)
	return result
}

func (a *auditRun) askReviewers(ctx context.Context, configured *agent.Agent, result *model.Review) error {
	a.progress("Reading the change")
	job := &review.Job{Agent: configured, Team: review.LoadTeam(a.policy.Reviewers)}
	diff, head, err := a.readDiff(ctx, result)
	if err != nil {
		return fmt.Errorf("the change cannot be read: %w", err)
	}
	audit := a.auditChange(ctx)
	for _, problem := range audit.Problems {
		problem.Message = "the dependency changes may be incomplete: " + problem.Message
		result.Notes = append(result.Notes, problem)
	}
	box, err := a.toolbox(configured.Gate, audit)
	if err != nil {
		return err
	}
	box.Checkout = head
	job.Box, job.Diff = box, diff
	a.progress("Asking the reviewers")
	job.Run(ctx, result)
	if len(result.Files) > 0 {
		result.Spend = new(configured.Budget.Spent().Of(configured.Model))
	}
	return nil
}

// auditChange gives the graphs, the dependency changes and the flaws that these bring in. Flaws that the base has
// too are kept from the reviewers, who might tell a pull request's readers how to reach one that is deployed.
func (a *auditRun) auditChange(ctx context.Context) *model.Result {
	result, change := a.readChange(ctx)
	if change != nil {
		advisories := a.advisories()
		a.match(ctx, advisories, result)
		a.compare(ctx, advisories, change, result)
		a.excuse(change, result)
		result.Findings = slices.DeleteFunc(result.Findings, func(f model.Finding) bool { return !f.New || f.Ignored != nil })
		model.SortFindings(result.Findings)
	}
	dropOwnPackages(result)
	return result
}
