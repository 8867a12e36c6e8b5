package cli

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

func waitFor(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for range 6000 {
		if holds() {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("waited in vain for %s", what)
}

func started(t *testing.T, command *exec.Cmd) *exec.Cmd {
	testkit.Must(t, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	return command
}

func drafts(dir string) (found []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if sandbox.IsDraft(filepath.Base(path)) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func loopback(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func pipeAt(t *testing.T, parts ...string) string {
	path := filepath.Join(parts...)
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(t, os.RemoveAll(path))
	testkit.Must(t, syscall.Mkfifo(path, 0o644))
	return path
}

func TestTheDraftOfAKilledDownloadGoesAndThatOfALiveOneStays(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newServices(t, leakyAdvisories(t))
	stalling := loopback(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(make([]byte, 1<<20))
		<-r.Context().Done()
	})
	slow := started(t, u.command("db", "update", "--osv-export-url", stalling, "--kev-url", "off", "--epss-url", "off"))
	waitFor(t, "a draft with content", func() bool {
		info, err := os.Stat(strings.Join(drafts(u.home), ""))
		return err == nil && info.Size() > 0
	})
	u.updateDB(s).exits(exitPassed)
	testkit.Equal(t, len(drafts(u.home)), 1)

	testkit.Must(t, slow.Process.Kill())
	_ = slow.Wait()
	u.updateDB(s).exits(exitPassed)
	testkit.Equal(t, drafts(u.home), nil)
}

func TestNoToolOutlivesAKill(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			bin := files{"npm": "#!/bin/sh\n[ \"$1\" = --version ] && exit\n$(command -v setsid) sleep 100 &\necho $! >draft; mv draft pid; wait\n"}.Dir(t)
			testkit.Must(t, os.Chmod(filepath.Join(bin, "npm"), 0o755))
			temp := t.TempDir()
			u := newUser(t, "PATH="+bin+":/usr/bin:/bin", "TMPDIR="+temp)
			lockOf("leaky", `"version": "1.0.0"`).Write(t, u.dir)
			scan := started(t, u.command(append([]string{"scan"}, newServices(t, leakyAdvisories(t)).flags()...)...))
			var found []string
			waitFor(t, "the tool", func() bool { found, _ = filepath.Glob(temp + "/*/work/pid"); return found != nil })
			child := strings.TrimSpace(testkit.Read(t, found[0]))

			testkit.Must(t, scan.Process.Signal(signal))
			if scan.Wait() == nil {
				t.Error("the scan passed")
			}
			waitFor(t, "the end of the tool's child", func() bool {
				state, err := os.ReadFile("/proc/" + child + "/stat")
				return err != nil || strings.Contains(string(state), ") Z ")
			})
			waitFor(t, "the scratch folder to go", func() bool { _, err := os.Stat(filepath.Dir(found[0])); return err != nil })
		})
	}
}

func TestASignalEndsAWriteThatNobodyReads(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	defer reader.Close()
	defer writer.Close()
	var pins strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&pins, "p%d==1.0\n", i)
	}
	scan := newUser(t).command("scan", files{"requirements.txt": pins.String()}.Dir(t), "--offline", "--db", leakyAdvisories(t), "--format", "json")
	scan.Stdout = writer
	started(t, scan)
	_, err = reader.Read(make([]byte, 1))
	testkit.Must(t, err)
	testkit.Must(t, scan.Process.Signal(syscall.SIGTERM))
	_ = scan.Wait()
	testkit.Equal(t, scan.ProcessState.ExitCode(), exitIncomplete)
}

func TestNamedPipesOutsideTheCheckoutAreNotWaitedOn(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	s, project := newServices(t, db), files{"requirements.txt": leakyPin}.Dir(t)
	pipe := pipeAt(t, u.dir, "pipe.json")
	testkit.Contains(t, u.scanOffline(project, db, "--org-policy", pipe).exits(exitUsage).stderr, "not a regular file")
	testkit.Contains(t, u.run("report", pipe).exits(exitIncomplete).stdout, "regular")

	u.updateDB(s).exits(exitPassed)
	u.scanOnline(project, s).exits(exitFailed)
	testkit.Must(t, filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "all.zip" {
			pipeAt(t, path)
		}
		return err
	}))
	pipeAt(t, u.home, ".npmrc")
	pipeAt(t, u.home, ".m2", "settings.xml")
	u.scanOnline(project, s).exits(exitFailed)
	testkit.Contains(t, u.run("scan", project, "--offline", "--format", "json").exits(exitIncomplete).problems(), "at an unknown time")
}

