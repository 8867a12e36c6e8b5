package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// hosted is a repository on a loopback GitHub, with a workflow that runs the Action.
type hosted struct {
	*githubtest.Server
	t  *testing.T
	db string
}

type with = map[string]string

const (
	mainRef = "refs/heads/main"
	bot     = githubtest.Bot
)

var (
	leakyPins = files{"requirements.txt": "leaky==1.0.0\n"}
	cleanPins = files{"requirements.txt": "leaky==1.5.0\n"}
)

func newHosted(t *testing.T) *hosted {
	t.Parallel()
	return &hosted{githubtest.New(t), t, leakyAdvisories(t)}
}

func (h *hosted) commit(tree files, parents ...string) string {
	sha := fmt.Sprintf("%040s", shortHash(tree, parents))
	h.AddCommit(githubtest.Commit{SHA: sha, Parents: parents, Files: tree})
	return sha
}

// hostedJob is a job with its checkout, ready to run.
type hostedJob struct {
	*runner
	event githubtest.Event
}

func (h *hosted) job(event githubtest.Event, tree files, inputs ...with) hostedJob {
	all := with{"db": h.db, "offline": "true", "create-issue": "true", "matrix": "null"}
	for _, more := range inputs {
		maps.Copy(all, more)
	}
	r := newRunner(h.t, all)
	r.env = append(h.Env(h.t, event), r.env...)
	tree.Write(h.t, r.dir)
	return hostedJob{r, event}
}

func (h *hosted) scheduled(tree files, inputs ...with) hostedJob {
	return h.job(githubtest.Event{Name: "schedule", SHA: h.commit(tree)}, tree, inputs...)
}

func (h *hosted) openPull() int {
	return h.AddIssue(githubtest.Issue{Author: "contributor", PullRequest: true})
}

// proposal is the event of a pull request that takes the pins from clean to tree.
func (h *hosted) proposal(number int, tree files) githubtest.Event {
	base := h.commit(cleanPins)
	head := h.commit(tree, base)
	return githubtest.Event{Name: "pull_request", PullRequest: number, BaseSHA: base, HeadSHA: head, SHA: h.commit(tree, base, head)}
}

func (h *hosted) pull(number int, tree files, inputs ...with) hostedJob {
	return h.job(h.proposal(number, tree), tree, inputs...)
}

func (j hostedJob) summary() string { return testkit.Read(j.t, j.summaryFile) }

func (j hostedJob) file(name string) string { return testkit.Read(j.t, filepath.Join(j.dir, name)) }

// at leaves as much of git's folder as tells which commit is checked out.
func (j hostedJob) at(sha string) hostedJob {
	files{".git/HEAD": sha + "\n"}.Write(j.t, j.dir)
	return j
}

func (h *hosted) alerts(ref string) (states []string) {
	for _, alert := range h.Alerts(ref) {
		states = append(states, fmt.Sprint(alert.Rule, " ", alert.Path, " open=", alert.Open))
	}
	return states
}

func (h *hosted) issueStates() (states []string) {
	for _, issue := range h.Issues(bot) {
		states = append(states, issue.State)
	}
	return states
}

// twice runs a job, and then again to see that nothing is written.
func (h *hosted) twice(job hostedJob, exit int) {
	h.t.Helper()
	job.run().exits(exit)
	h.Writes()
	job.run().exits(exit)
	testkit.Equal(h.t, h.Writes(), nil)
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q stands in:\n%.3000s", part, text)
		}
	}
}

func TestAWholeLifeOnGitHub(t *testing.T) {
	h := newHosted(t)
	h.scheduled(cleanPins).run().exits(exitPassed)
	testkit.Equal(t, h.issueStates(), nil)

	h.twice(h.scheduled(leakyPins), exitFailed)
	testkit.Equal(t, h.issueStates(), []string{"open"})
	testkit.Contains(t, h.Issues(bot)[0].Body, "LEAK-1")
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 requirements.txt open=true"})

	h.scheduled(files{"requirements.txt": "leaky==1.1.0\n"}).run().exits(exitFailed)
	testkit.Contains(t, h.Issues(bot)[0].Body, "1.1.0")

	h.twice(h.scheduled(cleanPins), exitPassed)
	testkit.Equal(t, h.issueStates(), []string{"closed"})
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 requirements.txt open=false"})

	number := h.openPull()
	h.pull(number, files{"requirements.txt": cleanPins["requirements.txt"], "README": "words"}).run().exits(exitPassed)
	testkit.Equal(t, h.Comments(bot), nil)

	h.twice(h.pull(number, leakyPins), exitFailed)
	first := h.Comments(bot)
	testkit.Contains(t, first[0].Body, "❌", "LEAK-1", "1 new, 0 fixed, 0 existing", "`1.5.0` → `1.0.0`")
	testkit.Equal(t, h.alerts("refs/pull/2/merge"), []string{"LEAK-1 requirements.txt open=true"})
	testkit.Equal(t, h.issueStates(), []string{"closed"})

	h.twice(h.pull(number, files{"requirements.txt": "leaky==1.6.0\n"}), exitPassed)
	fixed := h.Comments(bot)
	testkit.Equal(t, []int{len(fixed), fixed[0].ID}, []int{1, first[0].ID})
	testkit.Contains(t, fixed[0].Body, "✅")
	testkit.Equal(t, h.alerts("refs/pull/2/merge"), []string{"LEAK-1 requirements.txt open=false"})

	h.scheduled(leakyPins, with{"fail-on": "none"}).run().exits(exitPassed)
	testkit.Equal(t, h.issueStates(), []string{"open"})
	testkit.Equal(t, h.alerts(mainRef), []string{"LEAK-1 requirements.txt open=true"})
}

