package cli

import (
	"encoding/json"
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

// migrating is a user with a project that has lib 1.0.0, whose flaw is fixed in 2.1.0.
type migrating struct {
	*user
	flags []string
	out   string
}

var libProject = files{
	"package.json": `{"dependencies": {"lib": "^1.0.0"}}` + "\n",
	"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"lib": "^1.0.0"}},
		"node_modules/lib": {"version": "1.0.0", "dependencies": {"inner": "1.0.0"}}, "node_modules/inner": {"version": "1.0.0"}}}`,
	"app.js":     "require('lib').old()\n",
	"svc/go.mod": "module example.com/svc\n\ngo 1.22\n\nrequire example.com/mod v1.0.0\n",
}

func newMigrating(t *testing.T) *migrating {
	releases := slices.Concat(planReleases(model.NPM, "inner 1.0.0", "lib 2.0.0", "lib 2.2.0", "lib 3.0.0", "lib 3.1.0", "lib 4.0.0-rc.1"), []registrytest.Release{
		{Ecosystem: model.NPM, Name: "lib", Version: "1.0.0", Files: files{"index.js": "exports.old = 1\n"}},
		{Ecosystem: model.NPM, Name: "lib", Version: "2.1.0", Files: files{"index.js": "exports.fresh = 1\n", "CHANGELOG.md": "old is now fresh\n"}},
		{Ecosystem: model.Go, Name: "example.com/mod", Version: "v1.0.0"}, {Ecosystem: model.Go, Name: "example.com/mod/v2", Version: "v2.3.0"},
	})
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "lib", ID: "LIB-1", Fixed: "2.1.0", Severity: "HIGH"})
	m := &migrating{newUser(t, "PATH="+os.Getenv("PATH")), append(registrytest.New(t, releases...).Flags(), "--db", db), filepath.Join(t.TempDir(), "out")}
	libProject.Write(t, m.dir)
	return m
}

func (m *migrating) arguments(server *agenttest.Server, args ...string) []string {
	return slices.Concat([]string{"migrate", "--format", "json", "--agent-url", server.URL}, m.flags, args)
}

func (m *migrating) migrate(server *agenttest.Server, args ...string) outcome {
	m.t.Helper()
	return m.run(m.arguments(server, args...)...)
}

func (o outcome) migration() (m model.Migration) {
	o.t.Helper()
	testkit.Must(o.t, json.Unmarshal([]byte(o.stdout), &m))
	return m
}

var (
	researched = agenttest.Call("submit_research", `{"findings": ["app.js:1 calls old, which is now fresh."]}`)
	twoSteps   = agenttest.Call("submit_plan", `{"steps": [
		{"title": "Add a wrapper", "details": "Keep the call in one place.", "files": ["wrap.js"], "risk": "low", "checkpoint": "It loads."},
		{"title": "Upgrade lib", "details": "Ask @someone for <b>2</b>.", "files": ["package.json", "app.js"], "risk": "high", "checkpoint": "The tests pass."}]}`)
	libTurns = []agenttest.Response{
		agenttest.Call("compare", `{"old": "dep:lib@1.0.0", "new": "dep:lib@2.1.0"}`).
			And("compare", `{"old": "dep:lib@1.0.0/index.js", "new": "dep:lib@2.1.0/index.js"}`).
			And("read_file", `{"path": "dep:lib@2.1.0/CHANGELOG.md"}`).And("read_file", `{"path": "dep:lib@3.0.0/package.json"}`),
		researched, twoSteps,
		agenttest.Call("write_file", `{"path": "wrap.js", "content": "module.exports = require('lib')\n"}`).And("finish_step", `{"summary": "Added."}`),
		agenttest.Call("edit_file", `{"path": "package.json", "old": "^1.0.0", "new": "^2.1.0"}`),
		agenttest.Call("edit_file", `{"path": "app.js", "old": "old", "new": "fresh"}`).
			And("finish_step", `{"summary": "::error::x\n![a](http://host.example/a)"}`),
	}
)

// byTurn answers by how far a conversation has come, so that it serves resumed ones too.
func byTurn(t *testing.T, turns ...agenttest.Response) *agenttest.Server {
	return agenttest.Serve(t, func(r agenttest.Request) agenttest.Response { return turns[r.Turn()] })
}

func TestMigrateTakesTheStepOfThePlan(t *testing.T) {
	t.Parallel()
	m, server := newMigrating(t), byTurn(t, libTurns...)
	before := snapshot(t, m.dir)
	got := m.migrate(server, "--package", "lib@2").exits(exitPassed).migration()

	testkit.Equal(t, got.Goal, "Upgrade lib from 1.0.0 to 2.1.0")
	testkit.Contains(t, server.Requests()[0].Prompt(), "dep:lib@2.1.0/", "LIB-1")
	read := server.Requests()[1].Results()
	testkit.Contains(t, read[0].Content, "added CHANGELOG.md\nchanged index.js")
	testkit.Contains(t, read[1].Content, "-exports.old = 1\n+exports.fresh = 1")
	testkit.Contains(t, read[2].Content, "old is now fresh")
	testkit.Contains(t, read[3].Content, "denied")
	testkit.Equal(t, got.Commands, []string{"git am " + got.Folder + "/*.patch", "npm install --package-lock-only --ignore-scripts 'lib@^2.1.0'"})
	testkit.Equal(t, got.Steps[1].Check.Outcome, model.NotChecked)
	testkit.Contains(t, got.Folder, m.home)
	testkit.Contains(t, testkit.Read(t, filepath.Join(got.Folder, "MIGRATION_PLAN.md")),
		"## Step 2: Upgrade lib", "Ask `@someone` for `<b>2</b>`.", "**Files:** `package.json`, `app.js`", "**Risk:** high", "**Checkpoint:** The tests pass.")
	testkit.Equal(t, snapshot(t, m.dir), before)
}

func TestMigrateWorksOutATargetThatThePlanLacks(t *testing.T) {
	t.Parallel()
	m, server := newMigrating(t), byTurn(t, researched)
	for query, want := range map[string]string{
		"lib": "dep:lib@2.1.0/", "lib@3": "dep:lib@3.1.0/", "LIB@3.0.x": "dep:lib@3.0.0/", "lib@4.0.0-rc.1": "dep:lib@4.0.0-rc.1/",
		"example.com/mod@2": "dep:example.com/mod/v2@v2.3.0/",
	} {
		m.migrate(server, "--package", query, "--until", "research").exits(exitPassed)
		testkit.Contains(t, server.Requests()[len(server.Requests())-1].Prompt(), "New source: "+want)
	}
}

func TestMigrateRefusesBadUsageBeforeItWrites(t *testing.T) {
	t.Parallel()
	m, server := newMigrating(t), agenttest.Script(t)
	testkit.Must(t, os.Symlink(t.TempDir(), filepath.Join(m.dir, "link")))
	for want, args := range map[string][]string{
		"say what to migrate":       nil,
		"not a dependency":          {"--package", "other"},
		"indirect dependency":       {"--package", "inner@2"},
		"has no release 4":          {"--package", "lib@4"},
		"nothing to migrate":        {"--package", "lib@1"},
		"give the whole version":    {"--package", "lib@3", "--offline"},
		"holds to the old lockfile": {"--package", "lib@2", "--check", "npm ci && npm test"},
		"is not empty":              {"--goal", "x", "--out", "."},
		"through a link":            {"--goal", "x", "--out", "link/out"},
		"holds no agent-audit":      {"--resume", m.out},
	} {
		testkit.Contains(t, m.migrate(server, append([]string{"--out", m.out}, args...)...).exits(exitUsage).stderr, want)
	}
	testkit.Contains(t, m.run("migrate", "--goal", "x", "--offline", "--check", "true", "--private-packages", "inner").exits(exitUsage).stderr, "private package inner")
	testkit.Contains(t, m.run("migrate", "--goal", "x", "--offline", "--out", m.out).exits(exitIncomplete).stderr, "no model is configured: set ANTHROPIC_API_KEY")
	if _, err := os.Stat(m.out); err == nil {
		t.Error("the output folder was made")
	}
}

func TestMigrateStopsResumesAndForks(t *testing.T) {
	t.Parallel()
	m, server := newMigrating(t), byTurn(t, libTurns...)
	// Output folders may lie in the checkout, of which they are no part.
	got := m.migrate(server, "--package", "lib@2", "--until", "plan", "--out", "first", "--agent-model", "local").exits(exitPassed).migration()
	testkit.Equal(t, got.Next, model.Execute)
	testkit.Contains(t, m.migrate(server, "--package", "lib@2", "--out", "first").exits(exitUsage).stderr, "--resume")

	saved := snapshot(t, filepath.Join(m.dir, "first"))
	other := agenttest.Script(t, agenttest.Call("submit_plan", `{"steps": [{"title": "All at once", "risk": "low", "checkpoint": "x"}]}`), libTurns[4], libTurns[5])
	got = m.migrate(other, "--fork", "first", "--out", "second", "--goal", "use one step").exits(exitPassed).migration()
	testkit.Contains(t, other.Requests()[0].Body, "use one step", `"model":"local"`)
	testkit.Equal(t, got.Steps[0].Patch, "0001-all-at-once.patch")
	testkit.Equal(t, snapshot(t, filepath.Join(m.dir, "first")), saved)

	got = m.migrate(server, "--resume", "first", "--agent-max-turns", "1").exits(exitIncomplete).migration()
	testkit.Contains(t, got.Stopped, "the limit on turns")
	testkit.Equal(t, len(got.Commands), 1)
	testkit.Contains(t, m.migrate(server, "--resume", "first", "--format", "text").exits(exitPassed).stdout,
		"0002-upgrade-lib.patch changes 2 files; not checked", "Done: 2 of 2 steps finished, 0 with a passed check.", ": :error::x")
	testkit.Equal(t, len(server.Requests()), len(libTurns))
}

func TestMigrateAsTheAction(t *testing.T) {
	t.Parallel()
	m := newMigrating(t)
	run := func(key string, server *agenttest.Server) (*runner, outcome) {
		inputs := map[string]string{
			"mode": "migrate", "package": "lib@2", "out": m.out, "check": "env; cat $NPM_CONFIG_USERCONFIG; grep old app.js", "check-retries": "0",
			"agent-url": server.URL, keyInput: key, "npm-token": "secret-of-npm", "github-token": "secret-of-github",
		}
		for flag := range slices.Chunk(m.flags, 2) {
			inputs[flag[0][2:]] = flag[1]
		}
		inputs["go-proxy"] = strings.Replace(inputs["go-proxy"], "://", "://me:secret-of-go@", 1)
		r := newRunner(t, inputs)
		r.env = append(r.env, "PATH="+os.Getenv("PATH"), "https_proxy=http://me:secret-of-proxy@127.0.0.1:1")
		libProject.Write(t, r.dir)
		return r, r.run()
	}
	r, got := run("", agenttest.Script(t))
	testkit.Contains(t, got.exits(exitIncomplete).stdout, "::error", "no model is configured")
	testkit.Contains(t, testkit.Read(t, r.summaryFile), "no model is configured")

	r, got = run(agenttest.Key, byTurn(t, libTurns...))
	testkit.Equal(t, strings.Contains(got.exits(exitFailed).log(), "::error::x"), false)
	testkit.Equal(t, r.outputs(), map[string]string{"status": "fail", "patches": "1"})
	testkit.Contains(t, testkit.Read(t, r.summaryFile), "step 2 does not pass its check", "; passed `env;", "`![a](http://host.example/a`", "git am out/*.patch")
	// The saved output is as the check wrote it, apart from passwords in addresses, which would be masked.
	saved := testkit.Read(t, filepath.Join(m.out, "agent-audit-migration.json"))
	testkit.Contains(t, saved, "GOPROXY=http://127.0.0.1", "https_proxy=http://127.0.0.1:1", "registry=")
	testkit.Equal(t, strings.Contains(saved, "secret-of") || strings.Contains(saved, agenttest.Key), false)
}
