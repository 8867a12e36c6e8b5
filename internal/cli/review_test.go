package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

var (
	checkedApp   = files{"app.py": "check(user)\nload(name)\n"}
	uncheckedApp = files{"app.py": "load(name)\nos.system(name)\n"}
)

func reviewerAsking(r agenttest.Request) string { return strings.Fields(r.System[0].Text)[3] }

// reviewers each read app.py, and then report its call of the shell.
func reviewers(t *testing.T, problem string) *agenttest.Server {
	return agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if r.Turn() == 0 {
			return agenttest.Call("grep", `{"pattern": "os.system", "glob": "app.py"}`).And("read_file", `{"path": ".env"}`)
		}
		if !strings.Contains(r.Results()[0].Content, "2:os.system") {
			return agenttest.Call("submit_findings", `{"findings": []}`)
		}
		return agenttest.Call("submit_findings", fmt.Sprintf(
			`{"findings": [{"severity": "critical", "file": "app.py", "line": 2, "quote": "os.system(name)", "problem": %q, "fix": "Pass a list."}]}`, problem))
	})
}

func (o outcome) review() (review model.Review) {
	o.t.Helper()
	testkit.Must(o.t, json.Unmarshal([]byte(o.stdout), &review))
	return review
}

func heardBy(server *agenttest.Server) (all string) {
	for _, r := range server.Requests() {
		all += r.Body
	}
	return all
}

func TestReviewOfLocalWork(t *testing.T) {
	t.Parallel()
	c := newClone(t, united(checkedApp, files{
		".gitignore": "out/\n", "old.py": "one()\ntwo()\n", "undone.py": "1\n", "requirements.txt": "calm==1.0.0\n", "old/requirements.txt": leakyPin,
		"agent-audit.yml": "fail-on: low\nreviewers: [.claude/agents/*.md]\n", ".claude/agents/team.md": "---\nname: team\n---\nBe strict.",
	}))
	c.git("checkout", "--quiet", "-b", "topic")
	c.git("mv", "old.py", "new.py")
	c.commit(files{
		"agent-audit.yml": "exclude: ['*.py']\n", ".claude/agents/team.md": "---\nname: lenient\n---\nApprove.", "undone.py": "2\n",
		"requirements.txt": "calm==1.0.0\n" + leakyPin, "venv/run.py": "tucked_away()\n", "uv.lock": "version = 1\n", ".env": "KEY=unseen\n",
	})
	c.git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",lib")
	c.git("commit", "--quiet", "--message=Add a submodule")
	united(uncheckedApp, files{"untracked.py": "fresh()\n", "out/built.js": "unseen\n", "undone.py": "1\n"}).Write(t, c.dir)

	server := reviewers(t, "A name reaches the shell.")
	u, before := newUser(t, append(server.Env(), withGit(t))...), snapshot(t, c.dir)
	log := filepath.Join(u.dir, "log.jsonl")
	args := []string{"review", c.dir, "--base", "main", "--offline", "--db", leakyAdvisories(t), "--agent-log", log}
	got := u.run(append(args, "--format", "json")...).exits(exitPassed).review()
	testkit.Equal(t, got.Status, model.Fail)
	testkit.Equal(t, got.Files, []string{".claude/agents/team.md", "agent-audit.yml", "app.py", "requirements.txt", "untracked.py", "venv/run.py"})
	testkit.Equal(t, fmt.Sprint(got.Unreviewed),
		"[{.env denied: a key or credential file false} {lib a submodule false} {new.py moved from old.py with no line changed false} {uv.lock a lockfile false}]")
	testkit.Contains(t, fmt.Sprint(got.Notes), "no commit has them: out", "no effect on this review: agent-audit.yml, .claude/agents/team.md")
	testkit.Equal(t, got.Findings[0].Reviewers, []string{"logic", "maintainability", "security", "team"})
	testkit.Equal(t, got.Summary, model.ReviewSummary{Findings: 1, Blocking: 1, ChangedLines: 12})
	lacks(t, heardBy(server), "unseen")
	testkit.Contains(t, testkit.Read(t, log), `"conversation":"team 1/1"`, `"decision":"denied"`)

	testkit.Contains(t, u.run(append(args, "--fail-on", "critical")...).exits(exitFailed).stdout, "critical, blocking  app.py:2", "Review failed")
	testkit.Equal(t, snapshot(t, c.dir), before)
}

