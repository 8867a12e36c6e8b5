// Package review has several reviewers read a change, and checks what they say.
package review

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/linediff"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

const (
	// partsAtOnce is how many parts one reviewer reads at once.
	partsAtOnce = 2
	maxTurns    = 12
	reminder    = "Call " + submitName + " now, with an empty list if you found nothing."
)

// Job is the review of one change.
type Job struct {
	Agent *agent.Agent
	// Box holds the changed code and, as its Result, the audit of the change.
	Box  *tools.Box
	Diff *Diff
	Team *Team
}

// reading is what came of one reviewer's conversation about one part.
type reading struct {
	desk
	err error
}

// Run adds the reviewers' work to a review.
func (j *Job) Run(ctx context.Context, review *model.Review) {
	parts := split(j.Diff.files)
	readings := make([][]reading, len(j.Team.reviewers))
	var reviewing sync.WaitGroup
	for i, r := range j.Team.reviewers {
		readings[i] = make([]reading, len(parts))
		reviewing.Go(func() {
			parallel.Limit(partsAtOnce, len(parts), func(index int) { readings[i][index] = j.read(ctx, r, parts, index) })
		})
	}
	reviewing.Wait()

	var findings []model.ReviewFinding
	missedBy := map[*file][]string{}
	for i, r := range j.Team.reviewers {
		outcome := model.Reviewer{Name: r.name, File: r.file, Model: modelFor(r.model, j.Agent.Model), Outcome: model.Ran, Parts: len(parts)}
		var reasons []string
		for index, done := range readings[i] {
			findings, outcome.Dropped = append(findings, done.accepted...), outcome.Dropped+done.rejected
			if done.err == nil {
				outcome.Covered++
				continue
			}
			outcome.Outcome, reasons = model.Failed, append(reasons, done.err.Error())
			for _, f := range parts[index].files {
				missedBy[f] = slices.Compact(append(missedBy[f], r.name))
			}
		}
		reasons = distinct(reasons)
		outcome.Detail = strings.Join(reasons[:min(len(reasons), 3)], "; ")
		review.Reviewers = append(review.Reviewers, outcome)
	}
	review.Findings = merge(findings)
	review.Problems, review.Notes = append(review.Problems, j.Team.problems...), append(review.Notes, j.Team.notes...)
	j.Diff.account(review, missedBy)
}

func (j *Job) read(ctx context.Context, r reviewer, parts []part, index int) reading {
	d := desk{diff: j.Diff, reviewer: r.name}
	task := agent.Task{
		System:   fmt.Sprintf("You are the %s reviewer.\n\n%s\n\n%s", r.name, strings.TrimSpace(r.instructions), prompt("rules")),
		Tools:    append(j.Box.Session(r.without...).Tools(), d.tool()),
		Model:    modelFor(r.model, j.Agent.Model),
		MaxTurns: maxTurns,
		Reminder: reminder,
	}
	err := j.Agent.Run(ctx, task, agent.NewConversation(fmt.Sprintf("%s %d/%d", r.name, index+1, len(parts)), j.opening(r, parts, index)))
	if d.submitted && agent.ReasonOf(err) == agent.Unfinished {
		err = nil // It gave its findings, and let the rejected ones go.
	}
	return reading{d, err}
}

// account says what became of each file.
func (d *Diff) account(review *model.Review, missedBy map[*file][]string) {
	review.Unreviewed = append(review.Unreviewed, d.unreviewed...)
	for _, f := range d.files {
		review.Files = append(review.Files, f.name)
		for _, r := range f.rows {
			if r.mark != linediff.Kept {
				review.Summary.ChangedLines++
			}
		}
		if names := missedBy[f]; len(names) > 0 {
			review.Unreviewed = append(review.Unreviewed, model.Unreviewed{Path: f.name, Reason: "not finished by " + strings.Join(names, ", "), Gap: true})
		}
	}
}
