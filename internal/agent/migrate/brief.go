package migrate

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

//go:embed prompt.md
var systemPrompt string

const maxListing = 4 << 10

// opening states the task. The goal is the user's; all else comes from the repository or a registry.
func (j *Job) opening() string {
	var task, facts strings.Builder
	if move := j.State.Move; move != nil {
		task.WriteString("Upgrade the first package that is listed below, and with it any others there.\n")
		for i, release := range move.Releases() {
			change := move.Changes[i]
			fmt.Fprintf(&facts, "%s package %s, from %s to %s. Old source: dep:%[2]s@%[3]s/ New source: dep:%[5]s@%[4]s/\n",
				move.Ecosystem, change.Package, change.From, change.To, release.Name)
		}
		fmt.Fprintf(&facts, "Dependency files: %s\nAsked for in: %s\n", strings.Join(move.Lockfiles, ", "), strings.Join(j.manifests(), ", "))
		for _, step := range move.Planned {
			fmt.Fprintf(&facts, "The audit proposes this %s, to clear %s: %s\n", step.Method, model.Enumerate(step.Clears), step.Command)
			if edit := step.Edit; edit != nil {
				fmt.Fprintf(&facts, "In %s, line %d, %q becomes %q.\n", edit.File, edit.Line, edit.Old, edit.New)
			}
			if step.Caveat != "" {
				facts.WriteString(step.Caveat + "\n")
			}
		}
	}
	if j.State.Goal != "" {
		task.WriteString("The user's goal: " + j.State.Goal + "\n")
	}
	fmt.Fprintf(&facts, "The project's folder holds: %s\n", guard.Clip(strings.Join(j.Box.Checkout.Names(), " "), maxListing))
	return task.String() + tools.Untrusted(string(guard.Mask([]byte(facts.String()))))
}

// brief gives the model its next task.
func (j *Job) brief() string {
	switch s := j.State; s.Phase {
	case model.Research:
		return "Phase research. End it with submit_research."
	case model.Planning:
		checked := "No command will check the steps."
		if j.Check != nil {
			checked = "After each step this must pass in a fresh copy of the project: " + string(guard.Mask([]byte(j.Check.Command)))
		}
		return "Phase plan. " + checked + "\nEnd it with submit_plan."
	default:
		return fmt.Sprintf("Phase execute, step %d of %d: %q. End it with finish_step.", s.finished()+1, len(s.Steps), s.current().Title)
	}
}

func feedback(output string, retriesLeft int) string {
	return fmt.Sprintf("The check failed. The end of its output:\n%s\nMend the cause and call finish_step again, with a summary of the whole step; it can be checked %d more times. "+
		"If no edit can help, call finish_step without one and say why.", tools.Untrusted(output), retriesLeft)
}
