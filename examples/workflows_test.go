package examples

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/testkit"
)

func workflows(t *testing.T, folder string) []string {
	names, err := filepath.Glob(testkit.Root(folder, "workflows", "*.yml"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no workflow in %s: %v", folder, err)
	}
	return names
}

func TestWorkflowsPassTheLinters(t *testing.T) {
	all := append(workflows(t, "examples"), workflows(t, ".github")...)
	for program, flags := range map[string][]string{"actionlint": nil, "zizmor": {"--offline", "--strict-collection"}} {
		t.Run(program, func(t *testing.T) {
			if out, err := exec.Command(testkit.Tool(t, program), append(flags, all...)...).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// actionInputs gives the inputs of each step of a workflow that uses this Action.
func actionInputs(t *testing.T, name string) (steps []map[string]string) {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Uses string
				With map[string]string
			}
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.Read(t, name)), &workflow))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if strings.HasPrefix(step.Uses, "org/agent-audit@") {
				steps = append(steps, step.With)
			}
		}
	}
	if len(steps) == 0 {
		t.Fatalf("%s does not use the Action", name)
	}
	return steps
}

func TestTheGateAndTheScheduleShareAConfiguration(t *testing.T) {
	gate := actionInputs(t, testkit.Root("examples", "workflows", "pull-request.yml"))[0]
	schedule := actionInputs(t, testkit.Root("examples", "workflows", "scheduled.yml"))[0]
	if gate["configuration"] == "" || gate["configuration"] != schedule["configuration"] || gate["path"] != schedule["path"] {
		t.Errorf("code scanning cannot compare %v with %v", gate, schedule)
	}
}

// The runner only warns of an unknown input, and actionlint does not know this Action's.
func TestExamplesUseDeclaredInputs(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Description string }
	}
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.Read(t, testkit.Root("action.yml"))), &action))
	for _, name := range workflows(t, "examples") {
		for _, inputs := range actionInputs(t, name) {
			for input := range inputs {
				if _, declared := action.Inputs[input]; !declared {
					t.Errorf("%s: action.yml has no input %s", filepath.Base(name), input)
				}
			}
		}
	}
}
