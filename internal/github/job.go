// Package github is the Action's side of a workflow: inputs, outputs, the event and the API.
package github

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"
)

// Job is the workflow step that the program runs as.
type Job struct {
	action *githubactions.Action
}

// InWorkflow reports whether a runner started the program.
func InWorkflow() bool {
	return os.Getenv("GITHUB_ACTIONS") == "true"
}

// NewJob gives the running step. Workflow commands go to log.
func NewJob(log io.Writer) *Job {
	return &Job{githubactions.New(githubactions.WithWriter(forgiving{log}))}
}

// forgiving drops what it cannot write, where the library would panic before the reports and outputs are written.
type forgiving struct{ log io.Writer }

func (f forgiving) Write(p []byte) (int, error) {
	_, _ = f.log.Write(p)
	return len(p), nil
}

// Input gives an input's value, or "" when it is not set.
func (j *Job) Input(name string) string {
	return j.action.GetInput(name)
}

// Workspace is the folder that holds the checkout.
func (j *Job) Workspace() string {
	return j.action.Getenv("GITHUB_WORKSPACE")
}

// Repository is owner/name.
func (j *Job) Repository() string {
	return j.action.Getenv("GITHUB_REPOSITORY")
}

// Name is the workflow's file and the job's id, such as "audit.yml/scan". It is the same on every branch.
func (j *Job) Name() string {
	file, _, _ := strings.Cut(j.action.Getenv("GITHUB_WORKFLOW_REF"), "@")
	_, file = path.Split(file)
	return path.Join(cmp.Or(file, j.action.Getenv("GITHUB_WORKFLOW")), j.action.Getenv("GITHUB_JOB"))
}

// Mask has the runner hide a secret in the log and the summary.
func (j *Job) Mask(secret string) {
	j.action.AddMask(secret)
}

// Annotate shows a message in the run's overview and, given a file, beside that line.
func (j *Job) Annotate(level, title, message, file string, line int) {
	fields := githubactions.CommandProperties{"title": title}
	if file != "" {
		fields["file"], fields["line"] = file, strconv.Itoa(max(line, 1))
	}
	j.action.IssueCommand(&githubactions.Command{Name: level, Message: message, Properties: fields})
}

// Output is one of the step's outputs.
type Output struct{ Name, Value string }

// Finish writes the job summary and the outputs, as far as the runner offers files for them.
func (j *Job) Finish(summary string, outputs []Output) error {
	return errors.Join(
		j.writeTo("GITHUB_STEP_SUMMARY", func() { j.action.AddStepSummary(summary) }),
		j.writeTo("GITHUB_OUTPUT", func() {
			for _, output := range outputs {
				j.action.SetOutput(output.Name, output.Value)
			}
		}),
	)
}

// writeTo runs write, which is library code that panics when the runner's file cannot be written.
func (j *Job) writeTo(variable string, write func()) (err error) {
	if j.action.Getenv(variable) == "" {
		return nil
	}
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%s: %v", variable, failure)
		}
	}()
	write()
	return nil
}
