package cli

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestFieldCase24CodeScanningAcceptsAwkwardFindings(t *testing.T) {
	h := newHosted(t)
	h.editAdvisory(`["CVE-2020-0001"]`, `["X-1", "X-1"]`, "HIGH", "Medium", "It leaks", "")
	h.scheduled(files{"a b/requirements.txt": "leaky==1.0.0\n", "é#/requirements.txt": "leaky==1.0.0\n"}).run().exits(exitPassed)
	testkit.Equal(t, h.Uploads()[0].Errors, nil)
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 a%20b/requirements.txt open=true", "LEAK-1 %C3%A9%23/requirements.txt open=true"})
}

func TestFieldCase25AlertsOutliveEditsAndBrokenFiles(t *testing.T) {
	h := newHosted(t)
	h.scheduled(leakyPins).run().exits(exitFailed)
	first := h.Alerts(mainRef)
	h.editAdvisory(`["CVE-2020-0001"]`, `["CVE-2020-0001", "GHSA-aaaa-aaaa-aaaa"]`)
	h.scheduled(files{"requirements.txt": "other==1.0\nleaky==1.0.0\n"}).run().exits(exitFailed)
	testkit.Equal(t, []int{len(h.Uploads()), len(first)}, []int{2, 1})
	testkit.Equal(t, h.Alerts(mainRef), first)

	h.Writes()
	corrupt := files{"requirements.txt": "<<<<<<< HEAD\n\x00"}
	h.scheduled(corrupt).run().exits(exitIncomplete)
	h.scheduled(corrupt, with{"allow-incomplete": "true"}).run().exits(exitPassed)
	testkit.Equal(t, h.Writes(), nil)
}

func TestFieldCase26IgnoredFindingsAreNoAlerts(t *testing.T) {
	h := newHosted(t)
	h.scheduled(leakyPins).run().exits(exitFailed)
	job := h.scheduled(files{
		"requirements.txt": "leaky==1.0.0\n", "agent-audit.yml": "ignore: [{id: CVE-2020-0001, reason: Never loaded}]\n",
	}, with{"output": "json=audit.json"})
	job.run().exits(exitPassed)
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 requirements.txt open=false"})
	testkit.Equal(t, h.issueStates(), []string{"closed"})
	testkit.Contains(t, job.summary(), "LEAK-1", "Never loaded")
	testkit.Contains(t, job.file("audit.json"), "LEAK-1", "Never loaded")
}

func TestFieldCase27ThousandsOfFindingsFit(t *testing.T) {
	h := newHosted(t)
	advisories, pins := files{}, ""
	for n := range 60 {
		severity := map[bool]string{true: "CRITICAL", false: "HIGH"}[n == 59]
		advisories[fmt.Sprint(n, ".json")] = strings.NewReplacer("LEAK-1", fmt.Sprint("LEAK-", n), "CVE-2020-0001", fmt.Sprint("CVE-2020-1", n),
			"It leaks", strings.Repeat("漏れ ", 150), "HIGH", severity).Replace(testkit.Read(t, h.db+"/LEAK-1.json"))
	}
	for n := range 50 {
		pins += fmt.Sprintf("leaky==1.0.%d ; python_version == '3.%d'\n", n, n)
	}
	h.db = advisories.Dir(t)
	tree := files{"requirements.txt": pins}
	scan := h.scheduled(tree)
	scan.run().exits(exitFailed)
	h.pull(h.openPull(), tree).run().exits(exitFailed)

	testkit.Equal(t, scan.outputs(), with{"status": "fail", "findings": "3000", "blocking": "3000", "sarif-file": "agent-audit.sarif"})
	testkit.Equal(t, len(h.Alerts(mainRef)), 3000)
	testkit.Equal(t, len(scan.summary()) < 1<<20, true)
	for _, text := range []string{scan.summary(), h.Issues(bot)[0].Body, h.Comments(bot)[0].Body} {
		testkit.Contains(t, text, "3,000", "LEAK-59", "Left out to fit")
		testkit.Equal(t, utf8.ValidString(text) && strings.Count(text, "<details") == strings.Count(text, "</details>"), true)
	}
}

