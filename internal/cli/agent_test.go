package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestTheAgentsFlagsReachTheModel(t *testing.T) {
	t.Parallel()
	p := newTriaged(t, 1, nil)
	server := agenttest.Script(t, agenttest.Call("glob", `{"pattern": "*"}`).And("read_file", `{"path": "app.js"}`), submit(cleared("LEAK-1")))
	log := filepath.Join(t.TempDir(), "calls.jsonl")
	got := p.scanOffline(p.project, p.db, "--agent", "--agent-url", server.URL, "--agent-model", "local", "--agent-effort", "auto",
		"--agent-price", "0,0", "--agent-tools", "read_file, grep", "--agent-log", log).exits(exitFailed)

	request := server.Requests()[0]
	testkit.Equal(t, []string{request.Model, request.OutputConfig.Effort}, []string{"local", ""})
	testkit.Equal(t, request.ToolNames(), []string{"read_file", "grep", "submit_verdicts"})
	testkit.Equal(t, got.result().Spend.Dollars, 0)
	testkit.Contains(t, testkit.Read(t, log), `"tool":"glob","input":{"pattern":"*"},"decision":"denied"`, `{"path":"app.js"},"decision":"allowed"`)
}

func TestBadAgentFlagsAreBadUsage(t *testing.T) {
	t.Parallel()
	p := newTriaged(t, 1, nil)
	p.env = agenttest.Script(t).Env()
	for flag, value := range map[string]string{
		"--agent-max-dollars": "NaN", "--agent-max-turns": "0", "--agent-timeout": "-1s", "--agent-tools": "bash", "--agent-price": "free", "--agent-url": "nowhere",
	} {
		testkit.Contains(t, p.scanOffline(p.project, p.db, "--agent", flag, value).exits(exitUsage).stderr, flag)
	}
}

func TestWithoutAnAuditLogTheModelIsNotAsked(t *testing.T) {
	t.Parallel()
	p := newTriaged(t, 1, nil)
	got := p.scan(agenttest.Script(t), "--agent-log", filepath.Join(p.db, "LEAK-1.json", "log"))
	testkit.Contains(t, got.agentLayer(), "failed: the audit log cannot be written")
}

func TestTheKeyInputTurnsTheAgentOn(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		key      string
		requests int
		want     string
	}{
		"left out":             {noKey, 0, ""},
		"given":                {agenttest.Key, 1, "failed: 1 of 1 not triaged"},
		"withheld from a fork": {"", 0, "skipped: no model is configured: the input anthropic-api-key is empty"},
	} {
		t.Run(name, func(t *testing.T) {
			server := agenttest.Script(t, agenttest.Fail(401, "invalid key "+agenttest.Key))
			r := newRunner(t, map[string]string{
				"db": leakyAdvisories(t), "offline": "true", "output": "json=audit.json", "agent-url": server.URL, keyInput: test.key,
			})
			files{"requirements.txt": "leaky==1.0.0\n"}.Write(t, r.dir)
			got := r.run().exits(exitFailed)
			saved := testkit.Read(t, filepath.Join(r.dir, "audit.json"))
			layer := outcome{t: t, stdout: saved}.agentLayer()
			testkit.Contains(t, layer, test.want)
			testkit.Equal(t, layer == "", test.want == "")
			testkit.Equal(t, len(server.Requests()), test.requests)
			testkit.Equal(t, strings.Contains(got.log()+saved+testkit.Read(t, r.summaryFile), agenttest.Key), false)
		})
	}
}
