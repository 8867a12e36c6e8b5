package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/testkit"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

// livesIn reports whether some process works below a folder.
func livesIn(dir string) bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, dir) {
			return true
		}
	}
	return false
}

func patchesIn(t *testing.T, dir string) files {
	patches := files{}
	names, _ := filepath.Glob(filepath.Join(dir, "*.patch"))
	for _, name := range names {
		patches[filepath.Base(name)] = testkit.Read(t, name)
	}
	return patches
}

func TestAKilledMigrationResumesToTheSamePatches(t *testing.T) {
	t.Parallel()
	m, scratch := newMigrating(t), t.TempDir()
	m.env = append(m.env, "TMPDIR="+scratch)
	before, whole := snapshot(t, m.dir), t.TempDir()
	m.migrate(byTurn(t, libTurns...), "--package", "lib@2", "--out", whole, "--check", "setsid sleep 100 & sleep 100 & sleep 0.2").exits(exitPassed)
	eventually(t, "the check's processes end", func() bool { return !livesIn(scratch) })
	left, _ := os.ReadDir(scratch)
	testkit.Equal(t, len(left), 0)

	asked, release := make(chan int, 16), make(chan struct{})
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if asked <- r.Turn(); r.Number == 5 {
			<-release
		}
		return libTurns[r.Turn()]
	})
	killWhen := func(ready func() bool, args ...string) {
		command := m.command(m.arguments(server, args...)...)
		command.Stderr = new(bytes.Buffer)
		testkit.Must(t, command.Start())
		defer func() { _, _ = command.Process.Kill(), command.Wait() }()
		eventually(t, "the run gets there", ready)
	}
	// First in the check of step 1, then with step 2 half done.
	killWhen(func() bool {
		running, _ := filepath.Glob(filepath.Join(scratch, "*/work/project/running"))
		return len(running) > 0
	}, "--package", "lib@2", "--out", m.out, "--check", "sleep 100 & touch running; sleep 100")
	eventually(t, "the killed check is cleared away", func() bool {
		left, _ := filepath.Glob(filepath.Join(scratch, "*/*"))
		return len(left) == 0 && !livesIn(scratch)
	})
	killWhen(func() bool {
		if len(asked) < 6 {
			return false
		}
		testkit.Contains(t, m.migrate(server, "--resume", m.out, "--check", "true").exits(exitIncomplete).stderr, "another run is at work")
		return true
	}, "--resume", m.out, "--check", "true")
	close(release)
	log := filepath.Join(m.out, "agent-log.jsonl")
	testkit.Contains(t, testkit.Read(t, log), `"tool":"compare"`, `"tool":"edit_file"`)

	m.migrate(server, "--resume", m.out, "--check", "true").exits(exitPassed)
	testkit.Equal(t, len(patchesIn(t, whole)), 2)
	testkit.Equal(t, patchesIn(t, m.out), patchesIn(t, whole))
	testkit.Equal(t, len(asked), len(libTurns)+1)
	testkit.Equal(t, strings.Count(testkit.Read(t, log), "\n"), strings.Count(testkit.Read(t, filepath.Join(whole, "agent-log.jsonl")), "\n"))
	testkit.Equal(t, snapshot(t, m.dir), before)
}
