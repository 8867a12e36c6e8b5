package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

// spies gives a PATH with git and with stand-ins for other tools, which report their calls and then do action.
// They report to a loopback server, since a child may write only to its scratch folder.
func spies(t *testing.T, action string, programs ...string) (path string, calls func() string) {
	listener, bin := registrytest.New(t), t.TempDir()
	for _, program := range programs {
		script := fmt.Sprintf("#!/bin/sh\n'%s' -s --noproxy '*' -o /dev/null \"%s/%s/$1/$2\"\n%s\n", testkit.Tool(t, "curl"), listener.URL, program, action)
		testkit.Must(t, os.WriteFile(filepath.Join(bin, program), []byte(script), 0o755))
	}
	return withGit(t) + ":" + bin, func() string { return strings.Join(listener.Requests(), " ") }
}

func TestAChangeWithNoDependencyInputCostsNothing(t *testing.T) {
	path, calls := spies(t, "exit 1", "npm", "pip-audit", "govulncheck", "cargo-audit", "uv", "cargo", "go")
	t.Parallel()
	c := newClone(t, united(fourProjects, files{
		"bare/package.json": `{"dependencies": {"calm": "^1"}}`, "loose/requirements.txt": "calm>=1\n",
		"java/pom.xml": pom("app", mavenNeeds(mavenDependency("leaky", "<version>1.0.0</version>"))),
	}))
	llm := agenttest.Serve(t, func(agenttest.Request) agenttest.Response { return agenttest.Fail(http.StatusBadRequest, "no") })
	u, s := newUser(t, append(llm.Env(), path)...), newServices(t, leakyAdvisories(t))
	scan := func(args ...string) outcome {
		return u.scanOnline(c.dir, s, slices.Concat(s.osv.ToolFlags(t), []string{"--base", "main", "--agent"}, args)...)
	}
	files{"README": "words", "js/app.js": "require('leaky')"}.Write(t, c.dir)

	s.osv.SetFaults(osvtest.Faults{Down: http.StatusGone})
	testkit.Equal(t, scan("--native", "require", "--format", "text").exits(exitPassed).stdout, "✓ Passed: this change touches no dependency.\n")
	s.osv.SetFaults(osvtest.Faults{})
	testkit.Equal(t, scan().exits(exitPassed).result().Base.Untouched, true)
	testkit.Equal(t, calls(), "")
	testkit.Equal(t, s.registry.Requests(), nil)
	testkit.Equal(t, len(llm.Requests()), 0)

	// The same witnesses see each of these once a dependency is touched.
	files{"new/package-lock.json": npmLock("leaky"), "new/app.js": "require('leaky')"}.Write(t, c.dir)
	scan().exits(exitFailed)
	testkit.Contains(t, calls(), "/npm/", "/pip-audit/", "/uv/")
	testkit.Contains(t, fmt.Sprint(s.registry.Requests()), "leaky-1.0.0.pom", "/leaky")
	testkit.Equal(t, len(llm.Requests()) > 0, true)
}

func TestATouchedDependencyNeedsTheAdvisories(t *testing.T) {
	t.Parallel()
	c, s := newClone(t, leakyPins), newServices(t, leakyAdvisories(t))
	s.osv.SetFaults(osvtest.Faults{Down: http.StatusGone})
	files{"requirements.txt": "leaky==1.1.0\n"}.Write(t, c.dir)
	got := newUser(t, withGit(t)).scanOnline(c.dir, s, "--base", "main").exits(exitIncomplete)
	testkit.Equal(t, got.compared(), []string{"leaky 1.0.0>1.1.0"})
}

func TestUnchangedManifestsShareOneResolution(t *testing.T) {
	path, calls := spies(t, fmt.Sprintf("PATH='%s' exec '%s' \"$@\"", os.Getenv("PATH"), testkit.Tool(t, "uv")), "uv")
	t.Parallel()
	c, s := newClone(t, files{"api/requirements.txt": "middle>=1\n"}), newServices(t, leakyAdvisories(t))
	s.registry = newFreshRegistry(t).Server
	files{"web/package-lock.json": npmLock("calm")}.Write(t, c.dir)
	got := newUser(t, path).scanOnline(c.dir, s, "--base", "main", "--native", "off").exits(exitPassed)
	testkit.Equal(t, got.compared(), []string{"existing LEAK-1 api/requirements.txt@1.0.0", "calm >1.0.0"})
	testkit.Equal(t, strings.Count(calls(), "compile"), 1)
}

func TestWhatOnlyAToolReportsOfAnUnchangedVersionIsNotNew(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, nativeRecords[0])
	c := newClone(t, files{"js/package-lock.json": npmLock("leaky")})
	files{"js/package-lock.json": lockOf("leaky", `"version": "1.0.0"}, "node_modules/calm": {"version": "1.0.0"`)["package-lock.json"]}.Write(t, c.dir)
	got := u.scan(c.dir, "--base", "main", "--db", osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "other", ID: "OTHER-1"})).exits(exitPassed)
	testkit.Equal(t, got.compared(), []string{"existing GHSA-aaaa-aaaa-aaaa js/package-lock.json@1.0.0", "calm >1.0.0"})
	testkit.Equal(t, got.result().Findings[0].Sources, []string{"npm-audit"})
}

func TestAChangeThatCouldHideACallIsNotExcused(t *testing.T) {
	t.Parallel()
	u, c := newToolUser(t, nativeRecords[6:]...), newClone(t, files{"README": ""})
	goProgram("go", "Safe", nil).Write(t, c.dir)
	testkit.Equal(t, u.scan(c.dir, "--base", "main").exits(exitPassed).result().Findings[0].Usage.Level, model.NotCalled)
	files{"go/_tools/run.go": "package main\n\nfunc main() {}\n"}.Write(t, c.dir)
	testkit.Contains(t, u.scan(c.dir, "--base", "main").exits(exitFailed).result().Findings[0].Usage.Reason, "the change edits go/_tools/run.go")
}

func TestACommittedFolderCannotHideACallByItsName(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, nativeRecords[6:]...)
	for name, source := range map[string]string{
		"go/venv/run.go":         "package venv\n\nimport _ \"unsafe\"\n",
		"go/node_modules/run.go": "package main\n\nfunc main() {}\n",
	} {
		c := newClone(t, files{"README": ""})
		c.commit(united(goProgram("go", "Safe", nil), files{name: source}))
		testkit.Contains(t, u.scan(c.dir, "--base", "HEAD~1").exits(exitFailed).result().Findings[0].Usage.Reason, "the change edits "+name)
	}
}
