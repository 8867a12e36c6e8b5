package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/model"
)

// DependencyPrefix begins a path in a dependency's source: dep:NAME@VERSION/PATH.
const DependencyPrefix = "dep:"

// Downloads stay in memory for the run.
const maxDownloads = 100

// source is the guarded files of one release.
type source struct {
	root *guard.Root
	// inCheckout marks a copy that may differ from the published release.
	inCheckout bool
}

// place is a path in the checkout or in a dependency.
type place struct {
	source
	// prefix and name together are the path as the model writes it.
	prefix, name string
}

func (at place) explain(p *page) {
	if at.inCheckout {
		p.note("From the copy installed in the project.")
	}
}

// member is a package of the audited graph.
type member struct {
	lockfile *model.Lockfile
	index    int
}

func (m member) pkg() *model.Package { return &m.lockfile.Packages[m.index] }

// members gives the packages that a name, with or without @version, means.
func (b *Box) members(query string) (found []member) {
	if b.Result == nil {
		return nil
	}
	for i := range b.Result.Lockfiles {
		lockfile := &b.Result.Lockfiles[i]
		for index := range lockfile.Packages {
			if lockfile.Packages[index].Answers(lockfile.Ecosystem, query) {
				found = append(found, member{lockfile, index})
			}
		}
	}
	return found
}

// further gives a release of Box.Further as the one member of a graph of its own.
func (b *Box) further(query string) []member {
	for _, release := range b.Further {
		if p := (model.Package{Name: release.Name, Version: release.Version, Source: model.Registry}); p.Answers(release.Ecosystem, query) {
			return []member{{lockfile: &model.Lockfile{Ecosystem: release.Ecosystem, Packages: []model.Package{p}}}}
		}
	}
	return nil
}

// SplitDependencyPath reads the NAME@VERSION/PATH that follows DependencyPrefix. A name may hold slashes; a version does not.
func SplitDependencyPath(text string) (label, file string, ok bool) {
	name, rest := model.CutLabel(text)
	version, file, _ := strings.Cut(rest, "/")
	return name + "@" + version, file, name != text
}

func (s *Session) locate(ctx context.Context, name string) (place, error) {
	name, inDependency := strings.CutPrefix(name, DependencyPrefix)
	if !inDependency {
		return place{root: s.box.Checkout, name: name}, nil
	}
	if !s.allows(DependencySource) {
		return place{}, guard.Withheld
	}
	label, rest, ok := SplitDependencyPath(name)
	if !ok {
		return place{}, errors.New("write dep:NAME@VERSION/PATH; dependency_graph gives the versions")
	}
	members := s.box.members(label)
	if len(members) == 0 {
		members = s.box.further(label)
	}
	if len(members) == 0 {
		return place{}, guard.Denial("no such package and version in the audited graph")
	}
	release := members[0].lockfile.Release(members[0].pkg())
	for _, other := range members {
		if other.lockfile.Release(other.pkg()) != release {
			return place{}, errors.New("several packages answer to this name and version")
		}
	}
	found, err := s.box.sources.Try(release, func() (source, error) { return s.box.find(ctx, release, members) })
	s.settled = err == nil && !found.inCheckout
	return place{found, DependencyPrefix + members[0].pkg().Label() + "/", rest}, err
}

func (b *Box) find(ctx context.Context, release model.Release, members []member) (source, error) {
	published := false
	for _, m := range members {
		if root := installed(b.Checkout, m); root != nil {
			return source{root, true}, nil
		}
		published = published || m.pkg().Source == model.Registry
	}
	if !published {
		return source{}, errors.New("the package is not installed, and does not come from a registry")
	}
	if b.Private != nil && b.Private(release.Ecosystem, release.Name) {
		return source{}, guard.Denial("the package is private and not installed in the project")
	}
	if root := cached(release, b.Getenv); root != nil {
		return source{root: root}, nil
	}
	if b.Download == nil {
		return source{}, errors.New("the package is not installed, and this run downloads nothing")
	}
	if b.downloads.Add(1) > maxDownloads {
		return source{}, guard.Denial(fmt.Sprintf("a run downloads at most %d packages", maxDownloads))
	}
	files, err := b.Download(ctx, release)
	if err != nil {
		// The cause can name the user's registry, which is not the model's to know.
		return source{}, errors.New("the package's source could not be downloaded")
	}
	return source{root: guard.Dependency(files)}, nil
}
