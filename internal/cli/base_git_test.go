package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/testkit"
)

// clone is a real git repository.
type clone struct {
	t   *testing.T
	dir string
}

// newClone has tree committed on main.
func newClone(t *testing.T, tree files) clone {
	c := clone{t, t.TempDir()}
	c.git("init", "--quiet", "--template=", "--initial-branch=main")
	c.commit(tree)
	return c
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	command := exec.Command(testkit.Tool(c.t, "git"), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}, args...)...)
	command.Dir, command.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c clone) commit(edits files) (sha string) {
	edits.Write(c.t, c.dir)
	c.git("add", "--all")
	c.git("commit", "--quiet", "--allow-empty", "--message=Change")
	return c.git("rev-parse", "HEAD")
}

// shallow fetches one commit into dir, as actions/checkout does.
func (c clone) shallow(dir, sha string) clone {
	other := clone{c.t, dir}
	other.git("init", "--quiet", "--template=")
	other.git("fetch", "--quiet", "--depth=1", "file://"+c.dir, sha)
	other.git("checkout", "--quiet", "--detach", sha)
	return other
}

// withGit is the environment of a user who has git and no other tool.
func withGit(t *testing.T) string {
	bin := t.TempDir()
	testkit.Must(t, os.Symlink(testkit.Tool(t, "git"), filepath.Join(bin, "git")))
	return "PATH=" + bin
}

// compared sums up a comparison: a line for each finding, and one for each dependency change.
func (o outcome) compared() (lines []string) {
	o.t.Helper()
	result := o.result()
	if result.Base == nil {
		o.t.Fatalf("no comparison: %v", result.Problems)
	}
	for _, state := range []string{"new", "existing"} {
		for _, f := range result.Findings {
			if f.New == (state == "new") {
				lines = append(lines, fmt.Sprintf("%s %s %s@%s", state, f.ID, f.Lockfile, f.Version))
			}
		}
	}
	for _, f := range result.Base.Fixed {
		lines = append(lines, fmt.Sprintf("fixed %s %s@%s", f.ID, f.Lockfile, f.Version))
	}
	for _, d := range result.Base.Changes {
		lines = append(lines, fmt.Sprintf("%s %s>%s", d.Package, d.From, d.To))
	}
	return lines
}

var addsLeaky = []string{"new LEAK-1 requirements.txt@1.0.0", "leaky >1.0.0"}

// forked is a repository whose topic adds leaky, while main goes on to fix the old project.
type forked struct {
	clone
	fork, head, tip string
	trees           map[string]files
}

func newForked(t *testing.T) forked {
	start := files{"requirements.txt": "calm==1.0.0\n", "old/requirements.txt": leakyPin}
	topic, later := files{"requirements.txt": "calm==1.0.0\n" + leakyPin}, files{"old/requirements.txt": "leaky==1.5.0\n"}
	f := forked{clone: newClone(t, start)}
	f.fork = f.git("rev-parse", "HEAD")
	f.tip = f.commit(later)
	f.git("checkout", "--quiet", "-b", "topic", f.fork)
	f.head = f.commit(topic)
	f.trees = map[string]files{"fork": start, "head": united(start, topic), "tip": united(start, later), "merge": united(start, topic, later)}
	return f
}

func TestFieldCase29ABaseThatHasMovedOn(t *testing.T) {
	t.Parallel()
	f, u, db := newForked(t), newUser(t, withGit(t)), leakyAdvisories(t)
	before := snapshot(t, f.dir)
	got := u.scanOffline(f.dir, db, "--base", "main").exits(exitFailed)
	testkit.Equal(t, got.compared(), []string{addsLeaky[0], "existing LEAK-1 old/requirements.txt@1.0.0", addsLeaky[1]})
	testkit.Equal(t, got.result().Base.Commit, f.fork)
	testkit.Equal(t, snapshot(t, f.dir), before)

	testkit.Equal(t, u.scanOffline(filepath.Join(f.dir, "old"), db, "--base", "main").exits(exitPassed).result().Base.Untouched, true)
	testkit.Equal(t, u.scanOffline(filepath.Join(f.dir, "requirements.txt"), db, "--base", "main").exits(exitFailed).compared(), addsLeaky)
}