func TestFieldCase28ForksAndDependabotGetAFullSummary(t *testing.T) {
	h := newHosted(t)
	h.Set(githubtest.Settings{ReadOnly: true})
	for _, fork := range []bool{true, false} {
		event := h.proposal(h.openPull(), leakyPins)
		event.Fork, event.Dependabot = fork, !fork
		job := h.job(event, leakyPins, with{keyInput: ""})
		lacks(t, job.run().exits(exitFailed).stdout, "::warning")
		testkit.Contains(t, job.summary(), "LEAK-1", "read-only token")
		testkit.Equal(t, strings.Count(job.summary(), "no model is configured"), 1)
	}
}

func answering(status int, header, value, message string) githubtest.Settings {
	return githubtest.Settings{Intercept: func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set(header, value)
		w.Header().Set("X-RateLimit-Reset", "99999999999")
		http.Error(w, fmt.Sprintf(`{"message": %q}`, message), status)
		return true
	}}
}

func TestFieldCase28RefusalsLeaveTheExitCodeAlone(t *testing.T) {
	t.Parallel()
	for want, settings := range map[string]githubtest.Settings{
		"issues: write":                 {ReadOnly: true},
		"Code Security must be enabled": {NoCodeScanning: true},
		"Issues are disabled":           {NoIssues: true},
		"rate limit is used up":         answering(403, "X-RateLimit-Remaining", "0", "API rate limit exceeded"),
		"limit is used up":              answering(429, "Retry-After", "3600", "Slow down"),
		"answered 404":                  answering(404, "Server", "old", "Not Found"),
		"answered 502":                  answering(502, "Server", "proxy", "Bad Gateway"),
	} {
		t.Run(want, func(t *testing.T) {
			h := newHosted(t)
			h.Set(settings)
			job := h.scheduled(leakyPins, with{"fail-on": "critical"})
			testkit.Contains(t, job.run().exits(exitPassed).stdout, "::warning title=agent-audit")
			testkit.Contains(t, job.summary(), "LEAK-1", want)
		})
	}
}

func TestAShortRateLimitIsWaitedOut(t *testing.T) {
	h := newHosted(t)
	var posts atomic.Int32
	h.Set(githubtest.Settings{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && posts.Add(1) == 1 && answering(403, "Retry-After", "0", "secondary rate limit").Intercept(w, r)
	}})
	h.scheduled(leakyPins).run().exits(exitFailed)
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 requirements.txt open=true"})
}

func TestFieldCase32EachConfigurationKeepsItsOwnPosts(t *testing.T) {
	h := newHosted(t)
	number := h.openPull()
	for range 120 {
		h.AddComment(number, "contributor", "A remark")
	}
	other := with{"matrix": `{"os": "other"}`}
	h.pull(number, leakyPins).run().exits(exitFailed)
	h.scheduled(leakyPins).run().exits(exitFailed)
	h.pull(number, leakyPins, other).run().exits(exitFailed)
	h.scheduled(leakyPins, other).run().exits(exitFailed)
	for range 120 {
		h.AddIssue(githubtest.Issue{Author: bot, Body: "Another workflow quotes:\n" + h.Issues(bot)[0].Body, State: "closed"})
	}
	comments, issues := h.Comments(bot), h.Issues(bot)

	h.pull(number, cleanPins).run().exits(exitPassed)
	h.scheduled(cleanPins).run().exits(exitPassed)
	testkit.Contains(t, h.Comments(bot)[0].Body, "✅")
	testkit.Equal(t, h.Comments(bot)[1:], comments[1:2])
	testkit.Equal(t, h.issueStates()[:2], []string{"closed", "open"})
	testkit.Equal(t, h.Issues(bot)[1:], issues[1:])
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 requirements.txt open=false", "LEAK-1 requirements.txt open=true"})
}