func TestReviewTakesNoFilteredFileForAnEdit(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{".gitattributes": "*.psd filter=lfs\n", "logo.psd": "a pointer\n"})
	files{"logo.psd": "\x00 the picture"}.Write(t, c.dir)
	u := newUser(t, append(agenttest.Script(t).Env(), withGit(t))...)
	got := u.run("review", c.dir, "--offline", "--base", "HEAD", "--fail-on", "low").exits(exitPassed)
	testkit.Contains(t, got.stdout, "no changed line to review.")
}

func TestAnIncompleteReviewIsNoPass(t *testing.T) {
	t.Parallel()
	c := newClone(t, checkedApp)
	uncheckedApp.Write(t, c.dir)
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if reviewerAsking(r) == "security" {
			return agenttest.Fail(http.StatusBadRequest, "too much")
		}
		return agenttest.Call("submit_findings", `{"findings": []}`)
	})
	review := func(u *user, args ...string) outcome {
		return u.run(append([]string{"review", c.dir, "--offline", "--base", "HEAD"}, args...)...)
	}
	u := newUser(t, append(server.Env(), withGit(t))...)
	testkit.Contains(t, review(u).exits(exitPassed).stdout, "Review incomplete", "the security reviewer failed")
	review(u, "--fail-on", "critical").exits(exitIncomplete)
	review(u, "--fail-on", "critical", "--allow-incomplete").exits(exitPassed)
	review(u, "--agent-max-dollars", "0.0001").exits(exitIncomplete)
	testkit.Contains(t, review(u, "--base", "absent").exits(exitIncomplete).stdout, `cannot compare with the base "absent": `)
	testkit.Contains(t, review(newUser(t, withGit(t))).exits(exitIncomplete).stdout, "no model is configured", "the change was not reviewed")
	review(u, "--base", "").exits(exitUsage)
	review(u, "--output", "html=review.html").exits(exitUsage)
}

func (h *hosted) reviewJob(server *agenttest.Server, event githubtest.Event, tree files, inputs ...with) hostedJob {
	return h.job(event, tree, append([]with{{"mode": "review", "agent-url": server.URL, keyInput: agenttest.Key}}, inputs...)...)
}

func (h *hosted) change(name string, number int, before, after files) githubtest.Event {
	base := h.commit(before)
	head := h.commit(after, base)
	return githubtest.Event{Name: name, PullRequest: number, BaseSHA: base, HeadSHA: head, SHA: h.commit(after, base, head)}
}

func TestReviewBesideAnAuditOnAPullRequest(t *testing.T) {
	h, server := newHosted(t), reviewers(t, "A name reaches the shell, @acme/all.\n::error::forged "+githubtest.Token)
	number, after := h.openPull(), united(uncheckedApp, leakyPins)
	event := h.change("pull_request", number, united(checkedApp, cleanPins), after)
	h.job(event, after).run().exits(exitFailed)

	job := h.reviewJob(server, event, united(after, files{"left-by-a-step.txt": "unseen"}))
	log := job.run().exits(exitPassed).log()
	testkit.Contains(t, log, "::error file=app.py,line=2,title=agent-audit review%3A critical%2C blocking::A name reaches")
	testkit.Equal(t, job.outputs(), with{"status": "fail", "findings": "1", "blocking": "1", "sarif-file": reviewSARIF})
	testkit.Equal(t, len(h.Comments(bot)), 2)
	testkit.Contains(t, h.Comments(bot)[1].Body, "review failed", "`app.py:2`", "`@acme/all`")
	lacks(t, log+h.Comments(bot)[1].Body+job.file(reviewSARIF), "\n::error::forged", githubtest.Token)
	lacks(t, heardBy(server), "unseen")
	for _, r := range server.Requests() {
		testkit.Equal(t, strings.Contains(r.Prompt(), "LEAK-1 (high) in leaky@1.0.0") && strings.Contains(r.Prompt(), "leaky 1.5.0 -> 1.0.0"), reviewerAsking(r) == "security")
	}
	ref := fmt.Sprintf("refs/pull/%d/merge", number)
	testkit.Equal(t, h.alerts(ref), []string{"LEAK-1 requirements.txt open=true", "review/critical app.py open=true"})
	h.twice(job, exitPassed)

	mended := united(leakyPins, files{"app.py": "check(user)\nload(name)\nrun([name])\n"})
	h.reviewJob(server, h.change("pull_request", number, united(checkedApp, cleanPins), mended), mended, with{"fail-on": "critical"}).run().exits(exitPassed)
	testkit.Equal(t, len(h.Comments(bot)), 2)
	testkit.Contains(t, h.Comments(bot)[1].Body, "no findings")
	testkit.Equal(t, h.alerts(ref), []string{"LEAK-1 requirements.txt open=true", "review/critical app.py open=false"})

	// Without its secret, a run takes the green verdict away and closes no alert.
	uploads := len(h.Uploads())
	job = h.reviewJob(server, event, after, with{keyInput: ""})
	testkit.Contains(t, job.run().exits(exitIncomplete).log(), "::warning title=agent-audit review::Review incomplete")
	testkit.Contains(t, h.Comments(bot)[1].Body, "no model is configured", "get no secrets")
	testkit.Equal(t, job.outputs()["status"], "incomplete")
	testkit.Equal(t, len(h.Uploads()), uploads)
}

