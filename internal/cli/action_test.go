package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// runner starts the program as a workflow's runner does: no arguments, inputs and files in the environment.
type runner struct {
	*user
	summaryFile, outputFile string
}

func newRunner(t *testing.T, inputs map[string]string) *runner {
	commands := files{"summary": "", "output": ""}.Dir(t)
	r := &runner{newUser(t), filepath.Join(commands, "summary"), filepath.Join(commands, "output")}
	r.env = []string{
		"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE=" + r.dir, "GITHUB_REPOSITORY=acme/shop",
		"GITHUB_STEP_SUMMARY=" + r.summaryFile, "GITHUB_OUTPUT=" + r.outputFile,
	}
	for name, value := range inputs {
		r.env = append(r.env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return r
}

func (r *runner) outputs() map[string]string {
	outputs := map[string]string{}
	lines := strings.Split(testkit.Read(r.t, r.outputFile), "\n")
	for i := 0; i+2 < len(lines); i += 3 {
		name, delimiter, _ := strings.Cut(lines[i], "<<")
		testkit.Equal(r.t, lines[i+2], delimiter)
		outputs[name] = lines[i+1]
	}
	return outputs
}

// log is what the runner prints: it keeps the commands that name a secret to itself.
func (o outcome) log() string {
	return regexp.MustCompile(`(?m)^::add-mask::.*\n`).ReplaceAllString(o.stdout+o.stderr, "")
}

func TestActionWritesAllThatTheRunnerReads(t *testing.T) {
	t.Parallel()
	r := newRunner(t, map[string]string{
		"db": leakyAdvisories(t), "offline": "true", "path": "svc", "exclude": "old\n  older\n", "fail-on": "", "sarif-file": "",
	})
	files{
		"svc/requirements.txt": "# pins\nleaky==1.0.0\n", "svc/old/Cargo.lock": "[", "svc/older/Cargo.lock": "[",
	}.Write(t, r.dir)
	got := r.run().exits(exitFailed)

	testkit.Equal(t, r.outputs(), map[string]string{"status": "fail", "findings": "1", "blocking": "1", "sarif-file": "agent-audit.sarif"})
	testkit.Contains(t, got.stdout, "::error file=svc/requirements.txt,line=2,title=")
	testkit.Contains(t, testkit.Read(t, r.summaryFile), "LEAK-1")
	testkit.Contains(t, testkit.Read(t, filepath.Join(r.dir, "agent-audit.sarif")), `"svc/requirements.txt"`)
}

func TestActionNeedsNoInput(t *testing.T) {
	t.Parallel()
	r := newRunner(t, nil)
	files{"README": ""}.Write(t, r.dir)
	r.run().exits(exitPassed)
	testkit.Equal(t, r.outputs()["status"], "pass")
}

func TestActionRefusesBadInputs(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{"fail-on": "severe", "offline": "maybe", "path": ".."} {
		r := newRunner(t, map[string]string{name: value})
		files{"README": ""}.Write(t, r.dir)
		testkit.Contains(t, r.run().exits(exitUsage).stdout, "::error ")
	}
}

func TestFieldCase30ActionGivesItsFilesToTheWorkspacesOwner(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("needs root, as in the container")
	}
	const owner = 1001
	temp := t.TempDir()
	r := newRunner(t, map[string]string{
		"db": leakyAdvisories(t), "offline": "true", "sarif-file": "out/deep/audit.sarif", "output": "json=" + temp + "/new/deep/audit.json",
	})
	files{"requirements.txt": "leaky==1.0.0\n"}.Write(t, r.dir)
	for _, name := range []string{temp, r.dir, filepath.Join(r.dir, "requirements.txt")} {
		testkit.Must(t, os.Chown(name, owner, owner))
	}
	r.run().exits(exitFailed)

	owners := func(dir string) (got []string) {
		testkit.Must(t, filepath.Walk(dir, func(name string, info os.FileInfo, err error) error {
			got = append(got, strings.TrimPrefix(name, dir)+" "+strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)))
			return err
		}))
		return got
	}
	testkit.Equal(t, owners(r.dir), []string{" 1001", "/out 1001", "/out/deep 1001", "/out/deep/audit.sarif 1001", "/requirements.txt 1001"})
	testkit.Equal(t, owners(temp), []string{" 1001", "/new 1001", "/new/deep 1001", "/new/deep/audit.json 1001"})
}
