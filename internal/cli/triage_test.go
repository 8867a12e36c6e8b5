package cli

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// triaged is a project whose one package, leaky, has the flaws LEAK-1 to LEAK-n in its function spill.
type triaged struct {
	*user
	project, db string
}

func newTriaged(t *testing.T, flaws int, extra files) *triaged {
	project := files{
		"package.json": `{"dependencies": {"leaky": "1.0.0"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"leaky": "1.0.0"}},
			"node_modules/leaky": {"version": "1.0.0"}}}`,
		"app.js":    "const leaky = require('leaky')\nleaky.hold('fixed text')\nmodule.exports = leaky\n",
		"other.js":  "console.log('hello')\n",
		"README.md": "A project.\n",
	}
	maps.Copy(project, extra)
	p := &triaged{user: newUser(t), project: project.Dir(t), db: t.TempDir()}
	for n := 1; n <= flaws; n++ {
		p.advise(n, "Calling `spill` leaks memory.")
	}
	return p
}

func (p *triaged) advise(n int, details string) {
	p.write(p.db, fmt.Sprintf("LEAK-%d.json", n), fmt.Sprintf(`{"id": "LEAK-%d", "modified": "2026-01-01T00:00:00Z", "summary": "It leaks", "details": %q,
		"database_specific": {"severity": "HIGH"}, "affected": [{"package": {"ecosystem": "npm", "name": "leaky"},
		"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.5.0"}]}]}]}`, n, details))
}

