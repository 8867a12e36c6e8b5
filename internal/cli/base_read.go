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
func (a *auditRun) readChange(ctx context.Context) (*model.Result, *change) {
	if a.base == nil {
		result := a.readGraphs(ctx, a.head)
		a.checkHead()
		return result, nil
	}
	a.progress("Reading dependency files")
	c := &change{}
	var reading sync.WaitGroup
	reading.Go(func() {
		a.base.Prefetch(a.isDependencyFile)
		c.base = a.readSide(ctx, a.base)
	})
	if remote, ok := a.head.(*revision.Tree); ok {
		remote.Prefetch(a.isDependencyFile)
	}
	c.head = a.readSide(ctx, a.head)
	reading.Wait()

	comparison := &model.Comparison{Ref: a.base.ref, Commit: a.base.Commit, EditedPolicy: a.base.editedPolicy, PolicyError: a.base.policyError}
	if comparison.Untouched = a.base.Err() == nil && c.head.repeats(&c.base); comparison.Untouched {
		a.checkHead()
		return c.head.unresolved(comparison), nil
	}
	result := a.resolveGraphs(ctx, a.head, c.head.Inventory)
	c.former = a.resolveGraphs(ctx, a.base, c.base.Inventory)
	a.checkHead()
	if err := a.base.Err(); err != nil {
		a.obstacles = append(a.obstacles, noBase(a.base.ref, a.base.history.explain(err)))
		a.policy.MarkExamples(result.Lockfiles)
		return result, nil
	}
	result.Base, c.lineage = comparison, a.policy.Trace(c.former.Lockfiles, result.Lockfiles)
	c.isFalseExample = c.lineage.FalseExamples()
	markExamples(a.policy, result.Lockfiles, c.isFalseExample)
	markExamples(a.policy, c.former.Lockfiles, a.policy.Trace(nil, c.former.Lockfiles).FalseExamples())
	result.Problems = append(result.Problems, c.hiddenProjects(a.head)...)
	c.sortGaps(result)
	return result, c
}

func (a *auditRun) isDependencyFile(name string) bool {
	return a.checkout.only == "" && lockfiles.IsDependencyFile(name) && !a.excluded(name)
}

// checkHead remarks on a head that is not on disk, and makes an obstacle of one that could be read only in part.
func (a *auditRun) checkHead() {
	remote, ok := a.head.(*revision.Tree)
	if !ok {
		return
	}
	a.remarks = append(a.remarks, model.Problem{Message: fmt.Sprintf(
		"the workspace is not the pull request, so its commit %.12s was read without a checkout: no native tool, usage search or agent ran", remote.Commit)})
	if remote.Err() != nil {
		a.obstacles = append(a.obstacles, noHead(remote.Err().Error()))
	}
}

func markExamples(p *policy.Policy, lockfiles []model.Lockfile, spared func(file string) bool) {
	p.MarkExamples(slices.DeleteFunc(slices.Clone(lockfiles), func(l model.Lockfile) bool { return spared(l.Path) }))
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
		result.Notes = append(result.Notes, oldGap(gap))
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

// steadyRepository gives each list of versions once, so that a range means the same in the head and the base.
type steadyRepository struct {
	maven.Repository
	versions sync.Map
}

func steady(repository maven.Repository) maven.Repository {
	if repository == nil {
		return nil
	}
	return &steadyRepository{Repository: repository}
}

func (r *steadyRepository) Versions(ctx context.Context, name string) ([]string, error) {
	known, found := r.versions.Load(name)
	if !found {
		versions, err := r.Repository.Versions(ctx, name)
		if err != nil {
			return nil, err
		}
		known, _ = r.versions.LoadOrStore(name, versions)
	}
	return slices.Clone(known.([]string)), nil
}
