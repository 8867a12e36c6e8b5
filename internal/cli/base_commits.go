package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/revision"
)

// commits are those that a comparison stands on.
type commits struct {
	// ref names the base for people.
	ref string
	// tip is the base's newest commit, which holds the policy, and fork the one that the change starts from.
	tip, fork string
	// forkUnknown says that the tip stands in for the fork.
	forkUnknown bool
	// workspace is the checkout's commit, as far as it is known.
	workspace string
	// head is set when the workspace is not the change.
	head string
}

// history is where commits are looked for: in the clone, then at GitHub.
type history struct {
	revision.Stores
	git *revision.Git
	// checkedOut is the commit that .git names, or "".
	checkedOut string
	// noAPI says why GitHub cannot be asked in a workflow.
	noAPI error
}

func (a *auditRun) history() *history {
	h := &history{git: &revision.Git{Launcher: a.launcher, Repository: a.checkout.repository}}
	h.Stores = revision.Stores{h.git}
	if commit := revision.CheckedOut(a.checkout.repository); commit != revision.UnknownCommit {
		h.checkedOut = commit
	}
	if a.job != nil && !a.elsewhere() {
		var client *github.Client
		if client, h.noAPI = a.job.Client(a.cfg.github.token); h.noAPI == nil {
			h.Stores = append(h.Stores, client)
		}
	}
	return h
}

// explain adds what the user can do about a commit that cannot be had.
func (h *history) explain(err error) string {
	switch {
	case h.noAPI != nil:
		return fmt.Sprintf("%v; %v", err, h.noAPI)
	case len(h.Stores) > 1:
		return fmt.Sprintf("%v; give the job `contents: read`, or check out with `fetch-depth: 0`", err)
	case strings.Contains(err.Error(), "not a git repository"):
		return "the folder is not in a git repository"
	}
	return fmt.Sprintf("%v; fetch it first", err)
}

// locate works out what to compare. Beside an error it still says whether the workspace is the change.
func (h *history) locate(ctx context.Context, event *github.Event, ref string) (c commits, err error) {
	c = commits{ref: cmp.Or(ref, strings.TrimPrefix(event.BaseRef, "refs/heads/"), event.BaseSHA), tip: event.BaseSHA, workspace: "HEAD"}
	var parents []string
	if event.Name != "" {
		if c.workspace, parents, err = h.git.Commit(ctx, "HEAD"); err != nil {
			c.workspace = cmp.Or(h.checkedOut, event.SHA)
		}
		if err != nil && event.PullRequest != 0 {
			_, parents, _ = h.Commit(ctx, c.workspace) // Without them the event's base stands in.
		}
	}
	// GitHub makes its test merge anew when the base moves, while the event keeps the older base.
	// The head may be a merge too, but its parents are its author's choice.
	isMerge := event.PullRequest != 0 && len(parents) == 2 && c.workspace != event.HeadSHA &&
		(parents[1] == event.HeadSHA || event.Name == github.PullRequest && c.workspace == event.SHA)
	if isMerge {
		c.tip = parents[0]
	} else if c.workspace != event.HeadSHA && (event.Name == github.PullRequestTarget || event.ProposesChange() && c.workspace == event.BaseSHA) {
		c.head = event.HeadSHA
	}

	switch {
	case ref != "":
		if c.tip, _, err = h.Commit(ctx, ref); err != nil {
			return c, err
		}
	case c.tip == "":
		return c, errors.New("the event names no base commit")
	case isMerge, event.Name == github.MergeGroup:
		c.fork = c.tip
		return c, nil
	}
	if c.fork, err = h.MergeBase(ctx, c.tip, cmp.Or(c.head, c.workspace)); err != nil || c.fork == "" {
		c.fork, c.forkUnknown = c.tip, !slices.Contains(parents, c.tip)
	}
	return c, nil
}

// openBase gives the commit that the change starts from, and the base's newest.
func (h *history) openBase(ctx context.Context, c commits, checkout fs.FS) (fork, tip *revision.Tree, err error) {
	fork, err = revision.Open(ctx, h, c.fork, checkout)
	if tip = fork; err == nil && c.tip != c.fork {
		tip, err = revision.Open(ctx, h, c.tip, checkout)
	}
	return fork, tip, err
}
