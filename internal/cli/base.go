package cli

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/revision"
)

// sides are what is audited, what it is compared with, and the policy that holds.
type sides struct {
	// head is the checkout, unless that is not the pull request.
	head fs.FS
	// base is nil when there is none, or when it cannot be had.
	base   *base
	policy *policy.Policy
	// proposed says that the head is a change, even if its base cannot be had.
	proposed bool
	// obstacles are the problems, and remarks the notes, that were met in opening them.
	obstacles, remarks []model.Problem
}

func (s *sides) remark(format string, args ...any) {
	s.remarks = append(s.remarks, model.Problem{Message: fmt.Sprintf(format, args...)})
}

// base is what a change is compared with.
type base struct {
	// Tree is the audited folder as the base has it.
	*revision.Tree
	ref          string
	editedPolicy []string
	policyError  string
	history      *history
	// root and headRoot are the whole repository in the base and in the change.
	root, headRoot fs.FS
	// headCommit is the change's last commit.
	headCommit string
	// invalidPolicy says why the base's policy is not applied.
	invalidPolicy error
}

// nothing is a tree with no files.
var nothing embed.FS

func (a *auditRun) openSides(ctx context.Context) (s sides, err error) {
	event := &github.Event{}
	var unreadable error
	if a.job != nil && !a.elsewhere() {
		event, unreadable = a.job.Event()
	}
	if a.cfg.base != "" || event.ProposesChange() {
		return a.openChange(ctx, event, unreadable)
	}
	s.head = a.checkout
	s.policy, err = a.readPolicy(a.checkout.root)
	return s, err
}

// openChange opens a head and its base. A side that cannot be had is an obstacle, not an error: the rest is
// still reported. unreadable says why the event is known only in part.
func (a *auditRun) openChange(ctx context.Context, event *github.Event, unreadable error) (s sides, err error) {
	a.progress("Reading the base")
	s.proposed = true
	h := a.history()
	found, unavailable := h.locate(ctx, event, a.cfg.base)
	var headRoot fs.FS
	var headless error
	if s.head, headRoot, headless = a.openHead(ctx, h, event, found); headless != nil {
		s.obstacles = append(s.obstacles, noHead(h.explain(headless)))
	}
	var fork, tip *revision.Tree
	if unavailable == nil {
		fork, tip, unavailable = h.openBase(ctx, found, a.checkout.root)
	}
	var invalid error
	if unavailable == nil {
		s.policy, invalid = a.readPolicy(tip)
		unavailable = tip.Err()
	}
	if unavailable != nil {
		s.obstacles = append(s.obstacles, noBase(found.ref, h.explain(cmp.Or(unreadable, unavailable))))
		s.remark("the repository's policy is not applied: it has to come from the base")
		s.policy, err = a.fallbackPolicy(headRoot)
		return s, err
	}
	if headless != nil {
		return s, invalid
	}
	if found.forkUnknown {
		s.remark("compared with the newest commit of %.100q, since the history at hand has no merge base; fetch more of it", found.ref)
	}
	if fork.HasSubmodules() && s.headIsOnDisk() {
		if own, err := revision.Open(ctx, h, found.workspace, a.checkout.root); err == nil {
			fork.FillSubmodules(own)
		}
	}
	s.base = &base{
		Tree: fork.Folder(a.checkout.prefix(), a.checkout), ref: found.ref, history: h,
		root: fork, headRoot: headRoot, headCommit: cmp.Or(found.head, found.workspace), invalidPolicy: invalid,
	}

	next, broken := a.readPolicy(headRoot)
	if invalid != nil {
		// The change that mends a policy has to be able to pass.
		if broken != nil {
			return s, fmt.Errorf("the base's policy: %w", invalid)
		}
		s.remark("the defaults apply, because the base's policy is invalid: %v", invalid)
		if s.policy, err = a.fallbackPolicy(headRoot); err != nil {
			return s, err
		}
	}
	s.base.editedPolicy = policy.Edited(fork, headRoot, s.policy, next)
	if broken != nil && len(s.base.editedPolicy) > 0 {
		s.base.policyError = broken.Error()
	}
	return s, nil
}

// lastCommit gives the audited folder as the change's last commit has it. Its differences from the base are all
// that was committed, in whatever folder and whatever git is told to ignore.
func (a *auditRun) lastCommit(ctx context.Context) (*revision.Tree, error) {
	commit, err := revision.Open(ctx, a.base.history, a.base.headCommit, a.checkout.root)
	if err != nil {
		return nil, err
	}
	return commit.Folder(a.checkout.prefix(), a.checkout), nil
}

const countsAsNew = ", so every finding counts as new"

func noBase(ref, reason string) model.Problem {
	return model.Problem{Message: fmt.Sprintf("cannot compare with the base %.100q%s: %s", ref, countsAsNew, reason)}
}

// openHead gives the audited folder and the repository's root as the change has them. Where the workspace holds
// something else, the change is read like the base. Beside an error both are empty.
func (a *auditRun) openHead(ctx context.Context, h *history, event *github.Event, found commits) (folder, root fs.FS, err error) {
	switch {
	case event.Name == github.PullRequestTarget && event.HeadSHA == "":
		return nothing, nothing, errors.New("the event names no head commit")
	case found.head == "":
		return a.checkout, a.checkout.root, nil
	}
	tree, err := revision.Open(ctx, h, found.head, a.checkout.root)
	if err != nil {
		return nothing, nothing, err
	}
	return tree.Folder(a.checkout.prefix(), a.checkout), tree, nil
}

func noHead(reason string) model.Problem {
	return model.Problem{Message: "the pull request was not audited: the workspace does not hold it, and its commit cannot be read: " + reason}
}

func (s *sides) headIsOnDisk() bool {
	_, onDisk := s.head.(*checkout)
	return onDisk
}