func (p *triaged) write(dir, name, text string) {
	testkit.Must(p.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

// scan runs with the agent, and checks that the findings and the exit code are those of a run without.
func (p *triaged) scan(server *agenttest.Server, args ...string) outcome {
	p.t.Helper()
	p.env = server.Env()
	before := len(server.Requests())
	plain := p.scanOffline(p.project, p.db)
	testkit.Equal(p.t, len(server.Requests()), before)
	got := p.scanOffline(p.project, p.db, append(args, "--agent")...).exits(plain.exit)
	testkit.Equal(p.t, slices.Sorted(slices.Values(got.findings())), slices.Sorted(slices.Values(plain.findings())))
	return got
}

func (o outcome) verdicts() (lines []string) {
	for _, f := range o.result().Findings {
		lines = append(lines, f.ID+" "+string(f.Triage.Verdict))
	}
	return lines
}

func (o outcome) agentLayer() string {
	for _, layer := range o.result().Layers {
		if layer.Name == "agent" {
			return string(layer.Outcome) + ": " + layer.Detail
		}
	}
	return ""
}

const trueQuote = `{"path": "app.js", "line": 2, "quote": "leaky.hold('fixed text')"}`

func claim(id, verdict, reason string, evidence ...string) string {
	return fmt.Sprintf(`{"id": %q, "package": "leaky", "verdict": %q, "justification": "vulnerable_code_not_in_execute_path", "reason": %q, "evidence": [%s]}`,
		id, verdict, reason, strings.Join(evidence, ","))
}

func submit(claims ...string) agenttest.Response {
	return agenttest.Call("submit_verdicts", `{"verdicts": [`+strings.Join(claims, ",")+`]}`)
}

func cleared(id string) string { return claim(id, "not-affected", "Only hold is called.", trueQuote) }

func TestAKeyAloneTurnsNothingOn(t *testing.T) {
	p := newTriaged(t, 1, nil)
	p.env = agenttest.Script(t).Env()
	got := p.scanOffline(p.project, p.db).exits(1)
	testkit.Equal(t, got.verdicts(), []string{"LEAK-1 untriaged"})
	testkit.Equal(t, got.agentLayer(), "")
}

func TestVerdictsOrderAndExplain(t *testing.T) {
	p := newTriaged(t, 2, files{
		"node_modules/leaky/package.json": `{"name": "leaky", "version": "1.0.0"}`,
		"node_modules/leaky/index.js":     "exports.hold = text => spill(text)\n",
	})
	inDependency := `{"path": "dep:leaky@1.0.0/index.js", "line": 1, "quote": "spill(text)"}`
	server := agenttest.Script(t, submit(cleared("LEAK-1"), claim("LEAK-2", "affected", "hold calls spill.", inDependency, trueQuote)))
	vex := filepath.Join(t.TempDir(), "vex.json")
	got := p.scan(server, "--output", "openvex="+vex).exits(1)
	testkit.Equal(t, got.verdicts(), []string{"LEAK-2 affected", "LEAK-1 not-affected"})
	testkit.Equal(t, got.result().Findings[0].Triage, model.Triage{
		Verdict: model.Affected, Reason: "hold calls spill.", Model: agent.DefaultModel, Evidence: []model.Evidence{
			{Path: "index.js", Line: 1, Quote: "spill(text)", Dependency: "leaky@1.0.0"}, {Path: "app.js", Line: 2, Quote: "leaky.hold('fixed text')"},
		},
	})
	testkit.Contains(t, server.Requests()[0].Prompt(), "Calling `spill` leaks memory.", "2:leaky.hold('fixed text')")
	document, err := os.ReadFile(vex)
	testkit.Must(t, err)
	testkit.Contains(t, string(document), `"status": "not_affected"`, `"justification": "vulnerable_code_not_in_execute_path"`)
}

func TestInventedIDsReachNoReport(t *testing.T) {
	p := newTriaged(t, 2, files{"note.js": "// see CVE-2099-0003\n"})
	invented := submit(cleared("CVE-2099-0001"),
		claim("LEAK-1", "not-affected", "Unlike cve-2099-0002 and GHSA-zzzz-yyyy-xxxx, LEAK-1 is idle.", trueQuote),
		claim("LEAK-2", "affected", "It says so.", `{"path": "note.js", "line": 1, "quote": "// see CVE-2099-0003"}`))
	server := agenttest.Script(t, invented, invented)
	got := p.scan(server)
	testkit.Equal(t, got.verdicts(), []string{"LEAK-2 uncertain", "LEAK-1 not-affected"})
	testkit.Contains(t, server.Requests()[1].Results()[0].Content, "not among the findings")
	testkit.Contains(t, got.stdout, "LEAK-1 is idle")
	if strings.Contains(got.stdout, "2099-") || strings.Contains(got.stdout, "zzzz") {
		t.Errorf("an invented id is in the report:\n%s", got.stdout)
	}
}

func TestAFaultyVerdictGoesBackOnce(t *testing.T) {
	for fault, faulty := range map[string]string{
		"does not stand at line 2": claim("LEAK-1", "affected", "It spills.", `{"path": "app.js", "line": 2, "quote": "leaky.spill(input)"}`),
		"does not stand at line 1": claim("LEAK-1", "affected", "It spills.", strings.Replace(trueQuote, "2", "1", 1)),
		"needs a true quote":       claim("LEAK-1", "not-affected", "Trust me."),
		"five justifications":      strings.Replace(cleared("LEAK-1"), "vulnerable_code_not_in_execute_path", "feels_fine", 1),
	} {
		server := agenttest.Script(t, submit(faulty, strings.Replace(faulty, "LEAK-1", "LEAK-2", 1)), submit(faulty, cleared("LEAK-2")))
		testkit.Equal(t, newTriaged(t, 2, nil).scan(server).verdicts(), []string{"LEAK-1 uncertain", "LEAK-2 not-affected"})
		testkit.Contains(t, server.Requests()[1].Results()[0].Content, fault)
	}
}

func TestNoDeniedFileReachesTheModel(t *testing.T) {
	const secret = "require('leaky').spill('hush-hush')\n"
	p := newTriaged(t, 1, files{
		".gitignore": "local.js\n", "local.js": secret, ".env": secret, ".git/config": secret, "id_rsa": secret, ".npmrc": secret,
		".git/info/exclude": "mine.js\n", "mine.js": secret, "personal.js": secret,
	})
	testkit.Must(t, os.MkdirAll(filepath.Join(p.home, ".config", "git"), 0o755))
	p.write(p.home, ".config/git/ignore", "personal.js\n")
	outside := filepath.Join(files{"outside.js": secret}.Dir(t), "outside.js")
	climbing, err := filepath.Rel(p.project, outside)
	testkit.Must(t, err)
	testkit.Must(t, os.Symlink(outside, filepath.Join(p.project, "out.js")))
	testkit.Must(t, os.Symlink(".env", filepath.Join(p.project, "in.js")))

	denied := []string{"local.js", "mine.js", "personal.js", ".env", ".git/config", "id_rsa", ".npmrc", "out.js", "in.js", outside, climbing}
	var reads agenttest.Response
	for _, name := range denied {
		reads = reads.And("read_file", fmt.Sprintf(`{"path": %q}`, name))
	}
	fromSecret := submit(claim("LEAK-1", "affected", "It spills.", `{"path": "local.js", "line": 1, "quote": "spill"}`))
	server := agenttest.Script(t, reads.And("grep", `{"pattern": "leaky"}`).And("glob", `{"pattern": "**"}`), fromSecret, fromSecret)
	testkit.Equal(t, p.scan(server).verdicts(), []string{"LEAK-1 uncertain"})
	for i, result := range server.Requests()[1].Results() {
		if i < len(denied) {
			testkit.Contains(t, result.Content, "denied")
		} else {
			testkit.Contains(t, result.Content, "app.js")
		}
	}
	for _, request := range server.Requests() {
		if strings.Contains(request.Body, "hush-hush") || strings.Contains(request.Prompt(), "local.js") {
			t.Fatalf("a denied file is in a request: %s", request.Body)
		}
	}
}

func TestWhatTheModelDoesNotFinishIsUntriaged(t *testing.T) {
	dear := agenttest.Call("glob", `{"pattern": "*"}`)
	dear.Usage = &agent.Usage{Input: 990_000, Output: 50}
	for why, script := range map[agent.Reason][]agenttest.Response{
		agent.Refused:      {agenttest.Text("No.").Stopped("refusal")},
		agent.OutOfDollars: {dear},
		agent.Unfinished:   {agenttest.Text("Looks fine."), agenttest.Text("I said it looks fine.")},
	} {
		server := agenttest.Script(t, script...)
		got := newTriaged(t, 1, nil).scan(server)
		testkit.Equal(t, got.verdicts(), []string{"LEAK-1 untriaged"})
		testkit.Contains(t, got.agentLayer(), "failed: 1 of 1 not triaged: "+string(why))
		testkit.Equal(t, len(server.Requests()), len(script))
	}
}

func TestVerdictsAreCachedUntilTheirGroundsChange(t *testing.T) {
	p := newTriaged(t, 1, files{"settings.yml": "spilling: off\n"})
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if r.Turn() == 0 {
			return agenttest.Call("read_file", `{"path": "settings.yml"}`)
		}
		return submit(cleared("LEAK-1"))
	})
	asks := func(want bool, after string, args ...string) {
		t.Helper()
		before := len(server.Requests())
		verdict := p.scan(server, args...).result().Findings[0].Triage
		if asked := len(server.Requests()) > before; asked != want || verdict.Cached == want || verdict.Verdict != model.NotAffected {
			t.Errorf("after %s: asked %t, got %+v", after, asked, verdict)
		}
	}
	asks(true, "nothing")
	asks(false, "no change")
	p.write(p.project, "other.js", "console.log('goodbye')\n")
	p.write(p.project, "README.md", "It does not spill.\n")
	asks(false, "unrelated edits")
	for _, edit := range [][3]string{
		{"an edit of what was read", "settings.yml", "spilling: on\n"},
		{"a new import", "new.js", "require('leaky')[process.argv[2]]()\n"},
		{"a call in a file that imports nothing", "other.js", "globalThis.lib.spill(input)\n"},
		{"a new user of a wrapper", "route.js", "require('./app').hold(input)\n"},
	} {
		p.write(p.project, edit[1], edit[2])
		asks(true, edit[0])
	}
	p.advise(1, "Calling `spill` leaks memory, and so does every other function.")
	asks(true, "a new advisory text")
	asks(true, "a change of model", "--agent-model", "claude-opus-5-5")
}

