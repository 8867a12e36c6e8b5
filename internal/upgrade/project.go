package upgrade

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/registry"
)

const (
	// maxListings bounds the packages that one lockfile's plan asks the registry about.
	maxListings = 2000
	maxRequests = 16
)

// project is one lockfile with findings, and all that its planner may ask. One goroutine uses it.
type project struct {
	// ctx ends at the registries' deadline.
	ctx      context.Context
	lockfile *model.Lockfile
	tree     fs.FS
	// registry is nil offline.
	registry *registry.Client
	// flawed is in the lockfile's order.
	flawed []*flawed
	// modules are the POMs that joinMaven has made one project of.
	modules []*model.Lockfile
	maven   MavenTree

	known    *knowledge
	listings map[string]*registry.Package
	// files holds what file has read, for all projects.
	files        *textFiles
	manifests    map[string]manifestText
	compilations map[string]compilation
	goFiles      map[string]*modfile.File
	goReplaces   map[string]map[int]*modfile.Replace
	pythonFiles  *pyFiles
	// unbuilt are the Python packages whose requirements could not be had without a build.
	unbuilt []string
	// assumed are the releases whose advisories this round's steps rely on.
	assumed []model.Release
	steps   []step
	// obstacles holds what a planner knows about why a package gets no step.
	obstacles map[*flawed]string
	failures  []string
}

// flawed is a package with the findings that have a fix, or are malware.
type flawed struct {
	*model.Package
	// node is its index in the lockfile.
	node     int
	findings []*model.Finding
}

func (f *flawed) isMalware() bool {
	return slices.ContainsFunc(f.findings, func(finding *model.Finding) bool { return finding.Kind == model.Malware })
}

// aim notes the first targets of the flawed packages. It costs far less than plan, which then seldom meets a new advisory.
func (p *project) aim() {
	names := make([]string, len(p.flawed))
	for i, f := range p.flawed {
		names[i] = f.Name
	}
	p.prefetch(names)
	p.assumed = nil
	for _, f := range p.flawed {
		p.smallest(f, anyVersion)
	}
}

func (p *project) plan() {
	p.assumed, p.obstacles = nil, map[*flawed]string{}
	p.steps = plannerFor(p.lockfile.Manager)(p)
}

func (p *project) release(name, version string) model.Release {
	return model.Release{Ecosystem: p.lockfile.Ecosystem, Name: name, Version: version}
}

// published gives the registry's versions of a package, or nil when they cannot be had.
func (p *project) published(name string) *registry.Package {
	if _, asked := p.listings[name]; !asked && p.registry != nil {
		p.prefetch([]string{name})
	}
	return p.listings[name]
}

// prefetch asks for packages side by side, so that published need not wait for each.
func (p *project) prefetch(names []string) {
	if p.registry == nil {
		return
	}
	var wanted []string
	for _, name := range names {
		if _, asked := p.listings[name]; asked {
			continue
		}
		if len(p.listings) >= maxListings {
			p.fail(p.lockfile.Path, errors.New("too many packages to ask the registry about"))
			break
		}
		p.listings[name], wanted = nil, append(wanted, name)
	}
	listings, errs := make([]*registry.Package, len(wanted)), make([]error, len(wanted))
	parallel.Limit(maxRequests, len(wanted), func(i int) {
		listings[i], errs[i] = p.registry.Package(p.ctx, p.lockfile.Ecosystem, wanted[i])
	})
	for i, name := range wanted {
		if p.fail(name, errs[i]); errs[i] == nil {
			p.listings[name] = listings[i]
		}
	}
}

// requirements gives what a version asks of its dependencies, if the registry can say.
func (p *project) requirements(name, version string) (requirements []registry.Requirement, ok bool) {
	if p.published(name) == nil {
		return nil, false
	}
	requirements, err := p.registry.Requirements(p.ctx, p.release(name, version))
	if errors.Is(err, registry.ErrUnbuilt) {
		p.unbuilt = union(p.unbuilt, []string{name})
	} else {
		p.fail(name, err)
	}
	return requirements, err == nil
}

// fail records a registry's failure for the report. A private or unknown name is an answer, not a failure.
func (p *project) fail(name string, err error) {
	if err != nil && !errors.Is(err, registry.ErrPrivate) && !errors.Is(err, registry.ErrNotFound) {
		p.failures = append(p.failures, name+": "+err.Error())
	}
}