func TestFieldCase32APostOfAnotherAuthorIsLeftAlone(t *testing.T) {
	h := newHosted(t)
	number := h.openPull()
	h.twice(h.pull(number, leakyPins, with{"github-token": githubtest.UserToken}), exitFailed)
	h.twice(h.scheduled(leakyPins, with{"github-token": githubtest.UserToken}), exitFailed)
	h.AddComment(number, "other-app[bot]", h.Comments(githubtest.User)[0].Body)
	h.pull(number, cleanPins, with{"upload-sarif": "false"}).run().exits(exitPassed)
	h.scheduled(cleanPins, with{"upload-sarif": "false"}).run().exits(exitPassed)
	testkit.Equal(t, h.Writes(), nil)
}

func TestFieldCase32ParallelJobsLeaveOnePost(t *testing.T) {
	h := newHosted(t)
	number, noUpload := h.openPull(), with{"upload-sarif": "false"}
	for _, jobs := range [][]hostedJob{
		{h.scheduled(leakyPins, noUpload), h.scheduled(leakyPins, noUpload)},
		{h.pull(number, leakyPins, noUpload), h.pull(number, leakyPins, noUpload)},
	} {
		// Neither may post until both have seen that there is no post.
		meeting := make(chan struct{})
		h.Set(githubtest.Settings{Intercept: func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost {
				select {
				case meeting <- struct{}{}:
				case <-meeting:
				case <-t.Context().Done():
				}
			}
			return false
		}})
		var running sync.WaitGroup
		for _, job := range jobs {
			running.Go(func() { testkit.Equal(t, job.run().exit, exitFailed) })
		}
		running.Wait()
	}
	testkit.Equal(t, h.issueStates(), []string{"open", "closed"})
	testkit.Equal(t, h.Issues(bot)[1].Body, "Duplicate of #2")
	testkit.Equal(t, len(h.Comments(bot)), 1)
}

func TestHowAFlawIsReachedStaysInCodeScanning(t *testing.T) {
	t.Parallel()
	const account = "Any visitor can send the text"
	tree := files{"requirements.txt": "leaky==1.0.0\n", "app.py": "import leaky\nleaky.spill(visitorText)\n"}
	for name, test := range map[string]struct {
		private, shown bool
		inputs         with
	}{"public": {}, "private": {true, true, nil}, "asked for": {false, true, with{"publish-reach": "true"}}} {
		t.Run(name, func(t *testing.T) {
			h := newHosted(t)
			for _, event := range []githubtest.Event{{Name: "push"}, h.proposal(h.openPull(), tree)} {
				verdict := claim("LEAK-1", "affected", account+" and "+githubtest.Token, `{"path": "app.py", "line": 2, "quote": "leaky.spill(visitorText)"}`)
				event.Private = test.private
				job := h.job(event, tree, test.inputs, with{keyInput: agenttest.Key, "agent-url": agenttest.Script(t, submit(verdict)).URL, "output": "json=audit.json"})
				got := job.run().exits(exitFailed)
				post, sarif := h.Issues(bot)[0].Body, h.Uploads()[len(h.Uploads())-1].SARIF
				if event.PullRequest != 0 {
					post = h.Comments(bot)[0].Body
				}
				testkit.Contains(t, sarif, account)
				testkit.Contains(t, got.stdout, "::add-mask::"+githubtest.Token, "::add-mask::"+agenttest.Key)
				lacks(t, sarif+job.file("agent-audit.sarif"), githubtest.Token)
				for _, text := range []string{got.log(), job.summary(), post, job.file("audit.json")} {
					lacks(t, text, githubtest.Token, agenttest.Key)
					testkit.Equal(t, []bool{strings.Contains(text, "visitor can"), strings.Contains(text, "visitorText")}, []bool{test.shown, test.shown})
				}
			}
		})
	}
}
