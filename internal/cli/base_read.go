package cli

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/lockfiles"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/resolve/maven"
	"github.com/org/agent-audit/internal/revision"
	"github.com/org/agent-audit/internal/sandbox"
)

// untouchedDeadline bounds what the OSV API can cost a change whose outcome does not depend on it.
const untouchedDeadline = 3 * time.Second

// side is what the dependency files of the head or the base say, before anything is resolved.
type side struct {
	lockfiles.Inventory
	inputs revision.Inputs
	// poms are the graphs as far as the tree alone gives them.
	poms []model.Lockfile
}

func (a *auditRun) readSide(ctx context.Context, tree fs.FS) (s side) {
	if commit, ok := tree.(*revision.Tree); ok {
		commit.Prefetch(a.isDependencyFile)
	}
	if _, err := fs.Lstat(tree, a.checkout.only); a.checkout.only != "" && err != nil {
		return s
	}
	recorder := revision.Record(tree)
	s.Inventory = a.takeInventory(recorder)
	// This finds the parents and modules, which need not be named pom.xml.
	s.poms, _ = maven.Resolve(ctx, recorder, s.POMs, nil)
	s.inputs = recorder.Inputs()
	return s
}

// readChange gives a result with the head's graphs and, if they may differ from a base's, the change.
func (a *auditRun) readChange(ctx context.Context) (result *model.Result, change *policy.Change) {
	if a.base == nil {
		result = a.readGraphs(ctx, a.head)
	} else {
		result, change = a.readBothSides(ctx)
	}
	if remote, ok := a.head.(*revision.Tree); ok {
		result.Notes = append(result.Notes, model.Problem{Message: fmt.Sprintf(
			"the workspace is not the pull request, so its commit %.12s was read without a checkout: no native tool, usage search or agent ran", remote.Commit)})
		if err := remote.Err(); err != nil {
			result.Problems = append(result.Problems, noHead(err.Error()))
		}
	}
	return result, change
}

func (a *auditRun) readBothSides(ctx context.Context) (*model.Result, *policy.Change) {
	a.progress("Reading dependency files")
	var head, base side
	var reading sync.WaitGroup
	reading.Go(func() { base = a.readSide(ctx, a.base.Tree) })
	head = a.readSide(ctx, a.head)
	reading.Wait()
	if a.lendIgnoredFolders(ctx, head.inputs) {
		base = a.readSide(ctx, a.base.Tree)
	}
	comparison := &model.Comparison{Ref: a.base.ref, Commit: a.base.Commit, EditedPolicy: a.base.editedPolicy, PolicyError: a.base.policyError}
	if comparison.Untouched = a.base.Err() == nil && head.repeats(&base); comparison.Untouched {
		return head.unresolved(comparison), nil
	}

	result := a.resolveGraphs(ctx, a.head, head.Inventory)
	former := a.resolveGraphs(ctx, a.base, base.Inventory)
	if err := a.base.Err(); err != nil {
		result.Problems = append(result.Problems, noBase(a.base.ref, a.base.history.explain(err)))
		a.policy.MarkExamples(result.Lockfiles)
		return result, nil
	}
	result.Base = comparison
	return result, a.policy.Relate(head.with(result), base.with(former), a.head)
}

// lendIgnoredFolders gives the base the folders with inputs that it has git ignore and that no commit holds, such as
// a build's output: they are no part of the change. It reports whether there were any.
func (a *auditRun) lendIgnoredFolders(ctx context.Context, inputs revision.Inputs) (lent bool) {
	rules, err := a.guardedBase()
	if err != nil || !a.headIsOnDisk() {
		return false
	}
	lacks := func(tree fs.FS, name string) bool {
		_, err := fs.Lstat(tree, name)
		return sandbox.IsAbsent(err)
	}
	lastCommit := sync.OnceValues(func() (*revision.Tree, error) { return a.lastCommit(ctx) })
	for name := range inputs {
		if !lacks(a.base, name) {
			continue
		}
		// Whoever audits an ignored folder itself means its files to be judged.
		folder := rules.Ignored(name)
		if folder == "" || folder == name || !lacks(a.base, folder) || rules.Check(".") != nil {
			continue
		}
		if commit, err := lastCommit(); err == nil && lacks(commit, folder) {
			a.base.Fill(folder)
			lent = true
		}
	}
	return lent
}

func (s *side) with(resolved *model.Result) policy.Side {
	return policy.Side{Inputs: s.inputs, Manifests: s.Manifests, Result: resolved}
}

func (a *auditRun) isDependencyFile(name string) bool {
	return a.checkout.only == "" && lockfiles.IsDependencyFile(name) && !a.excluded(name)
}

// repeats reports whether a side read the same files as the base, and has no gap of its own:
// a folder that is refused unread leaves no input.
func (s *side) repeats(base *side) bool {
	return maps.Equal(s.inputs, base.inputs) && slices.Equal(s.Problems, base.Problems)
}

// unresolved gives the result of a change that touches no dependency input. Every gap is the base's too.
func (s *side) unresolved(comparison *model.Comparison) *model.Result {
	result := &model.Result{Schema: model.Schema, Base: comparison, Lockfiles: append(s.Lockfiles, s.poms...), Notes: s.Notes}
	sortLockfiles(result.Lockfiles)
	for _, gap := range s.Problems {
		result.Notes = append(result.Notes, policy.OldGap(gap))
	}
	skipped := slices.Clone(s.POMs)
	for _, manifest := range s.Manifests {
		skipped = append(skipped, manifest.Path)
	}
	if len(skipped) > 0 {
		result.Notes = append(result.Notes, model.Problem{Message: fmt.Sprintf(
			"not resolved, as the change touches no dependency: %s", model.Enumerate(skipped))})
	}
	return result
}

// passUntouched lists the existing findings if that costs next to nothing. None can be new.
func (a *auditRun) passUntouched(ctx context.Context, result *model.Result) *model.Result {
	if a.cfg.db == "" && !a.cfg.offline {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, untouchedDeadline)
		defer cancel()
	}
	a.policy.MarkExamples(result.Lockfiles)
	obstacles := len(result.Problems)
	a.match(ctx, a.advisories(), result)
	result.Problems, result.Notes = result.Problems[:obstacles], model.SortProblems(append(result.Notes, result.Problems[obstacles:]...))
	for i := range result.Findings {
		result.Findings[i].New = false
	}
	dropOwnPackages(result)
	a.policy.Waive(result, false)
	model.SortFindings(result.Findings)
	result.Conclude()
	return result
}