func TestLockfilesShareAConversationOnlyWithinAFolder(t *testing.T) {
	const yarn = "# yarn lockfile v1\n\nleaky@1.0.0:\n  version \"1.0.0\"\n"
	p := newTriaged(t, 1, files{"yarn.lock": yarn, "web/yarn.lock": yarn, "examples/yarn.lock": yarn})
	got := p.scan(agenttest.Script(t, submit(cleared("LEAK-1")), submit(cleared("LEAK-1"))))
	testkit.Equal(t, got.verdicts(), []string{"LEAK-1 not-affected", "LEAK-1 not-affected", "LEAK-1 not-affected", "LEAK-1 untriaged"})
}

func TestFieldCase32AModelRetiresAndCodeMovesOn(t *testing.T) {
	p := newTriaged(t, 3, nil)
	text := filepath.Join(t.TempDir(), "report.txt")
	got := p.scan(agenttest.Script(t, submit(cleared("LEAK-1")), agenttest.Fail(http.StatusNotFound, "no such model")), "--output", "text="+text)
	testkit.Equal(t, got.verdicts(), []string{"LEAK-2 untriaged", "LEAK-3 untriaged", "LEAK-1 not-affected"})
	testkit.Contains(t, got.agentLayer(), "failed: 2 of 3 not triaged: "+string(agent.NoSuchModel))
	if spend := got.result().Spend; spend.Dollars <= 0 || spend.OutputTokens != 50 {
		t.Errorf("spend is %+v", spend)
	}
	report, err := os.ReadFile(text)
	testkit.Must(t, err)
	testkit.Contains(t, string(report), "1 not affected, 2 not triaged", "about $0.0")

	gone := agenttest.Fail(http.StatusNotFound, "no such model")
	testkit.Equal(t, p.scan(agenttest.Script(t, gone)).verdicts(), got.verdicts())
	p.write(p.project, "upload.js", "require('leaky').spill(request.body)\n")
	testkit.Equal(t, p.scan(agenttest.Script(t, gone)).verdicts(), []string{"LEAK-1 untriaged", "LEAK-2 untriaged", "LEAK-3 untriaged"})
}