func TestAFullDiskKeepsTheOldReport(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	files{"plain": "old", "target": "old"}.Write(t, u.dir)
	testkit.Must(t, os.Symlink("target", filepath.Join(u.dir, "link")))
	args := []string{"scan", sample, "--offline", "--db", sampleAdvisories, "--output", "html=plain", "--output", "html=link"}
	scan := u.command(args...)
	scan.Path, scan.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1; exec "$@"`, "sh"}, scan.Args...)
	output, _ := scan.CombinedOutput()
	testkit.Equal(t, scan.ProcessState.ExitCode(), exitIncomplete)
	testkit.Contains(t, string(output), "cannot write plain", "cannot write link", "lodash")
	for _, name := range []string{"plain", "target"} {
		testkit.Equal(t, testkit.Read(t, filepath.Join(u.dir, name)), "old")
	}
	testkit.Equal(t, append(drafts(u.dir), drafts(u.home)...), nil)

	u.run(args...).exits(exitFailed)
	testkit.Contains(t, testkit.Read(t, filepath.Join(u.dir, "target")), "lodash")
}

func TestAnActionWhoseLogIsFullStillGivesItsOutputs(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	r := newRunner(t, map[string]string{"db": leakyAdvisories(t), "offline": "true"})
	files{"requirements.txt": leakyPin}.Write(t, r.dir)
	step := r.command()
	step.Stdout = full
	_ = step.Run()
	testkit.Equal(t, step.ProcessState.ExitCode(), exitIncomplete)
	testkit.Equal(t, r.outputs()["status"], "fail")
}

func TestOddFolderNamesAreAuditedAndStayText(t *testing.T) {
	t.Parallel()
	u, db, c := newUser(t, withGit(t)), leakyAdvisories(t), newClone(t, files{"README": ""})
	if err := os.Mkdir(filepath.Join(c.dir, "bad\xff"), 0o755); err != nil {
		t.Skip(err)
	}
	names := []string{"bad\xff", "a\n::error::x", "\x1b[31m", "-rf", "##[error]", strings.Repeat("n", 255)}
	for _, name := range names {
		files{name + "/requirements.txt": "-r pins\n", name + "/pins": leakyPin}.Write(t, c.dir)
	}
	testkit.Equal(t, u.scanOffline(c.dir, db, "--base", "HEAD").exits(exitFailed).result().Summary.Blocking, len(names))
	for _, format := range report.Formats() {
		text := u.scanOffline(c.dir, db, "--format", format).exits(exitFailed).stdout
		if !utf8.ValidString(text) || strings.Contains(text, "\x1b") || strings.Contains(text, "\n::error") {
			t.Errorf("%s holds a name as it is", format)
		}
	}
	c.commit(nil)
	testkit.Equal(t, u.scanOffline(c.dir, db, "--base", "HEAD").exits(exitPassed).result().Base.Untouched, true)
}

func TestAChangeCannotHideAProjectBelowTheDepthLimit(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{"README": ""})
	files{strings.Repeat("a/", sandbox.MaxFolderDepth+1) + "requirements.txt": leakyPin}.Write(t, c.dir)
	got := newUser(t, withGit(t)).scanOffline(c.dir, leakyAdvisories(t), "--base", "HEAD").exits(exitIncomplete)
	testkit.Contains(t, got.problems(), "nested deeper")
}

func TestNonsenseFromOSVIsNeverAPass(t *testing.T) {
	t.Parallel()
	s, project := newServices(t, leakyAdvisories(t)), files{"requirements.txt": leakyPin}.Dir(t)
	for _, answer := range []string{"", "{}", "<html>Sign in</html>", "PK\x05\x06" + strings.Repeat("\x00", 18)} {
		u, url := newUser(t), loopback(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		u.scanOnline(project, s, "--osv-url", url).exits(exitIncomplete)
		u.updateDB(s).exits(exitPassed)
		u.run("db", "update", "--osv-export-url", url, "--kev-url", url, "--epss-url", url).exits(exitIncomplete)
		u.run("scan", project, "--offline").exits(exitFailed)
	}
}
