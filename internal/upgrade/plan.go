// Package upgrade finds outdated packages, and plans the few upgrades that clear the findings.
package upgrade

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/registry"
)

const (
	planLayer = "upgrade plan"
	// planDeadline is for the registries. The advisories get as long again, so that a slow registry cannot starve them.
	planDeadline = 30 * time.Second
	maxRounds    = 8
	maxProjects  = 8
)

// planner gives the steps for one lockfile. It takes a version that no known advisory covers for
// clean, and runs again when a look-up shows otherwise, so it must not change the project.
// Plan sorts the steps: each must work whichever others ran before it, unless it leads.
type planner func(*project) []step

func plannerFor(manager model.Manager) planner {
	switch manager {
	case model.ManagerPip, model.ManagerPipTools, model.ManagerUV, model.ManagerPoetry, model.ManagerPDM, model.ManagerPipenv:
		return withRemovals(planPython)
	case model.ManagerGo:
		return withRemovals(planGo)
	case model.ManagerMaven:
		return withRemovals(planMaven)
	case model.ManagerGradle:
		return withRemovals(planGradle)
	case model.ManagerNPM, model.ManagerYarn, model.ManagerBerry, model.ManagerPNPM, model.ManagerBun:
		return planJavaScript
	case model.ManagerCargo:
		return planCargo
	}
	return nil
}

// Planner holds what a plan stands on.
type Planner struct {
	Tree       fs.FS
	Advisories advisory.Source
	// Withheld, if not nil, picks the names that Advisories must not hear.
	Withheld func(model.Ecosystem, string) bool
	// Registry is nil offline.
	Registry *registry.Client
	Maven    MavenTree
}

// Plan is what can be done about the findings.
type Plan struct {
	// Steps come worst first.
	Steps []model.Upgrade
	// Notes say why a finding that has a fix gets no step.
	Notes []model.Problem
	// Layers has an entry if a look-up failed.
	Layers []model.Layer
}

// Plan gives the steps that clear the findings.
func (pl Planner) Plan(ctx context.Context, lockfiles []model.Lockfile, findings []model.Finding) Plan {
	registryCtx, cancel := context.WithTimeout(ctx, planDeadline)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, 2*planDeadline)
	defer cancel()

	known := newKnowledge(pl.Advisories, pl.Withheld)
	projects := joinMaven(pl.projects(registryCtx, known, lockfiles, findings), pl.Maven)
	var releases []model.Release
	for _, p := range projects {
		for _, f := range p.flawed {
			releases = append(releases, p.lockfile.Release(f.Package))
			if fix := p.lastFix(f); fix != "" {
				releases = append(releases, p.release(f.Name, fix))
			}
		}
	}
	known.learn(ctx, releases)
	settle(ctx, known, projects, (*project).aim)
	settle(ctx, known, projects, (*project).plan)

	var steps []step
	failures := known.failures
	for _, p := range projects {
		steps, failures = append(steps, p.steps...), append(failures, p.failures...)
	}
	steps = foldIncluded(steps)
	notes := unplanned(projects, steps)
	return Plan{sequenceEdits(conclude(steps)), notes, failedLayer(failures)}
}

// settle plans in rounds, so that the versions that all projects aim at are looked up in one batch.
func settle(ctx context.Context, known *knowledge, projects []*project, pass func(*project)) {
	for round := 1; len(projects) > 0; round++ {
		parallel.Limit(maxProjects, len(projects), func(i int) { pass(projects[i]) })

		var assumed []model.Release
		for _, p := range projects {
			assumed = append(assumed, p.assumed...)
		}
		news := known.learn(ctx, assumed)
		projects = slices.DeleteFunc(slices.Clone(projects), func(p *project) bool {
			return !slices.ContainsFunc(p.assumed, func(r model.Release) bool { return news[packageOf(r)] })
		})
		if round == maxRounds && len(projects) > 0 {
			known.failures = append(known.failures, "the search for versions without advisories was cut short")
			return
		}
	}
}

// projects groups the findings that a step could clear by lockfile and package.
func (pl Planner) projects(ctx context.Context, known *knowledge, lockfiles []model.Lockfile, findings []model.Finding) []*project {
	byLockfile := map[string][]*model.Finding{}
	for i := range findings {
		if f := &findings[i]; f.Kind == model.Malware || f.Kind == model.Vulnerability && f.Scope != model.Example && f.Fixed != "" {
			byLockfile[f.Lockfile] = append(byLockfile[f.Lockfile], f)
		}
	}
	var projects []*project
	files := new(textFiles)
	for i := range lockfiles {
		if lockfile := &lockfiles[i]; byLockfile[lockfile.Path] != nil && plannerFor(lockfile.Manager) != nil {
			projects = append(projects, &project{
				ctx: ctx, lockfile: lockfile, tree: pl.Tree, registry: pl.Registry, known: known,
				listings: map[string]*registry.Package{}, files: files, manifests: map[string]manifestText{}, compilations: map[string]compilation{},
				goReplaces: map[string]map[int]*modfile.Replace{},
			})
		}
	}
	parallel.Each(len(projects), func(i int) {
		p := projects[i]
		p.flawed = flawedIn(p.lockfile, byLockfile[p.lockfile.Path])
	})
	return projects
}

func flawedIn(lockfile *model.Lockfile, findings []*model.Finding) (list []*flawed) {
	byRelease := map[model.Release][]*model.Finding{}
	for _, f := range findings {
		byRelease[f.Release()] = append(byRelease[f.Release()], f)
	}
	for node := range lockfile.Packages {
		pkg := &lockfile.Packages[node]
		if found := byRelease[lockfile.Release(pkg)]; found != nil && pkg.Source == model.Registry {
			list = append(list, &flawed{pkg, node, found})
		}
	}
	return list
}

func failedLayer(failures []string) []model.Layer {
	if len(failures) == 0 {
		return nil
	}
	slices.Sort(failures)
	failures = slices.Compact(failures)
	detail := "some steps could not be checked: " + failures[0]
	if len(failures) > 1 {
		detail += fmt.Sprintf(" (and %d more)", len(failures)-1)
	}
	return []model.Layer{{Name: planLayer, Outcome: model.Failed, Detail: detail}}
}
