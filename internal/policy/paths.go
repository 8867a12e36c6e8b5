package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/model"
)

// MatchPath reports whether a glob names a path or a folder above it. A glob with no slash matches at any depth.
func MatchPath(pattern, name string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// glob is a pattern with the way from its policy's folder to the audited one.
type glob struct{ pattern, prefix string }

func (g glob) matches(name string) bool {
	return MatchPath(g.pattern, path.Join(g.prefix, name))
}

func matchesAny(globs []glob, name string) bool {
	return slices.ContainsFunc(globs, func(g glob) bool { return g.matches(name) })
}

// sparing drops the globs that cover the target itself: who names a folder or a file wants it audited.
func sparing(target Target, globs []glob) []glob {
	return slices.DeleteFunc(globs, func(g glob) bool { return g.prefix+target.File != "" && g.matches(target.File) })
}

// Excluded reports whether the policy leaves out a path below the audited folder.
func (p *Policy) Excluded(name string) bool {
	return matchesAny(p.exclude, name)
}

// isExample reports whether a file belongs to an example project.
func (p *Policy) isExample(file string) bool {
	return file != "" && (model.IsExample(file) || matchesAny(p.examples, file)) && !matchesAny(p.notExamples, file)
}

// MarkExamples gives the example scope to the packages of projects in example folders.
func (p *Policy) MarkExamples(lockfiles []model.Lockfile) {
	for _, lockfile := range lockfiles {
		if p.isExample(lockfile.Path) {
			for i := range lockfile.Packages {
				lockfile.Packages[i].Scope = model.Example
			}
		}
	}
}

// ExcuseExamples turns the problems of example projects into notes.
func (p *Policy) ExcuseExamples(result *model.Result) { excuse(result, p.Excuses) }

func excuse(result *model.Result, excuses func(file string) bool) {
	var problems []model.Problem
	for _, problem := range result.Problems {
		if excuses(problem.Path) {
			result.Notes = append(result.Notes, problem)
		} else {
			problems = append(problems, problem)
		}
	}
	result.Problems, result.Notes = model.SortProblems(problems), model.SortProblems(result.Notes)
}

// Excuses reports whether a file is an example that need not be resolved or even readable.
func (p *Policy) Excuses(file string) bool {
	return p.isExample(file) && !p.gates(model.Example)
}
