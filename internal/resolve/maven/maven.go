// Package maven works out the dependency graphs of pom.xml files as Maven 3 does, without running it.
package maven

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

const parallelProjects = 16

// Repository gives what is published under a group:artifact name. It is asked concurrently, and
// its errors wrap registry.ErrNotFound for what does not exist.
type Repository interface {
	POM(ctx context.Context, name, version string) ([]byte, error)
	Versions(ctx context.Context, name string) ([]string, error)
}

// Resolver remembers the POMs that it has fetched and assembled, so that resolving an edited tree again is cheap.
// It is safe for concurrent use.
type Resolver struct {
	// Repository is nil when offline.
	Repository Repository
	// Example tells the POMs that are read as if offline. Nil means model.IsExample.
	Example func(path string) bool

	// parsed holds each *pom, and missing each lasting error, by coordinates.
	parsed, missing sync.Map
	// published holds, by *pom, each *project that owes nothing to the tree.
	published sync.Map
}

// Resolve gives a graph for each of poms that can be read, and one problem for each that is not
// fully resolved, examples included. A nil repo means offline.
func Resolve(ctx context.Context, fsys fs.FS, poms []string, repo Repository) ([]model.Lockfile, []model.Problem) {
	return (&Resolver{Repository: repo}).Resolve(ctx, fsys, poms)
}

// Resolve is the package's Resolve. If only names some of poms, the others just serve as parents and siblings.
func (r *Resolver) Resolve(ctx context.Context, fsys fs.FS, poms []string, only ...string) ([]model.Lockfile, []model.Problem) {
	t := readTree(fsys, poms)
	files := slices.DeleteFunc(t.projects, func(file string) bool { return len(only) > 0 && !slices.Contains(only, file) })

	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	builderFor := r.builders(ctx, t, &background)

	lockfiles, problems := make([]model.Lockfile, len(files)), make([]model.Problem, len(files))
	parallel.Limit(parallelProjects, len(files), func(i int) {
		m := t.modules[files[i]]
		if m.err != nil {
			problems[i] = unreadable(files[i], m.err)
			return
		}
		b := builderFor(m)
		w := b.walk(b.build(m.pom))
		if lockfiles[i] = w.lockfile(m.pom); len(w.faults) > 0 {
			problems[i] = w.problem(m.pom)
		}
	})
	return slices.DeleteFunc(lockfiles, func(l model.Lockfile) bool { return l.Path == "" }),
		slices.DeleteFunc(problems, func(p model.Problem) bool { return p.Path == "" })
}

// builders gives a function that finds a module's builder. A reactor's modules share one; its examples share another.
func (r *Resolver) builders(ctx context.Context, t *tree, background *sync.WaitGroup) func(*module) *builder {
	isExample := r.Example
	if isExample == nil {
		isExample = model.IsExample
	}
	type view struct {
		reactor *module
		example bool
	}
	online := &remote{ctx: ctx, resolver: r}
	var made lazy.Map[view, *builder]
	return func(m *module) *builder {
		v := view{m.reactor, isExample(m.pom.path)}
		return made.Get(v, func() *builder {
			b := &builder{
				tree: t, reactor: m.reactor, background: background,
				mayStandIn: func(path string) bool { return v.example || !isExample(path) },
			}
			if r.Repository != nil && !v.example {
				b.remote = online
			}
			return b
		})
	}
}

func unreadable(file string, err error) model.Problem {
	problem := model.Problem{Path: file, Message: err.Error()}
	if syntax, ok := errors.AsType[*document.Error](err); ok {
		problem.Line = syntax.Line
	}
	return problem
}
