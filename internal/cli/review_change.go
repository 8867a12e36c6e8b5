package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/review"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// readDiff gives the diff, and the changed folder as the tools may see it. It adds to the result what is no part of the diff.
func (a *auditRun) readDiff(ctx context.Context, result *model.Review) (*review.Diff, *guard.Root, error) {
	prefix := a.checkout.prefix()
	before, errBefore := a.guardedBase()
	head, errHead := a.guarded(a.base.headRoot, prefix)
	commit, err := a.lastCommit(ctx)
	if err = cmp.Or(errBefore, errHead, err); err != nil {
		return nil, nil, err
	}

	names, submodules := a.base.Differences(commit)
	change := &review.Change{
		Before:   review.Side{Files: a.base, Guard: before},
		After:    review.Side{Files: commit, Guard: head.Over(commit)},
		Excluded: a.excluded, Attributes: review.NewAttributes(a.base.root, prefix), Wary: a.cfg.gatesReview(),
		Prefetch: func(wanted func(string) bool) { a.base.Prefetch(wanted); commit.Prefetch(wanted) },
	}
	// A pull request is its commits: what earlier steps left in the workspace is no part of it.
	if a.cfg.base != "" && a.headIsOnDisk() {
		uncommitted, err := a.uncommitted(commit, head, change.Attributes, result)
		if err != nil {
			return nil, nil, sandbox.Cause(err)
		}
		names, change.After, change.Prefetch = append(names, uncommitted...), review.Side{Files: a.head, Guard: head}, a.base.Prefetch
	}
	change.Names = slices.Compact(slices.Sorted(slices.Values(names)))
	diff := change.Diff()
	if err := cmp.Or(a.base.Err(), commit.Err()); err != nil {
		return nil, nil, errors.New(a.base.history.explain(err))
	}
	for _, name := range submodules {
		result.Unreviewed = append(result.Unreviewed, model.Unreviewed{Path: name, Reason: "a submodule"})
	}
	a.notePolicy(change.Names, result)
	return diff, head, nil
}

// uncommitted lists the files on disk that differ from the base. Like git, it passes over those that are ignored and in no commit.
func (a *auditRun) uncommitted(commit fs.FS, head *guard.Root, attributes *review.Attributes, result *model.Review) ([]string, error) {
	ignored := map[string]bool{}
	names, err := a.base.Changed(a.checkout, func(name string) bool {
		if _, err := fs.Lstat(commit, name); err == nil {
			return !attributes.Filtered(name) // Such a file always differs from its commit.
		}
		top := head.Ignored(name)
		if _, err := fs.Lstat(a.base, name); top == "" || err == nil {
			return true
		}
		ignored[top] = true
		return false
	})
	if len(ignored) > 0 {
		result.Notes = append(result.Notes, model.Problem{
			Message: "not reviewed, as git ignores them and no commit has them: " + model.Enumerate(slices.Sorted(maps.Keys(ignored))),
		})
	}
	return names, err
}

// notePolicy says where the change would have the review go otherwise than the base does.
func (a *auditRun) notePolicy(changed []string, result *model.Review) {
	if a.base.invalidPolicy != nil {
		result.Problems = append(result.Problems, model.Problem{Message: "any reviewers that the base's policy names did not run, as it is invalid"})
	}
	edited := slices.Clone(a.base.editedPolicy)
	for _, name := range changed {
		name = path.Join(a.checkout.prefix(), name)
		named := func(glob model.FileGlob) bool { return doublestar.MatchUnvalidated(glob.Pattern, name) }
		if slices.ContainsFunc(a.policy.Reviewers, named) || doublestar.MatchUnvalidated("**/.claude/agents/**", name) {
			edited = append(edited, name)
		}
	}
	if len(edited) > 0 {
		result.Notes = append(result.Notes, model.Problem{Message: fmt.Sprintf(
			"the policy and the reviewers are the base's, so these edits had no effect on this review: %s", model.Enumerate(edited))})
	}
}
