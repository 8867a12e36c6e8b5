package cli

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/revision"
	"github.com/org/agent-audit/internal/sandbox"
)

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

// openSides settles what is audited, what it is compared with, and whose policy holds.
// A side that cannot be had is an obstacle, not an error: the rest is still reported.
func (a *auditRun) openSides(ctx context.Context) (err error) {
	a.head = a.checkout
	event := &github.Event{}
	var unreadable error
	if a.job != nil && !a.elsewhere() {
		event, unreadable = a.job.Event()
	}
	if a.cfg.base == "" && !event.ProposesChange() {
		return a.loadOwnPolicy()
	}
	a.progress("Reading the base")
	a.policy.PullRequest = true
	if a.repository, err = sandbox.OpenTree(a.checkout.repository); err != nil {
		a.repository = nil
		return sandbox.Cause(err)
	}
	h := a.history()
	found, unavailable := h.locate(ctx, event, a.cfg.base)
	headRoot, haveHead := a.openHead(ctx, h, event, found)

	var fork, tip *revision.Tree
	if unavailable == nil {
		fork, unavailable = revision.Open(ctx, h, found.fork, a.repository)
	}
	if tip = fork; unavailable == nil && found.tip != found.fork {
		tip, unavailable = revision.Open(ctx, h, found.tip, a.repository)
	}
	var invalid error
	if unavailable == nil {
		invalid = a.loadPolicy(tip)
		unavailable = tip.Err()
	}
	if unavailable != nil {
		a.obstacles = append(a.obstacles, noBase(found.ref, h.explain(cmp.Or(unreadable, unavailable))))
		a.remarks = append(a.remarks, model.Problem{Message: "the repository's policy is not applied: it has to come from the base"})
		return a.loadNoPolicy(headRoot)
	}
	if !haveHead {
		return invalid
	}
	if found.forkUnknown {
		a.remarks = append(a.remarks, model.Problem{Message: fmt.Sprintf(
			"compared with the newest commit of %.100q, since the history at hand has no merge base; fetch more of it", found.ref)})
	}
	if fork.HasSubmodules() && a.headIsOnDisk() {
		if own, err := revision.Open(ctx, h, found.workspace, a.repository); err == nil {
			fork.FillSubmodules(own)
		}
	}
	a.base = &base{
		Tree: fork.Folder(a.checkout.prefix(), a.checkout), ref: found.ref, history: h,
		root: fork, headRoot: headRoot, headCommit: cmp.Or(found.head, found.workspace), invalidPolicy: invalid,
	}
	return a.reviewPolicy(fork, headRoot, invalid)
}

// lastCommit gives the audited folder as the change's last commit has it. Its differences from the base are all
// that was committed, in whatever folder and whatever git is told to ignore.
func (a *auditRun) lastCommit(ctx context.Context) (*revision.Tree, error) {
	commit, err := revision.Open(ctx, a.base.history, a.base.headCommit, a.repository)
	if err != nil {
		return nil, err
	}
	return commit.Folder(a.checkout.prefix(), a.checkout), nil
}

const countsAsNew = ", so every finding counts as new"

func noBase(ref, reason string) model.Problem {
	return model.Problem{Message: fmt.Sprintf("cannot compare with the base %.100q%s: %s", ref, countsAsNew, reason)}
}

// openHead gives the root of the change. Where the workspace holds something else, the change is read like the base.
func (a *auditRun) openHead(ctx context.Context, h *history, event *github.Event, found commits) (root fs.FS, ok bool) {
	var tree *revision.Tree
	var err error
	switch {
	case event.Name == github.PullRequestTarget && event.HeadSHA == "":
		err = errors.New("the event names no head commit")
	case found.head == "":
		return a.repository, true
	default:
		tree, err = revision.Open(ctx, h, found.head, a.repository)
	}
	if err != nil {
		a.head, a.obstacles = nothing, append(a.obstacles, noHead(h.explain(err)))
		return nothing, false
	}
	a.head = tree.Folder(a.checkout.prefix(), a.checkout)
	return tree, true
}

func noHead(reason string) model.Problem {
	return model.Problem{Message: "the pull request was not audited: the workspace does not hold it, and its commit cannot be read: " + reason}
}

func (a *auditRun) headIsOnDisk() bool {
	_, onDisk := a.head.(*checkout)
	return onDisk
}

// loadNoPolicy stands in for a base's policy that cannot be had. Of the head's, only the private names are
// believed, as a leak cannot be undone. They are listed as unchecked.
func (a *auditRun) loadNoPolicy(head fs.FS) error {
	if own, err := a.readPolicy(head); err == nil {
		a.registries.AddPrivate(own.PrivatePackages...)
	}
	if organisation := a.organisationPolicy(); organisation.Outside == nil {
		a.cfg.orgPolicy = ""
	}
	return a.loadPolicy(nothing)
}

// reviewPolicy notes what the change does to the policy. invalid is what is wrong with the base's.
func (a *auditRun) reviewPolicy(fork *revision.Tree, head fs.FS, invalid error) error {
	proposed, broken := a.readPolicy(head)
	if invalid != nil {
		// The change that mends a policy has to be able to pass.
		if broken != nil {
			return fmt.Errorf("the base's policy: %w", invalid)
		}
		a.remarks = append(a.remarks, model.Problem{Message: fmt.Sprintf("the defaults apply, because the base's policy is invalid: %v", invalid)})
		if err := a.loadNoPolicy(head); err != nil {
			return err
		}
	}
	files := slices.Concat(a.policy.Files, cmp.Or(proposed, &policy.Policy{}).Files)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if !sameText(fork, head, name) {
			a.base.editedPolicy = append(a.base.editedPolicy, name)
		}
	}
	if broken != nil && len(a.base.editedPolicy) > 0 {
		a.base.policyError = broken.Error()
	}
	return nil
}

func sameText(a, b fs.FS, name string) bool {
	before, errBefore := sandbox.ReadText(a, name)
	after, errAfter := sandbox.ReadText(b, name)
	return (errBefore == nil) == (errAfter == nil) && slices.Equal(before, after)
}
