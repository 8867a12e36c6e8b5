package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/version"
)

// freshness is one direct dependency and what its registry says of it.
type freshness struct {
	model.Outdated
	ecosystem model.Ecosystem
	err       error
}

// StartOutdated begins to look the direct dependencies up, and gives the function that waits for the
// answers. It is done with the lockfiles when it returns. What ctx cuts short counts as failed.
func StartOutdated(ctx context.Context, client *registry.Client, lockfiles []model.Lockfile) (wait func() ([]model.Outdated, model.Layer)) {
	var all []*freshness
	queues := map[model.Ecosystem][]*freshness{}
	for _, lockfile := range lockfiles {
		for i := range lockfile.Packages {
			p := &lockfile.Packages[i]
			if !p.Direct || p.Source != model.Registry || p.Scope == model.Example || p.Version == "" || lockfile.Ecosystem == model.Go && p.Name == model.Stdlib {
				continue
			}
			f := &freshness{Lockfile: lockfile.Path, Package: p.Name, Current: p.Version, ecosystem: lockfile.Ecosystem}
			all, queues[f.ecosystem] = append(all, f), append(queues[f.ecosystem], f)
		}
	}
	var workers sync.WaitGroup
	for _, list := range queues {
		workers.Go(func() {
			// A registry that hangs must leave the client's other connections to the rest.
			parallel.Limit(fetch.Parallel/2, len(list), func(i int) {
				f := list[i]
				if f.err = f.lookUp(ctx, client); f.err != nil && ctx.Err() != nil {
					f.err = context.Cause(ctx)
				}
			})
		})
	}
	return func() ([]model.Outdated, model.Layer) {
		workers.Wait()
		var outdated []model.Outdated
		for _, f := range all {
			if f.Bump != "" || f.Deprecated != "" || f.Yanked {
				outdated = append(outdated, f.Outdated)
			}
		}
		return outdated, describeLookUps(all)
	}
}

func (f *freshness) lookUp(ctx context.Context, client *registry.Client) error {
	p, err := client.Package(ctx, f.ecosystem, f.Package)
	if err != nil {
		return err
	}
	if installed := p.Find(f.Current); installed != nil {
		f.Deprecated, f.Yanked = installed.Deprecated, installed.Yanked
	}
	latest := p.Latest
	switch f.ecosystem {
	case model.Go:
		// The notice is the module's, so it also holds for a pseudo-version, which no list has.
		f.Deprecated = p.Versions[0].Deprecated
		var majors []*registry.Package
		if majors, err = client.NewerMajors(ctx, f.Package); len(majors) > 0 {
			latest = majors[len(majors)-1].Latest
		}
	case model.Maven:
		latest = ""
		for _, v := range p.Versions {
			if version.Stable(model.Maven, v.Version) && sameMavenSeries(f.Current, v.Version) {
				latest = v.Version
			}
		}
	}
	f.Latest = f.Current
	if latest != "" && version.Compare(f.ecosystem, latest, f.Current) > 0 {
		f.Latest, f.Bump = latest, version.Bump(f.ecosystem, f.Current, latest)
	}
	return err
}

// sameMavenSeries tells a successor from what merely sorts later: a build for another platform, as
// 33.0-jre is to 32.0-android, or a release from the days of dated versions, as 20040616 is to 3.2.2.
func sameMavenSeries(current, candidate string) bool {
	dated := func(v string) bool { return len(v)-len(strings.TrimLeft(v, "0123456789")) >= len("20040616") }
	platform := func(v string) string {
		last := v[strings.LastIndexAny(v, ".-")+1:]
		if last == "android" || strings.HasPrefix(last, "jre") && last != "jre" {
			return last
		}
		return ""
	}
	return (dated(current) || !dated(candidate)) && (platform(current) == "" || platform(current) == platform(candidate))
}

func describeLookUps(all []*freshness) model.Layer {
	var failed []string
	var cause error
	private := 0
	for _, f := range all {
		if errors.Is(f.err, registry.ErrPrivate) {
			private++
		} else if f.err != nil {
			failed = append(failed, f.Package)
			// A registry's failure says more than one name that it lacks.
			if cause == nil || errors.Is(cause, registry.ErrNotFound) && !errors.Is(f.err, registry.ErrNotFound) {
				cause = fmt.Errorf("%s: %w", f.Package, f.err)
			}
		}
	}
	layer := model.Layer{Name: model.OutdatedLayer, Outcome: model.Ran}
	layer.Detail = fmt.Sprintf("%d of %d direct dependencies looked up", len(all)-len(failed)-private, len(all))
	if private > 0 {
		layer.Detail += fmt.Sprintf("; %d private and not asked for", private)
	}
	if cause != nil {
		slices.Sort(failed)
		layer.Outcome = model.Failed
		if failed = slices.Compact(failed); len(failed) == 1 {
			cause = errors.Unwrap(cause)
		}
		layer.Detail += fmt.Sprintf("; not %s (%v)", model.Enumerate(failed), cause)
	}
	return layer
}