func TestFieldCase29DepthOneCheckouts(t *testing.T) {
	h, f := newHosted(t), newForked(t)
	f.git("checkout", "--quiet", "--detach", f.tip)
	f.git("merge", "--quiet", "--no-ff", "--message=Merge", f.head)
	merge := f.git("rev-parse", "HEAD")
	h.AddCommit(githubtest.Commit{SHA: f.fork, Files: f.trees["fork"]})
	h.AddCommit(githubtest.Commit{SHA: f.tip, Parents: []string{f.fork}, Files: f.trees["tip"]})
	h.AddCommit(githubtest.Commit{SHA: f.head, Parents: []string{f.fork}, Files: f.trees["head"]})
	h.AddCommit(githubtest.Commit{SHA: merge, Parents: []string{f.tip, f.head}, Files: f.trees["merge"]})
	number := h.openPull()
	for name, c := range map[string]struct {
		event            githubtest.Event
		checkedOut, base string
	}{
		"merge commit, with a stale base in the event": {githubtest.Event{Name: "pull_request", PullRequest: number, SHA: merge, BaseSHA: f.fork, HeadSHA: f.head}, merge, f.tip},
		"head":        {githubtest.Event{Name: "pull_request", PullRequest: number, SHA: merge, BaseSHA: f.tip, HeadSHA: f.head}, f.head, f.fork},
		"merge group": {githubtest.Event{Name: "merge_group", SHA: merge, BaseSHA: f.tip, HeadSHA: merge}, merge, f.tip},
		"target":      {githubtest.Event{Name: "pull_request_target", PullRequest: number, SHA: f.tip, BaseSHA: f.tip, HeadSHA: f.head}, f.tip, f.fork},
	} {
		t.Log(name)
		job := h.job(c.event, nil, with{"output": "json=result.json"})
		job.env = append(job.env, withGit(t), "GITHUB_BASE_REF=")
		f.shallow(job.dir, c.checkedOut)
		before := snapshot(t, filepath.Join(job.dir, ".git"))
		got := job.saved(exitFailed)
		testkit.Equal(t, got.compared()[0], addsLeaky[0])
		testkit.Equal(t, got.result().Summary.Blocking, 1)
		testkit.Equal(t, got.result().Base.Commit, c.base)
		testkit.Equal(t, snapshot(t, filepath.Join(job.dir, ".git")), before)
	}
}

func TestFieldCase29AShallowCloneByHand(t *testing.T) {
	t.Parallel()
	f, u, db := newForked(t), newUser(t, withGit(t)), leakyAdvisories(t)
	c := f.shallow(t.TempDir(), f.head)
	got := u.scanOffline(c.dir, db, "--base", f.fork).exits(exitIncomplete)
	testkit.Contains(t, got.problems(), "cannot compare with the base", "fetch it first")
	testkit.Equal(t, len(got.findings()), 2)

	c.git("fetch", "--quiet", "--depth=1", "file://"+f.dir, "main:main")
	got = u.scanOffline(c.dir, db, "--base", "main").exits(exitFailed)
	testkit.Equal(t, got.result().Base.Commit, f.tip)
	testkit.Contains(t, got.notes(), "no merge base")
}

func TestUncommittedEditsAreTheChange(t *testing.T) {
	t.Parallel()
	c, u, db := newClone(t, files{"requirements.txt": "calm==1.0.0\n"}), newUser(t, withGit(t)), leakyAdvisories(t)
	linked := filepath.Join(t.TempDir(), "linked")
	c.git("worktree", "add", "--quiet", "--detach", linked)
	files{"requirements.txt": "calm==1.0.0\r\n"}.Write(t, linked)
	testkit.Equal(t, u.scanOffline(linked, db, "--base", "HEAD").exits(exitPassed).result().Base.Untouched, true)
	files{"requirements.txt": "calm==1.0.0\n" + leakyPin}.Write(t, linked)
	testkit.Equal(t, u.scanOffline(linked, db, "--base", "HEAD").exits(exitFailed).compared(), addsLeaky)
	for _, ref := range []string{"--all", "HEAD\nHEAD", "HEAD:requirements.txt"} {
		u.scanOffline(linked, db, "--base="+ref).exits(exitIncomplete)
	}
	u.scanOffline(leakyPins.Dir(t), db, "--base", "HEAD").exits(exitIncomplete)
}

func TestAnIgnoredFolderIsPartOfAChangeOnlyIfCommitted(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{".gitignore": "cdk.out/\n"})
	files{"README.md": "Hello\n", "cdk.out/asset/requirements.txt": leakyPin}.Write(t, c.dir)
	u, db := newUser(t, withGit(t)), leakyAdvisories(t)
	testkit.Equal(t, u.scanOffline(c.dir, db, "--base", "HEAD").exits(exitPassed).result().Base.Untouched, true)
	u.scanOffline(filepath.Join(c.dir, "cdk.out"), db, "--base", "HEAD").exits(exitFailed)
	c.git("add", "--force", "cdk.out")
	c.commit(nil)
	u.scanOffline(c.dir, db, "--base", "HEAD~").exits(exitFailed)
}
