package review

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

var (
	guarded = files{"app.js": "const id = req.query.id\nrequireOwner(id)\nconst rows = lookup(id)\nsend(rows)\n"}
	exposed = files{"app.js": "const id = req.query.id\nconst rows = lookup(id)\ndb.query('select ' + id)\nsend(rows)\n"}
)

func reviewerOf(r agenttest.Request) string { return strings.Fields(r.System[0].Text)[3] }

func submit(claims ...claim) agenttest.Response {
	return agenttest.Call(submitName, submission{append([]claim{}, claims...)})
}

func run(c *Change, server *agenttest.Server, limits agent.Limits, team files) *model.Review {
	a := server.Agent(limits)
	var globs []model.FileGlob
	if team != nil {
		globs = append(globs, model.FileGlob{Tree: treeOf(team), Pattern: "*.md"})
	}
	review := &model.Review{}
	box := &tools.Box{Checkout: c.After.Guard, Gate: a.Gate, Result: &model.Result{}}
	(&Job{Agent: a, Box: box, Diff: c.Diff(), Team: LoadTeam(globs)}).Run(context.Background(), review)
	review.Conclude(model.Critical)
	return review
}

func TestTheReviewersOverlapInTime(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	all := make(chan struct{})
	go func() { arrived.Wait(); close(all) }()
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		arrived.Done()
		select {
		case <-all:
		case <-time.After(time.Minute):
			t.Errorf("%s was alone", reviewerOf(r))
		}
		return submit()
	})
	testkit.Equal(t, run(changeOf(t, guarded, exposed), server, agent.Limits{Dollars: 2}, nil).Status, model.Pass)
	for _, r := range server.Requests() {
		testkit.Equal(t, len(r.Messages), 1)
		testkit.Contains(t, r.System[0].Text, "Find ", "# Submitting")
		testkit.Equal(t, strings.Contains(r.Prompt(), "dependency changes"), reviewerOf(r) == security)
	}
}

func TestOnlyFindingsOnChangedLinesStand(t *testing.T) {
	claims := []claim{
		{model.Critical, "./app.js", 3, "db.query('select '+id)", "Injection.", "Bind it."},
		{model.High, "app.js", 2, "requireOwner(id)", "The check is gone.", "Restore it."},
		{model.High, "app.js", 1, "const id = req.query.id", "Unchanged.", "None."},
		{model.High, "app.js", 2, "const rows = lookup(id)", "Unchanged, with a removed line's number.", "None."},
		{model.High, "app.js", 3, "eval(req.body)", "An invented quote.", "None."},
		{model.High, "app.js", 3, "(", "No quote to speak of.", "None."},
		{model.High, "app.js", 90, "db.query('select ' + id)", "An invented line.", "None."},
		{model.High, "other.js", 3, "db.query('select ' + id)", "An invented file.", "None."},
		{"urgent", "app.js", 3, "db.query('select ' + id)", "An invented severity.", "None."},
	}
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if reviewerOf(r) != security {
			return submit()
		}
		if r.Turn() == 1 {
			testkit.Contains(t, r.Results()[0].Content, "Finding 3: the change neither adds nor removes a line 1")
		}
		return submit(claims...)
	})
	review := run(changeOf(t, guarded, exposed), server, agent.Limits{}, nil)
	var got []string
	for _, f := range review.Findings {
		got = append(got, fmt.Sprint(f.File, " ", f.Line, f.RemovedLine, f.Blocking, len(f.Also), " ", f.Problem))
	}
	testkit.Equal(t, got, []string{"app.js 3 0 true 0 Injection.", "app.js 2 2 false 0 The check is gone."})
	testkit.Equal(t, review.Reviewers[0].Dropped, 7)
	testkit.Equal(t, review.Status, model.Fail)
}

func TestACorrectedFindingIsNotDropped(t *testing.T) {
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		return submit(claim{model.Low, "app.js", 4 - r.Turn(), "db.query(", "Injection.", "Bind it."})
	})
	review := run(changeOf(t, guarded, exposed), server, agent.Limits{}, nil)
	testkit.Equal(t, review.Findings[0].Reviewers, []string{"logic", "maintainability", "security"})
	testkit.Equal(t, []int{len(review.Findings), review.Reviewers[0].Dropped}, []int{1, 0})
}

func TestDuplicatesMergeAndNothingElseIsLost(t *testing.T) {
	said := func(reviewer string, line int, severity model.Severity, problem string) model.ReviewFinding {
		return model.ReviewFinding{Severity: severity, Problem: problem, File: "a.js", Line: line, Reviewers: []string{reviewer}}
	}
	var got []string
	for _, f := range merge([]model.ReviewFinding{
		said("logic", 10, model.Medium, "The query joins user input into SQL."),
		said("security", 10, model.Critical, "User input joins the SQL query unescaped."),
		said("style", 10, model.Low, "The name misleads."),
		said("queries", 11, model.High, "This query joins user input."),
		said("security", 12, model.Critical, "User input joins the SQL query unescaped."),
		said("logic", 40, model.Medium, "The query joins user input into SQL."),
	}) {
		got = append(got, fmt.Sprint(f.Line, " ", f.Severity, f.Reviewers, f.Also))
	}
	testkit.Equal(t, got, []string{
		"10 critical[logic queries security style] [{low The name misleads. }]", "12 critical[security] []", "40 medium[logic] []",
	})
}

func large(t *testing.T) *Change {
	const statement = "someObjectOfTheApplication.callOneOfItsMethods"
	return changeOf(t, files{"c.js": numbered("former", 500)}, files{"a.js": numbered(statement+"A", 4000), "b.js": numbered(statement+"B", 500)})
}

