package migrate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/model"
)

const maxSteps = 20

// closers names the tool that ends each phase's task.
var closers = map[model.Phase]string{model.Research: "submit_research", model.Planning: "submit_plan", model.Execute: "finish_step"}

type researchInput struct {
	Findings []string `json:"findings" jsonschema_description:"each a change that matters here, with the places that it touches"`
}

type planInput struct {
	Steps []struct {
		Title      string   `json:"title" jsonschema_description:"a commit's subject: short and imperative"`
		Details    string   `json:"details"`
		Files      []string `json:"files" jsonschema_description:"the paths that the step changes"`
		Risk       string   `json:"risk" jsonschema:"enum=low,enum=medium,enum=high"`
		Checkpoint string   `json:"checkpoint" jsonschema_description:"how a person can tell that the step worked"`
	} `json:"steps"`
}

type finishInput struct {
	Summary string `json:"summary" jsonschema_description:"the commit's body: what changed and why, and what is left to the user"`
}

func (j *Job) submitTools() []agent.Tool {
	return []agent.Tool{
		tool(j, model.Research, closers[model.Research], "End the research.", j.submitResearch),
		tool(j, model.Planning, closers[model.Planning], "End the planning with the steps in their order.", j.submitPlan),
		tool(j, model.Execute, closers[model.Execute], "End the present step, whose edits become one commit.", j.finishStep),
	}
}

func (j *Job) submitResearch(in researchInput) error {
	if strings.TrimSpace(strings.Join(in.Findings, "")) == "" {
		return errors.New("give at least one finding, if only that nothing has to change")
	}
	j.State.Research = in.Findings
	j.State.enter(model.Planning)
	return nil
}

func (j *Job) submitPlan(in planInput) error {
	if len(in.Steps) == 0 || len(in.Steps) > maxSteps {
		return fmt.Errorf("give 1 to %d steps", maxSteps)
	}
	var steps []*step
	for i, planned := range in.Steps {
		if strings.TrimSpace(planned.Title) == "" || strings.TrimSpace(planned.Checkpoint) == "" || !slices.Contains([]string{"low", "medium", "high"}, planned.Risk) {
			return fmt.Errorf("step %d needs a title, a checkpoint, and a risk of low, medium or high", i+1)
		}
		steps = append(steps, &step{PlannedStep: model.PlannedStep(planned), Check: model.Check{Outcome: model.NotChecked}})
	}
	j.State.Steps = append(j.State.Steps, steps...)
	j.State.enter(model.Execute)
	return nil
}

func (j *Job) finishStep(in finishInput) error {
	if manifests := j.manifests(); j.State.finished() == len(j.State.Steps)-1 && len(manifests) > 0 && !j.edits(manifests) {
		return fmt.Errorf("this is the last step, and the project does not yet ask for the new version: edit %s", model.Enumerate(manifests))
	}
	step := j.State.current()
	step.Summary, step.Submitted = in.Summary, true
	return nil
}

// manifests gives the files in which the model can ask for the new version. Until it has, a check tests the old one.
func (j *Job) manifests() []string {
	if j.State.Move == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.State.Move.Manifests), j.isLockfile)
}

// edits goes by the last name alone, since a version may be set by a parent POM or a workspace's root.
func (j *Job) edits(manifests []string) bool {
	for _, step := range j.State.Steps {
		for name := range step.Edits {
			if slices.ContainsFunc(manifests, func(manifest string) bool { return path.Base(manifest) == path.Base(name) }) {
				return true
			}
		}
	}
	return false
}
