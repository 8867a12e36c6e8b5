package main

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func evaluate(t *testing.T, server *agenttest.Server, args ...string) string {
	for _, pair := range server.Env() {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	var out strings.Builder
	testkit.Must(t, run(t.Context(), args, &out))
	return out.String()
}

func submit(name string, verdict model.Verdict) agenttest.Response {
	response := agenttest.Call("submit_verdicts", `{"verdicts": [{"id": "`+advisoryID+`", "package": "`+name+`", "verdict": "`+string(verdict)+`",
		"justification": "vulnerable_code_not_in_execute_path", "reason": "So.", "evidence": [{"path": "package.json", "line": 1, "quote": "name"}]}]}`)
	response.Usage = &agent.Usage{Input: 1000, Output: 100}
	return response
}

func TestScoresAScriptedModel(t *testing.T) {
	server := agenttest.Script(t,
		submit("deepfold", model.Affected), submit("deepfold", model.NotAffected),
		submit("rangelet", model.NotAffected), submit("rangelet", model.Affected),
		submit("tidymark", model.Uncertain), agenttest.Fail(404, "retired"))
	testkit.Contains(t, evaluate(t, server, "-run", "npm-*", "--", "--agent-price=10,100"),
		"accuracy: 2 of 6 (33%)", "missed affected: 1 of 3", "false alarms: 1, uncertain: 1, untriaged: 1",
		"tokens: 5000 in (0 cached), 500 out", "cost: $0.1000")
}

func TestEachCaseReachesTheModelWithItsSourceAndWithoutItsLabel(t *testing.T) {
	dir, _ := fs.Sub(builtIn, "cases")
	cases, err := loadCases(dir, "*")
	testkit.Must(t, err)
	testkit.Equal(t, len(cases), 24)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			server := agenttest.Script(t,
				agenttest.Call("grep", `{"pattern": ".", "path": "dep:`+c.advisory.Name+`@1.2.0"}`), agenttest.Text("Done."))
			evaluate(t, server, "-run", c.name, "--", "--agent-max-turns=2")
			request := server.Requests()[1]
			if c.advisory.Ecosystem != model.Maven {
				testkit.Contains(t, request.Results()[0].Content, "From the copy installed in the project.", "\n1:")
			}
			var shown strings.Builder
			shown.WriteString(request.Prompt())
			for name, data := range c.files {
				shown.WriteString(name + string(data))
			}
			for _, hint := range []string{"not-affected", "affected/", "vulnerable", "unsafe", "exploit"} {
				if strings.Contains(strings.ToLower(shown.String()), hint) {
					t.Errorf("the model can see %q", hint)
				}
			}
		})
	}
}