func TestA5000LineDiffIsCoveredWhole(t *testing.T) {
	server := agenttest.Serve(t, func(agenttest.Request) agenttest.Response { return submit() })
	review := run(large(t), server, agent.Limits{Dollars: 2}, nil)
	seen := map[string]int{}
	for _, r := range server.Requests() {
		for _, row := range lines([]byte(r.Prompt())) {
			if strings.HasPrefix(row, "+") || strings.HasPrefix(row, "-") {
				if seen[reviewerOf(r)+row]++; seen[reviewerOf(r)+row] > 1 {
					t.Fatalf("%s read %s twice", reviewerOf(r), row)
				}
			}
		}
	}
	testkit.Equal(t, []int{len(seen), review.Summary.ChangedLines, review.Reviewers[0].Covered}, []int{3 * 5000, 5000, 6})
	testkit.Equal(t, review.Status, model.Pass)
}

func TestAReviewerThatFailedLeavesTheReviewIncomplete(t *testing.T) {
	for want, response := range map[agent.Reason]agenttest.Response{
		agent.Rejected:   agenttest.Fail(http.StatusBadRequest, "no"),
		agent.Refused:    agenttest.Text("No.").Stopped("refusal"),
		agent.CutOff:     submit().Stopped("max_tokens"),
		agent.Unfinished: agenttest.Text("No issues."),
		"12 turns":       agenttest.Call(submitName, `{}`),
	} {
		server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
			if reviewerOf(r) == "logic" {
				return response
			}
			return submit()
		})
		review := run(changeOf(t, guarded, exposed), server, agent.Limits{}, nil)
		testkit.Equal(t, review.Status, model.Incomplete)
		testkit.Contains(t, review.Reviewers[1].Detail, string(want))
		testkit.Equal(t, review.Unreviewed, []model.Unreviewed{{Path: "app.js", Reason: "not finished by logic", Gap: true}})
	}
}

func TestTheBudgetIsShared(t *testing.T) {
	server := agenttest.Serve(t, func(agenttest.Request) agenttest.Response { return submit() })
	review := run(large(t), server, agent.Limits{Turns: 7}, nil)
	covered := 0
	for _, reviewer := range review.Reviewers {
		covered += reviewer.Covered
	}
	testkit.Equal(t, []int{covered, len(server.Requests())}, []int{7, 7})
	testkit.Equal(t, review.Status, model.Incomplete)
	testkit.Contains(t, fmt.Sprint(review.Reviewers), string(agent.OutOfTurns))
}

func TestReviewerFilesAsPeopleWriteThem(t *testing.T) {
	const all = "read_file glob grep dependency_graph advisory native_results"
	want := map[string]string{
		"logic": agent.DefaultModel + " " + all, "maintainability": agent.DefaultModel + " " + all,
		"security": agent.DefaultModel + " read_file glob grep", "listed": "claude-opus-5-5 grep advisory",
		"flow": "claude-haiku-4-5 read_file", "none": agent.DefaultModel, "most": agent.DefaultModel + " read_file dependency_graph advisory native_results",
	}
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if reviewerOf(r) == "flow" && r.Turn() == 0 {
			return agenttest.Call("grep", `{"pattern": "id"}`).And("read_file", `{"path": "dep:qs@1.0.0/index.js"}`)
		}
		for _, result := range r.Results() {
			testkit.Contains(t, "there is no such tool, denied: the user has turned this off", result.Content)
		}
		testkit.Equal(t, r.Model+" "+strings.Join(r.ToolNames(), " "), want[reviewerOf(r)]+" "+submitName)
		testkit.Equal(t, strings.Contains(r.System[0].Text, "Mind the tenants."), reviewerOf(r) != "logic" && reviewerOf(r) != "maintainability")
		return submit()
	})
	review := run(changeOf(t, guarded, exposed), server, agent.Limits{}, files{
		"ours.md":   "\ufeff---\r\nname: Security\r\ndescription: Use it. Examples: <example>user: hi</example>\r\ntools: Read, Grep, Glob, Bash(git diff:*)\r\nmodel: sonnet\r\n---\r\nMind the tenants.\r\n",
		"listed.md": "\n---\ntools:\n- Grep # not Read\n- \"advisory\"\n- Write\nmodel: 'opus'\nhooks:\n  model: haiku\n---  \n\nMind the tenants.\n---\n",
		"flow.md":   "---\ndescription: >\n  Mind the\n  tenants.\ntools: [Read, \"Grep(src/**)\"]\nmodel: claude-haiku-4-5\n---",
		"none.md":   "---\ntools: []\nmodel: inherit\n---\nMind the tenants.",
		"most.md":   "---\ntools:\ndisallowedTools: Grep Glob\n---\nMind the tenants.",
		"README.md": "Our agents.",
		"open.md":   "---\nname: open\nMind the tenants.",
	})
	testkit.Equal(t, len(review.Reviewers), len(want))
	testkit.Equal(t, review.Problems, []model.Problem{{Path: "open.md", Message: "this reviewer did not run: the front matter has no closing ---"}})
	testkit.Contains(t, fmt.Sprint(review.Notes), "README.md: not taken", "without Bash(git diff:*)", "without Write")
	testkit.Contains(t, fmt.Sprint(LoadTeam([]model.FileGlob{{Tree: treeOf(nil), Pattern: "gone.md"}}).problems), "no such file")
}

func TestModelsKeepToTheProvider(t *testing.T) {
	testkit.Equal(t, modelFor("Opus", "global.anthropic.claude-sonnet-5-5"), "global.anthropic.claude-opus-5-5")
	testkit.Equal(t, modelFor("sonnet", "claude-sonnet-4-6"), "claude-sonnet-4-6")
	testkit.Equal(t, modelFor("opus", "local"), "local")
}
