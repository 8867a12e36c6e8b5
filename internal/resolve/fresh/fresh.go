// Package fresh finds what a fresh install would get for a project that has no lockfile.
//
// The real package manager resolves a generated manifest in a scratch folder. That manifest holds
// only checked names and ranges, so nothing that the project names is fetched, built or run.
package fresh

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	// timeLimit is for all the manifests of one tree.
	timeLimit = 5 * time.Minute
	// maxProcesses package managers run at once; they mostly wait for the network.
	maxProcesses = 4
	maxRequests  = 5000
)

// Registries lead package managers to the user's registries.
type Registries interface {
	Prepare(scratch *sandbox.Scratch, ecosystem model.Ecosystem) (env []string, err error)
	// Withheld tells the names that a package manager must not look up.
	Withheld(ecosystem model.Ecosystem, name string) bool
}

// Resolver resolves manifests. It remembers its answers, so equal requests get equal versions
// from one process, whichever file or revision they come from.
type Resolver struct {
	Launcher   *sandbox.Launcher
	Registries Registries
	// Read gives the packages of a lockfile that a package manager wrote.
	Read    func(folder fs.FS, name string) ([]model.Package, error)
	Offline bool
	// Example tells the projects that are not resolved. Nil means model.IsExample.
	Example func(path string) bool

	answers lazy.Map[[sha256.Size]byte, []model.Package]
}

// Resolve adds a graph for each manifest to locked. A file that is in both, such as requirements that
// mix pins and ranges, keeps its locked graph only when nothing could be resolved.
func (r *Resolver) Resolve(ctx context.Context, manifests []model.Manifest, locked []model.Lockfile) ([]model.Lockfile, []model.Problem) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	projects := make([]project, len(manifests))
	parallel.Limit(maxProcesses, len(manifests), func(i int) {
		projects[i] = project{Manifest: manifests[i], tool: toolFor(manifests[i].Ecosystem)}
		r.resolve(ctx, &projects[i])
	})

	lockfiles := slices.Clone(locked)
	position := map[string]int{}
	for i := range lockfiles {
		position[lockfiles[i].Path] = i
	}
	var problems []model.Problem
	for i := range projects {
		problems = append(problems, projects[i].problems...)
		lockfile := projects[i].lockfile()
		if at, found := position[lockfile.Path]; found && lockfile.Resolved {
			lockfiles[at] = lockfile
		} else if !found && len(lockfile.Packages) > 0 {
			lockfiles = append(lockfiles, lockfile)
		}
	}
	return lockfiles, problems
}

// project is a manifest on its way to a graph.
type project struct {
	model.Manifest
	tool tool
	// solved are the requests that packages answers.
	solved   []model.Request
	packages []model.Package
	// apart are the requests that the package manager did not answer.
	apart    []model.Request
	problems []model.Problem
}

func (r *Resolver) resolve(ctx context.Context, p *project) {
	requests := r.screen(p)
	var err error
	switch {
	case len(requests) == 0:
	case r.Example == nil && model.IsExample(p.Path), r.Example != nil && r.Example(p.Path):
		err = errors.New("example projects are not resolved")
	case r.Offline:
		err = errors.New("the scan is offline")
	case len(requests) > maxRequests:
		err = fmt.Errorf("it has more than the limit of %d dependencies", maxRequests)
	default:
		requests, err = r.solve(ctx, p, requests)
	}
	if err != nil {
		p.giveUp(requests, err)
	}
}

// screen gives the requests that may go to the package manager, and sets the others apart.
func (r *Resolver) screen(p *project) []model.Request {
	var requests []model.Request
	for _, request := range p.Requests {
		switch {
		case request.Source != model.Registry:
			p.apart = append(p.apart, request)
		case !p.tool.accepts(request):
			p.problem(request, "%.80q with version %.80q is not a dependency that %s can resolve; correct it", request.Name, request.Range, p.tool.program)
		case r.Registries.Withheld(p.Ecosystem, request.Name):
			p.setApart(request, "it is private and its registry was not given; give that registry")
		default:
			requests = append(requests, request)
		}
	}
	p.Constraints = slices.DeleteFunc(slices.Clone(p.Constraints), func(c model.Request) bool {
		return c.Source != model.Registry || !p.tool.accepts(c) || r.Registries.Withheld(p.Ecosystem, c.Name)
	})
	return requests
}

func (p *project) setApart(request model.Request, reason string) {
	p.apart = append(p.apart, request)
	subject := request.Name + " is"
	if p.tool.pin(request) != "" {
		subject = "the dependencies of " + request.Name + " are"
	}
	p.problem(request, "%s not audited: %s, or %s", subject, reason, p.remedy())
}

// giveUp names what stays unknown when the package manager gave no answer at all.
func (p *project) giveUp(requests []model.Request, cause error) {
	p.apart = append(p.apart, requests...)
	var unpinned []string
	for _, request := range requests {
		if p.tool.pin(request) == "" {
			unpinned = append(unpinned, request.Name)
		}
	}
	unknown := "indirect dependencies"
	if slices.Sort(unpinned); len(unpinned) > 0 {
		unknown = "unpinned " + model.Enumerate(slices.Compact(unpinned)) + " and " + unknown
	}
	remedy := p.remedy()
	if errors.Is(cause, sandbox.ErrNotInstalled) {
		remedy = "install it, or " + remedy
	}
	p.problem(model.Request{}, "%s are not audited: no lockfile covers this file and %v; %s", unknown, cause, remedy)
}

func (p *project) remedy() string {
	if p.Manager == model.ManagerPip || p.Manager == model.ManagerPipTools {
		return "pin every version with `uv pip compile` or `pip-compile`"
	}
	return "commit a lockfile"
}

func (p *project) problem(at model.Request, format string, args ...any) {
	problem := model.Problem{Path: p.Path, Line: at.Line, Message: fmt.Sprintf(format, args...)}
	if file := p.fileOf(at); file != "" {
		problem.Path = file
	}
	p.problems = append(p.problems, problem)
}

// fileOf gives the file that holds a request's line when that is not the manifest itself.
func (p *project) fileOf(request model.Request) string {
	if request.Manifest == p.Path {
		return ""
	}
	return request.Manifest
}
