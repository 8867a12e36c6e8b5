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

// The runner only warns of an unknown input, and actionlint does not know this Action's.
func TestExamplesUseDeclaredInputs(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Description string }
	}
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.Read(t, testkit.Root("action.yml"))), &action))
	for _, name := range workflows(t, "examples") {
		var workflow struct {
			Jobs map[string]struct {
				Steps []struct {
					Uses string
					With map[string]string
				}
			}
		}
		testkit.Must(t, yaml.Unmarshal([]byte(testkit.Read(t, name)), &workflow))
		used := false
		for _, job := range workflow.Jobs {
			for _, step := range job.Steps {
				if !strings.HasPrefix(step.Uses, "org/agent-audit@") {
					continue
				}
				used = true
				for input := range step.With {
					if _, declared := action.Inputs[input]; !declared {
						t.Errorf("%s: action.yml has no input %s", filepath.Base(name), input)
					}
				}
			}
		}
		testkit.Equal(t, used, true)
	}
}
