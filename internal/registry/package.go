package registry

import (
	"cmp"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// Package is what a registry knows of a name. It is shared between callers and must not be changed.
type Package struct {
	Ecosystem model.Ecosystem
	Name      string
	// Latest is npm's latest tag if that is stable, else the newest stable version that is not
	// yanked. It is empty when there is none.
	Latest string
	// Versions are oldest first.
	Versions []Version

	from endpoint
}

// Version is one published version.
type Version struct {
	Version string
	// Yanked also stands for Go's retracted.
	Yanked bool
	// Deprecated is the publisher's notice: of this version in npm, of the whole module in Go.
	Deprecated string
	// Runtime is engines.node, Requires-Python or rust-version.
	Runtime string

	// archive is the address that an npm or Python registry gives for the download.
	archive string
	// hasMetadata says that a Python index serves the archive's metadata beside it.
	hasMetadata bool
	// requirements is set where the list of versions holds them.
	requirements func() ([]Requirement, error)
}

// Requirement is what a version asks of one dependency. Development dependencies are left out.
type Requirement struct {
	// Name is the registry's name, never an alias.
	Name string
	// Range is as published, and so in npm and Python may be a tag or an address, which
	// version.ParseRange refuses. Empty means any version. In Go it is the minimum version.
	Range string
	// Optional marks npm's optional dependencies and optional peers, and Cargo's optional dependencies.
	Optional bool
	Peer     bool
	// Marker is Python's condition, extra == "x" included, or Cargo's target.
	Marker string
}

// Find gives a version in any spelling that the ecosystem takes as equal, or nil.
func (p *Package) Find(v string) *Version {
	at, found := slices.BinarySearchFunc(p.Versions, v, func(known Version, v string) int {
		return version.Compare(p.Ecosystem, known.Version, v)
	})
	if !found {
		return nil
	}
	return &p.Versions[at]
}

// settle sorts the versions, and works Latest out unless the registry named a usable one.
func (p *Package) settle() {
	slices.SortFunc(p.Versions, func(a, b Version) int {
		return cmp.Or(version.Compare(p.Ecosystem, a.Version, b.Version), cmp.Compare(a.Version, b.Version))
	})
	usable := func(v *Version) bool { return v != nil && !v.Yanked && version.Stable(p.Ecosystem, v.Version) }
	if p.Latest != "" && usable(p.Find(p.Latest)) {
		return
	}
	p.Latest = ""
	for _, v := range slices.Backward(p.Versions) {
		if usable(&v) {
			p.Latest = v.Version
			return
		}
	}
}
