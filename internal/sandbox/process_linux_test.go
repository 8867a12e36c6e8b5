package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/testkit"
)

func scratchFor(t *testing.T, launcher *Launcher) *Scratch {
	scratch, err := launcher.Scratch()
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, scratch.Close()) })
	return scratch
}

func shell(script string, args ...string) Command {
	return Command{Program: "sh", Args: append([]string{"-c", script, "sh"}, args...)}
}

func TestChildGetsNoSecret(t *testing.T) {
	t.Setenv("INPUT_GITHUB-TOKEN", "hush")
	t.Setenv("ANTHROPIC_API_KEY", "hush")
	command := shell(`env; cat /proc/$PPID/environ >/dev/null || echo parent is closed; exit 7`)
	command.Env = []string{"GIVEN=yes"}
	out, err := scratchFor(t, &Launcher{}).Run(t.Context(), command)
	testkit.Must(t, err)
	testkit.Equal(t, out.ExitCode, 7)
	testkit.Contains(t, string(out.Stdout), "GIVEN=yes", "parent is closed")
	testkit.Equal(t, strings.Contains(string(out.Stdout), "hush"), false)
}

func TestChildNeitherReadsNorWritesTheCheckout(t *testing.T) {
	if !hasLandlock() {
		t.Skip("the kernel has no Landlock")
	}
	checkout := testkit.Files{".git/config": "token\n", "src/main.go": "source\n"}.Dir(t)
	hidden := testkit.Files{"saved": "secret\n"}.Dir(t)
	launcher := &Launcher{Checkout: checkout, CacheDir: t.TempDir(), Hidden: []string{hidden}}
	command := shell(`cat "$1/.git/config" "$3/saved" "$1/src/main.go"; touch "$1/src/new" || echo refused; touch own "$2/kept" && echo wrote`,
		checkout, launcher.Cache("tool"), hidden)
	command.Reads = []string{filepath.Join(checkout, "src")}
	out, err := scratchFor(t, launcher).Run(t.Context(), command)
	testkit.Must(t, err)
	testkit.Equal(t, string(out.Stdout), "source\nrefused\nwrote\n")
	testkit.Equal(t, testkit.Read(t, filepath.Join(checkout, ".git/config")), "token\n")
}

func TestProgramsInTheCheckoutAreNotFound(t *testing.T) {
	checkout := testkit.Files{"bin/planted": "#!/bin/sh\n"}.Dir(t)
	testkit.Must(t, os.Chmod(filepath.Join(checkout, "bin/planted"), 0o755))
	t.Chdir(checkout)
	t.Setenv("PATH", "bin:"+filepath.Join(checkout, "bin"))
	_, err := (&Launcher{}).Find("planted")
	testkit.Must(t, err)
	if _, err := (&Launcher{Checkout: checkout}).Find("planted"); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("got %v", err)
	}
}

func TestTheWholeProcessGroupEnds(t *testing.T) {
	scratch := scratchFor(t, &Launcher{})
	ctx, stop := context.WithCancel(t.Context())
	pidFile := filepath.Join(scratch.Dir, "pid")
	go func() {
		eventually(func() bool { _, err := os.Stat(pidFile); return err == nil })
		stop()
	}()
	if _, err := scratch.Run(ctx, shell(`sleep 600 & echo $! >draft; mv draft pid; wait`)); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	stat := "/proc/" + strings.TrimSpace(testkit.Read(t, pidFile)) + "/stat"
	if !eventually(func() bool {
		state, err := os.ReadFile(stat)
		return err != nil || strings.Contains(string(state), ") Z ")
	}) {
		t.Error("the grandchild lives on")
	}
}

func TestEndlessOutputStopsTheProgram(t *testing.T) {
	_, err := scratchFor(t, &Launcher{}).Run(t.Context(), shell("cat /dev/zero"))
	if err == nil || !strings.Contains(err.Error(), "more than 128 MB") {
		t.Errorf("got %v", err)
	}
}

func eventually(holds func() bool) bool {
	for range 3000 {
		if holds() {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}

func TestNodeTrustsTheCommonBundleUnlessItHasItsOwn(t *testing.T) {
	t.Setenv("SSL_CERT_FILE", "/common.pem")
	for own, want := range map[string]string{"": "/common.pem", "/node.pem": "/node.pem"} {
		t.Setenv("NODE_EXTRA_CA_CERTS", own)
		out, err := scratchFor(t, &Launcher{}).Run(t.Context(), shell(`printf %s "$NODE_EXTRA_CA_CERTS"`))
		testkit.Must(t, err)
		testkit.Equal(t, string(out.Stdout), want)
	}
}

func TestAChildThatLeftItsGroupEndsWithTheScratchFolder(t *testing.T) {
	scratch, err := (&Launcher{}).Scratch()
	testkit.Must(t, err)
	out, err := scratch.Run(t.Context(), shell(`setsid sh -c 'echo $$ >pid; exec sleep 100' >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done; cat pid`))
	testkit.Must(t, errors.Join(err, scratch.Close()))
	if !eventually(func() bool {
		state, err := os.ReadFile("/proc/" + strings.TrimSpace(string(out.Stdout)) + "/stat")
		return err != nil || strings.Contains(string(state), ") Z ")
	}) {
		t.Error("it lives on")
	}
}
