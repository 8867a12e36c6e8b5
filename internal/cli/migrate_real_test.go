package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// mime 2 renamed lookup to getType, and gives null where version 1 gave a default.
var mimeProject = files{
	".gitignore": "node_modules\n", ".gitattributes": "types.js text eol=crlf\n",
	"web/package.json": `{"private": true, "scripts": {"test": "node test.js"}, "dependencies": {"mime": "1.6.0"}}` + "\n",
	"web/types.js":     "const mime = require('mime')\r\nexports.of = name => mime.lookup(name)\r\n",
	"web/test.js": `const assert = require('assert'), types = require('./types')
assert.strictEqual(types.of('a.html'), 'text/html')
assert.strictEqual(types.of('a.unheard-of'), 'application/octet-stream')
console.log('passed with', require('mime/package.json').version)
`,
}

func TestMigrationOfARealProject(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "npm")
	// This user has the machine's own npm settings and network. Advisories and the model stay local.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "ANTHROPIC_") })
	m := &migrating{newUser(t, env...), []string{"--db", leakyAdvisories(t), "--cache-dir", t.TempDir()}, t.TempDir()}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		m.env = append(m.env, name+"="+os.Getenv(name))
	}
	mimeProject.Write(t, m.dir)
	shell := func(lines ...string) string {
		command := exec.Command("sh", "-ec", strings.Join(lines, "\n"))
		command.Dir = filepath.Join(m.dir, "web")
		command.Env = append(os.Environ(), "npm_config_audit=false", "npm_config_update_notifier=false", "GIT_CONFIG_GLOBAL="+os.DevNull)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	shell("npm install", "node test.js", "git init -q ..", "git config user.name test", "git config user.email test@example.com", "git add ..", "git commit -qm Start")
	before := snapshot(t, m.dir)

	server := agenttest.Script(t,
		agenttest.Call("grep", `{"pattern": "getType", "path": "dep:mime@2.6.0/Mime.js"}`).And("compare", `{"old": "dep:mime@1.6.0", "new": "dep:mime@2.6.0"}`),
		researched,
		agenttest.Call("submit_plan", `{"steps": [{"title": "Upgrade mime", "risk": "low", "checkpoint": "The tests pass."}]}`),
		agenttest.Call("edit_file", `{"path": "package.json", "old": "1.6.0", "new": "2.6.0"}`).And("finish_step", `{"summary": "Asked for 2."}`),
		agenttest.Call("edit_file", `{"path": "types.js", "old": "lookup(name)", "new": "getType(name) || 'application/octet-stream'"}`).
			And("finish_step", `{"summary": "lookup is now getType."}`),
	)
	got := m.migrate(server, "web", "--package", "mime@2", "--out", m.out, "--check", "npm install --no-audit && npm test").exits(exitPassed).migration()

	testkit.Contains(t, server.Requests()[1].Body, "Mime.prototype.getType", "removed mime.js", "changed CHANGELOG.md")
	testkit.Contains(t, server.Requests()[4].Body, "mime.lookup is not a function")
	testkit.Equal(t, got.Steps[0].Check, model.Check{Outcome: model.CheckPassed, Command: "npm install --no-audit && npm test", Failures: 1})
	testkit.Equal(t, snapshot(t, m.dir), before)
	testkit.Contains(t, shell(append(got.Commands, "npm ci", "node test.js")...), "passed with 2.6.0")
}
