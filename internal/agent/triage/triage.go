// Package triage has a model say which findings matter in a project, and checks what it says.
package triage

import (
	"context"
	_ "embed" // for the prompt
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

const (
	subjectsAtOnce = 4
	maxTurns       = 16
	reminder       = "Call " + submitName + " now, with a verdict for each advisory. Say uncertain where you could not tell."
)

// system is the same for every conversation, so that all of them read it from the prompt cache.
//
//go:embed prompt.md
var system string

// Job is the triage of one audit.
type Job struct {
	Agent *agent.Agent
	Box   *tools.Box
	// CacheDir lies outside the checkout.
	CacheDir string
}

// Run sets Triage, and nothing else, on those of the findings that need a verdict.
func (j *Job) Run(ctx context.Context, findings []*model.Finding) model.Layer {
	subjects := subjectsOf(findings, j.Box.Result.Advisories)
	var flaws []*flaw
	for _, s := range subjects {
		flaws = append(flaws, s.flaws...)
	}
	// What changed cannot be told of a checkout that could not be walked, so nothing is cached for it.
	caching := len(flaws) > 0 && digestSource(ctx, j.Box.Checkout, flaws) == nil
	if caching {
		each(subjects, func(s *subject) { j.recall(ctx, s) })
	}
	var open []*subject
	for _, s := range subjects {
		open = append(open, s.open()...)
	}
	each(open, func(s *subject) {
		if record := j.converse(ctx, s); caching {
			j.remember(s, record)
		}
	})
	for _, f := range flaws {
		for _, finding := range f.all {
			finding.Triage = f.verdict
		}
	}
	return j.layer(flaws)
}

// each works on several subjects at once, starting them in their order.
func each(subjects []*subject, work func(*subject)) {
	parallel.Limit(subjectsAtOnce, len(subjects), func(i int) { work(subjects[i]) })
}

// converse gives each flaw of a subject its verdict, and returns what the model was shown.
func (j *Job) converse(ctx context.Context, s *subject) tools.Record {
	session := j.Box.Session()
	r := newReview(s, session)
	task := agent.Task{System: system, Tools: append(session.Tools(), r.tool()), MaxTurns: maxTurns, Reminder: reminder}
	stop := j.Agent.Run(ctx, task, agent.NewConversation(s.label(), j.opening(ctx, s, task.Tools)))
	for _, f := range s.flaws {
		if f.verdict = r.outcome(f, stop); f.verdict.Judged() {
			f.verdict.Model = j.Agent.Model
		}
	}
	return session.Record()
}

func (j *Job) layer(flaws []*flaw) model.Layer {
	var total, cached, left int
	var reasons []string
	for _, f := range flaws {
		total += len(f.all)
		switch {
		case f.verdict.Cached:
			cached += len(f.all)
		case !f.verdict.Judged():
			left += len(f.all)
			if !slices.Contains(reasons, f.verdict.Reason) {
				reasons = append(reasons, f.verdict.Reason)
			}
		}
	}
	layer := model.Layer{Outcome: model.Ran}
	switch {
	case total == 0:
		layer.Detail = "no finding needs a verdict"
	case left > 0:
		layer.Outcome = model.Failed
		layer.Detail = fmt.Sprintf("%d of %d not triaged: %s", left, total, strings.Join(reasons[:min(len(reasons), 3)], "; "))
	default:
		layer.Detail = fmt.Sprintf("%d triaged, %d from the cache", total, cached)
	}
	return layer
}
