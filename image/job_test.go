// Package image_test runs the built image as a workflow's step. image.sh builds it and turns these tests on.
package image_test

import (
	"encoding/json/v2"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

const (
	runnerUID = 1001
	toolUID   = 900
)

// job is the folders that a runner mounts below /github.
type job struct {
	t   *testing.T
	dir string
}

func newJob(t *testing.T, checkout fs.FS) job {
	t.Helper()
	if os.Getenv("AGENT_AUDIT_IMAGE") == "" {
		t.Skip("run image/image.sh")
	}
	if os.Geteuid() != 0 {
		t.Fatal("only root can give the job's folders to the runner's account")
	}
	j := job{t, t.TempDir()}
	testkit.Files{
		"home/.keep": "", "runner_temp/.keep": "", "workflow/event.json": "{}",
		"file_commands/output": "", "file_commands/summary": "",
	}.Write(t, j.dir)
	testkit.Must(t, os.CopyFS(j.path("workspace"), checkout))
	j.giveToRunner()
	return j
}

func (j job) path(name string) string { return filepath.Join(j.dir, name) }

func (j job) read(name string) string { return testkit.Read(j.t, j.path(name)) }

// giveToRunner leaves every file as a checkout or a restored cache would.
func (j job) giveToRunner() {
	testkit.Must(j.t, filepath.WalkDir(j.dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, runnerUID, runnerUID))
	}))
}

// owners gives the accounts that own files at or below name.
func (j job) owners(name string) map[uint32]bool {
	j.t.Helper()
	found := map[uint32]bool{}
	testkit.Must(j.t, filepath.Walk(j.path(name), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			found[info.Sys().(*syscall.Stat_t).Uid] = true
		}
		return err
	}))
	return found
}

// step runs an audit.
func (j job) step(loopback string, inputs map[string]string) (result model.Result, exitCode int) {
	j.t.Helper()
	exitCode = j.run(&result, loopback, inputs)
	return result, exitCode
}

// run runs the Action and reads its JSON report. Every outside service that the inputs leave out is looked for at loopback.
func (j job) run(report any, loopback string, inputs map[string]string) (exitCode int) {
	j.t.Helper()
	all := map[string]string{"output": "json=result.json"}
	services := regexp.MustCompile(`(?m)^  ([\w-]+):\n.*https://.*$`)
	for _, match := range services.FindAllStringSubmatch(testkit.Read(j.t, testkit.Root("action.yml")), -1) {
		if strings.Contains(match[0], "default: https://") {
			all[match[1]] = loopback
		}
	}
	maps.Copy(all, inputs)
	args := []string{
		"run", j.dir, "CI=true", "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=org/shop", "GITHUB_EVENT_NAME=push",
		"GITHUB_WORKSPACE=/github/workspace", "GITHUB_EVENT_PATH=/github/workflow/event.json", "RUNNER_TEMP=/github/runner_temp",
		"GITHUB_OUTPUT=/github/file_commands/output", "GITHUB_STEP_SUMMARY=/github/file_commands/summary", "GITHUB_API_URL=" + loopback,
	}
	for name, value := range all {
		args = append(args, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	testkit.Must(j.t, os.RemoveAll(j.path("workspace/result.json")))
	command := exec.CommandContext(j.t.Context(), testkit.Root("image", "image.sh"), args...)
	log, err := command.CombinedOutput()
	if command.ProcessState == nil {
		j.t.Fatal(err)
	}
	j.t.Cleanup(func() {
		if j.t.Failed() {
			j.t.Logf("the step's log:\n%s", log)
		}
	})
	testkit.Must(j.t, json.Unmarshal([]byte(j.read("workspace/result.json")), report))
	return command.ProcessState.ExitCode()
}
