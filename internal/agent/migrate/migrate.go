// Package migrate has a model take a project through a breaking upgrade, and gives its edits as patches.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

// maxTurns bounds a phase, or one attempt at a step.
const maxTurns = 60

var errCheckFailed = errors.New("the check still fails")

// Job is one run of a migration. Call Prepare, and then Run.
type Job struct {
	// State is loaded, or new with just its Package, Goal and Move.
	State *State
	// Fork says that a loaded state goes on in a new folder.
	Fork bool
	// Until is the last phase to run.
	Until model.Phase
	// Check is nil when nothing may run.
	Check *Checker

	// Repository holds the project below Prefix. Committed is the same as git has it, or nil.
	Repository, Committed fs.FS
	Prefix                string
	// Box reads the project. Prepare has it see the edits.
	Box *tools.Box
	// Whole guards the repository, all of which a check gets a copy of.
	Whole *guard.Root
	// Policy lists the policy's files from the repository's root, and Compiled the project's generated requirements files.
	Policy, Compiled []string

	// Folder is the output folder, and WritePlan renders the plan for it.
	Folder    string
	WritePlan func(io.Writer, *model.Migration) error
	Progress  func(activity string)

	files     *overlay
	protected []string
	// withheld names the files that the last check's copy lacked, or had with masks.
	withheld []string
}

// Prepare finds all that would keep the job from starting. It writes nothing.
func (j *Job) Prepare(ctx context.Context) error {
	s := j.State
	if s.Version == 0 || j.Fork {
		if err := checkUnused(j.Folder); err != nil {
			return err
		}
	}
	j.Prefix = cmp.Or(j.Prefix, ".")
	j.files, j.protected = newOverlay(j.Repository, j.Prefix, nil), protectedPaths(j.Repository, j.Prefix, j.Policy)
	project, err := fs.Sub(j.files, j.Prefix)
	if err != nil {
		return err
	}
	j.Box.Checkout, j.Whole = j.Box.Checkout.Over(project), j.Whole.Over(j.files)
	if s.Move != nil {
		j.Box.Further = s.Move.Releases()
	}
	digests, err := digestFiles(ctx, j.Box.Checkout, project)
	if err != nil {
		return fmt.Errorf("cannot read the project: %w", err)
	}
	if s.Version == 0 {
		s.Phase, s.Conversation = model.Research, *agent.NewConversation("migrate", j.opening())
	} else if err := j.resume(digests); err != nil {
		return err
	}
	s.Version, s.Checkout, s.Checked = stateVersion, digests, j.Check != nil || s.Checked && !j.Fork
	return nil
}

// Run goes on until the last phase that was asked for is done. The outcome says why, if it ends before.
func (j *Job) Run(ctx context.Context, with *agent.Agent) (*model.Migration, error) {
	unlock, err := lock(j.Folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	j.State.Model, j.Box.Gate = with.Model, with.Gate
	session := j.Box.Session()
	task := agent.Task{
		System: systemPrompt, MaxTurns: maxTurns,
		Tools:     slices.Concat(session.Tools(), []agent.Tool{session.Compare()}, j.editTools(), j.submitTools()),
		AfterTurn: func(*agent.Conversation) error { return j.save() },
	}
	var stopped error
	for {
		// The state is saved first: all else in the folder is made from it, here as on resuming.
		if err := j.save(); err != nil {
			return nil, err
		}
		outcome, err := j.publish(stopped)
		if err != nil || stopped != nil || j.State.Phase.After(j.Until) {
			return outcome, err
		}
		if step := j.State.current(); step != nil && step.Submitted {
			stopped = j.verify(ctx, step)
		} else {
			stopped = j.converse(ctx, with, task)
		}
	}
}

func (j *Job) converse(ctx context.Context, with *agent.Agent, task agent.Task) error {
	s := j.State
	task.Reminder = "Call " + closers[s.Phase] + " when you are done."
	if messages := s.Conversation.Messages; !s.Briefed {
		s.Briefed = true
		s.Conversation.Say(j.brief())
	} else if messages[len(messages)-1].Role == agent.Assistant {
		s.Conversation.Say("Go on. " + task.Reminder)
	}
	activity := "Phase " + string(s.Phase)
	if s.Phase == model.Execute {
		activity = fmt.Sprintf("Step %d of %d", s.finished()+1, len(s.Steps))
	}
	j.Progress(activity)
	return with.Run(ctx, task, &s.Conversation)
}

// verify finishes a step that the model has handed in, or gives it back.
func (j *Job) verify(ctx context.Context, step *step) error {
	s := j.State
	switch {
	case j.Check == nil:
		step.Check = model.Check{Outcome: model.NotChecked}
	case step.Retries > 0 && !step.Edited:
		return giveUp(step)
	default:
		j.Progress(fmt.Sprintf("Checking step %d of %d", s.finished()+1, len(s.Steps)))
		if err := j.check(ctx, &step.Check); ctx.Err() != nil {
			return &agent.Stop{Reason: agent.Interrupted}
		} else if err != nil {
			return fmt.Errorf("the check could not be run: %w", err)
		}
	}
	switch {
	case step.Check.Outcome != model.CheckFailed:
		step.Finished = true
		if s.enter(model.Execute); s.current() == nil {
			s.enter(model.Done)
		}
	case step.Retries >= j.Check.Retries:
		return giveUp(step)
	default:
		s.Conversation.Say(feedback(step.Check.Output, j.Check.Retries-step.Retries))
		step.Retries, step.Submitted, step.Edited = step.Retries+1, false, false
	}
	return nil
}

// giveUp leaves the step handed in, so that a resumed run checks it again and has all its retries.
func giveUp(step *step) error {
	step.Retries = 0
	return errCheckFailed
}