func TestANewerDatabaseAloneChangesNothing(t *testing.T) {
	h := newHosted(t)
	first, second := h.scheduled(leakyPins), h.scheduled(leakyPins, with{"db": leakyAdvisories(t)})
	first.run().exits(exitFailed)
	h.Writes()
	second.run().exits(exitFailed)
	testkit.Equal(t, h.Writes(), nil)
	testkit.Contains(t, second.summary(), "unchanged")
}

func TestFindingsGoToTheRefThatWasAudited(t *testing.T) {
	h := newHosted(t)
	pull := h.proposal(h.openPull(), leakyPins)
	target := pull
	target.Name, target.SHA = "pull_request_target", pull.BaseSHA
	queue := githubtest.Event{Name: "merge_group", BaseSHA: pull.BaseSHA, HeadSHA: pull.HeadSHA, SHA: pull.HeadSHA}
	for name, test := range map[string]struct {
		event      githubtest.Event
		checkedOut string
		ref        string
	}{
		"merge commit":           {pull, pull.SHA, "refs/pull/1/merge"},
		"head":                   {pull, pull.HeadSHA, "refs/pull/1/head"},
		"target, head":           {target, pull.HeadSHA, "refs/pull/1/head"},
		"target, merge commit":   {target, pull.SHA, "refs/pull/1/merge"},
		"target, default branch": {target, pull.BaseSHA, ""},
		"target, no git":         {target, "", ""},
		"merge group":            {queue, queue.SHA, "refs/heads/gh-readonly-queue/main/pr-1-" + pull.BaseSHA},
		"other branch":           {githubtest.Event{Name: "push", Ref: "refs/heads/topic", SHA: pull.HeadSHA}, pull.HeadSHA, "refs/heads/topic"},
		"another commit":         {githubtest.Event{Name: "schedule", SHA: pull.BaseSHA}, pull.HeadSHA, ""},
		"workflow run, no git":   {githubtest.Event{Name: "workflow_run"}, "", ""},
	} {
		job, before := h.job(test.event, leakyPins, with{"configuration": name}), len(h.Uploads())
		if test.checkedOut != "" {
			job.at(test.checkedOut)
		}
		job.run()
		var got, want []string
		for _, upload := range h.Uploads()[before:] {
			got = append(got, name, upload.Ref, upload.SHA)
		}
		if test.ref != "" {
			want = []string{name, test.ref, test.checkedOut}
		}
		testkit.Equal(t, got, want)
		testkit.Contains(t, job.file("agent-audit.sarif"), `"runs"`)
	}
	testkit.Equal(t, h.issueStates(), nil)
}

func TestAComparisonWithGapsClosesNothing(t *testing.T) {
	h := newHosted(t)
	client, err := github.NewClient(h.URL, githubtest.Repository, githubtest.Token)
	testkit.Must(t, err)
	result := &model.Result{Status: model.Pass, Base: &model.Comparison{Untouched: true}, Notes: []model.Problem{{Message: "OSV is down"}}}
	for _, name := range []string{"schedule", github.MergeGroup} {
		p := publisher{cfg: &githubConfig{upload: true, issue: true}, client: client, event: &github.Event{Name: name, Ref: mainRef, SHA: h.commit(cleanPins)}}
		testkit.Equal(t, p.publish(t.Context(), result)[0].Outcome, model.Skipped)
	}
	testkit.Equal(t, h.Requests(), nil)
}

func TestInputsTurnPublishingOff(t *testing.T) {
	h := newHosted(t)
	off := with{"upload-sarif": "false", "comment": "false", "create-issue": ""}
	for _, job := range []hostedJob{h.scheduled(leakyPins, off), h.pull(h.openPull(), leakyPins, off)} {
		job.run().exits(exitFailed)
		testkit.Contains(t, job.file("agent-audit.sarif"), "LEAK-1")
	}
	testkit.Equal(t, h.Writes(), nil)
}

func (h *hosted) editAdvisory(pairs ...string) {
	file := filepath.Join(h.db, "LEAK-1.json")
	testkit.Must(h.t, os.WriteFile(file, []byte(strings.NewReplacer(pairs...).Replace(testkit.Read(h.t, file))), 0o644))
}
