package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/testkit"
)

// The tests start this binary again as the program, so that each run has its own environment.
const asProgram = "AGENT_AUDIT_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Run(UntilSignal(), os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type files = testkit.Files

var (
	sample           = testkit.Root("testdata", "sample")
	sampleAdvisories = testkit.Root("testdata", "advisories")
)

// user is someone with an empty home and no tool installed, unless env says otherwise.
// A request of theirs for anything but a loopback address fails the test.
type user struct {
	t    *testing.T
	home string
	dir  string
	env  []string
}

func newUser(t *testing.T, env ...string) *user {
	return &user{t: t, home: t.TempDir(), dir: t.TempDir(), env: env}
}

type outcome struct {
	t              *testing.T
	exit           int
	stdout, stderr string
}

func (u *user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	testkit.Must(u.t, err)
	command := exec.Command(self, args...)
	command.Dir = u.dir
	command.Env = append([]string{asProgram + "=1", "HOME=" + u.home, "GORACE=atexit_sleep_ms=0"}, tripwire(u.t, u.t.Errorf)...)
	command.Env = append(command.Env, u.env...)
	return command
}

func (u *user) run(args ...string) outcome {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	command := u.command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		u.t.Fatal(err)
	}
	return outcome{u.t, command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// scanOffline audits dir against a folder of advisories and gives JSON.
func (u *user) scanOffline(dir, db string, args ...string) outcome {
	u.t.Helper()
	return u.run(append([]string{"scan", dir, "--db", db, "--offline", "--format", "json"}, args...)...)
}

func (o outcome) exits(want int) outcome {
	o.t.Helper()
	if o.exit != want {
		o.t.Fatalf("exit code %d, want %d\n%s\n%.3000s", o.exit, want, o.stderr, o.stdout)
	}
	return o
}

func (o outcome) result() *model.Result {
	o.t.Helper()
	result, err := report.ReadJSON([]byte(o.stdout))
	if err != nil {
		o.t.Fatalf("%v\n%s", err, o.stderr)
	}
	return result
}

// findings gives a line for each finding, such as "go.mod:3 a@v1 ID prod blocking".
func (o outcome) findings() []string {
	o.t.Helper()
	var lines []string
	for _, f := range o.result().Findings {
		line := fmt.Sprintf("%s:%d %s@%s %s %s", f.Path(), f.Line, f.Package, f.Version, f.ID, f.Scope)
		if f.Blocking {
			line += " blocking"
		}
		lines = append(lines, line)
	}
	return lines
}

// leakyAdvisories gives a folder in which each ecosystem's "leaky" has a high flaw, LEAK-1, fixed in 1.5.0.
func leakyAdvisories(t *testing.T) string {
	var affected []string
	for _, name := range [][2]string{
		{"npm", "leaky"}, {"PyPI", "leaky"}, {"crates.io", "leaky"}, {"Go", "example.com/leaky"}, {"Maven", "org.example:leaky"},
	} {
		affected = append(affected, fmt.Sprintf(`{"package": {"ecosystem": %q, "name": %q},
			"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.5.0"}]}]}`, name[0], name[1]))
	}
	return files{"LEAK-1.json": `{"id": "LEAK-1", "aliases": ["CVE-2020-0001"], "modified": "2026-01-01T00:00:00Z", "summary": "It leaks",
		"database_specific": {"severity": "HIGH"}, "affected": [` + strings.Join(affected, ",") + `]}`}.Dir(t)
}