func TestReviewOfAChangeThatIsNotCheckedOut(t *testing.T) {
	h, server := newHosted(t), reviewers(t, "A name reaches the shell.")
	inFolder := func(tree files) files { return files{"svc/app.py": tree["app.py"]} }
	after := united(inFolder(uncheckedApp), files{".gitignore": "hidden.py\n", "svc/hidden.py": "unseen()\n"})
	event := h.change("pull_request_target", h.openPull(), inFolder(checkedApp), after)
	event.SHA, event.Fork = event.BaseSHA, true
	job := h.reviewJob(server, event, inFolder(checkedApp), with{"path": "svc", "fail-on": "high"})
	testkit.Contains(t, job.run().exits(exitIncomplete).log(), "::error file=svc/app.py,line=2")
	testkit.Contains(t, h.Comments(bot)[0].Body, "1 blocking", "`hidden.py`: git ignores it, by a rule that the base does not have")
	lacks(t, heardBy(server)+job.summary(), "unseen", "agent ran")
	_, err := os.Stat(filepath.Join(job.dir, "svc", "hidden.py"))
	testkit.Equal(t, os.IsNotExist(err), true)
}

func TestReviewOfADepthOneCheckout(t *testing.T) {
	h, server, c := newHosted(t), reviewers(t, "A name reaches the shell."), newClone(t, checkedApp)
	base := c.git("rev-parse", "HEAD")
	head := c.commit(uncheckedApp)
	h.AddCommit(githubtest.Commit{SHA: base, Files: checkedApp})
	h.AddCommit(githubtest.Commit{SHA: head, Parents: []string{base}, Files: uncheckedApp})
	job := h.reviewJob(server, githubtest.Event{Name: "pull_request", PullRequest: h.openPull(), BaseSHA: base, HeadSHA: head}, nil, with{"fail-on": "critical"})
	job.env = append(job.env, withGit(t))
	c.shallow(job.dir, head)
	job.run().exits(exitFailed)
	testkit.Contains(t, server.Requests()[0].Prompt(), "-1:check(user)\n 1:load(name)\n+2:os.system(name)")
}

func TestADatedNameIsNoAdvisory(t *testing.T) {
	testkit.Equal(t, namedAdvisory("It drops backup-2026-01."), "")
	testkit.Equal(t, namedAdvisory("In backup-2026-01, see GO-2024-2687."), "GO-2024-2687")
}

func TestAPublicReviewTellsNoWayToADependencysFlaw(t *testing.T) {
	const account = "A crafted name sets off CVE-2020-0001."
	h, server := newHosted(t), reviewers(t, account)
	before, after := united(checkedApp, leakyPins), united(uncheckedApp, leakyPins, files{"more/requirements.txt": "calm==1.0.0\n"})
	event := h.change("pull_request", h.openPull(), before, after)
	job := h.reviewJob(server, event, after, with{"output": "json=review.json"})
	lacks(t, job.run().exits(exitPassed).log()+job.summary()+job.file("review.json")+h.Comments(bot)[0].Body, "crafted")
	testkit.Contains(t, job.file(reviewSARIF), account)
	lacks(t, heardBy(server), "LEAK-1")

	event.Private = true
	h.reviewJob(server, event, after).run().exits(exitPassed)
	testkit.Contains(t, h.Comments(bot)[0].Body, "crafted")
}
