package policy

import (
	"fmt"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// compare marks which of result's findings and unchecked packages are new, and fills in result.Base.
// former are the findings of the altered lockfiles and the base's misdirected downloads.
// Nothing counts as fixed or removed in the files that are unread in the head.
func (l *lineage) compare(result *model.Result, former []model.Finding, unread map[string]bool) {
	was, is := indexFlaws(former), indexFlaws(result.Findings)
	for i := range result.Findings {
		result.Findings[i].New = l.isNew(&result.Findings[i], was)
	}
	swapped := l.markUnchecked(result.Unchecked)
	for _, f := range former {
		if unread[f.Lockfile] || len(is.like(&f, l.heirs[f.Lockfile])) > 0 || l.stillInstalled(&f) {
			continue
		}
		heirs := l.heirs[f.Lockfile]
		if at := slices.IndexFunc(heirs, func(heir *model.Lockfile) bool { return swapped[place{heir.Path, f.Package}] }); at >= 0 {
			result.Notes = append(result.Notes, model.Problem{Path: heirs[at].Path, Message: fmt.Sprintf(
				"%s now comes from a source that cannot be checked, so %s of version %s does not count as fixed", f.Package, f.ID, f.Version)})
			continue
		}
		f.New = false
		result.Base.Fixed = append(result.Base.Fixed, f)
	}
	model.SortFindings(result.Base.Fixed)
	result.Base.Changes = l.changes(unread)
	result.Notes = append(result.Notes, l.newHosts()...)
}

// place is a package name in a lockfile.
type place struct{ lockfile, name string }

type flawIndex map[place][]*model.Finding

func placeOf(f *model.Finding, lockfile string) place {
	if isToolchain(f) {
		lockfile = ""
	}
	return place{lockfile, f.Package}
}

func isToolchain(f *model.Finding) bool { return f.Ecosystem == model.Go && f.Package == model.Stdlib }

func indexFlaws(findings []model.Finding) flawIndex {
	index := flawIndex{}
	for i := range findings {
		at := placeOf(&findings[i], findings[i].Lockfile)
		index[at] = append(index[at], &findings[i])
	}
	return index
}

// like gives the findings of f's flaw, in any version of its package, in lockfiles.
func (x flawIndex) like(f *model.Finding, lockfiles []*model.Lockfile) (found []*model.Finding) {
	if isToolchain(f) {
		lockfiles = []*model.Lockfile{{}}
	}
	ids := f.IDs()
	for _, lockfile := range lockfiles {
		for _, other := range x[placeOf(f, lockfile.Path)] {
			sameFlaw := slices.Contains(ids, other.ID) || slices.ContainsFunc(other.Aliases, func(id string) bool { return slices.Contains(ids, id) })
			if sameFlaw && (f.Kind != model.Tampering || f.Summary == other.Summary) {
				found = append(found, other)
			}
		}
	}
	return found
}

func (l *lineage) isNew(f *model.Finding, was flawIndex) bool {
	for _, old := range was.like(f, l.origins[f.Lockfile]) {
		if !isPromoted(old.Scope, f.Scope) {
			return false
		}
	}
	if f.Kind == model.Tampering {
		return true
	}
	// The version decides, not the base's findings: a source may have been asked about the head alone.
	holds := func(old *model.Lockfile) bool {
		return slices.ContainsFunc(named(old, f.Package), func(p model.Package) bool {
			return p.Version == f.Version && p.Source == model.Registry && !isPromoted(p.Scope, f.Scope)
		})
	}
	if isToolchain(f) {
		return !slices.ContainsFunc(l.base, func(old model.Lockfile) bool { return old.Ecosystem == model.Go && holds(&old) })
	}
	return !slices.ContainsFunc(l.origins[f.Lockfile], holds)
}

func isPromoted(from, to model.Scope) bool {
	return (from == model.Dev || from == model.Example) && to.Exposure() > from.Exposure()
}

// stillInstalled keeps a flaw from counting as fixed merely because the head's look-up failed.
func (l *lineage) stillInstalled(f *model.Finding) bool {
	return f.Kind != model.Tampering && slices.ContainsFunc(l.heirs[f.Lockfile], func(heir *model.Lockfile) bool {
		return slices.ContainsFunc(named(heir, f.Package), func(p model.Package) bool { return p.Version == f.Version && p.Source == model.Registry })
	})
}

// markUnchecked marks the sources that the base lacked, and gives their places.
func (l *lineage) markUnchecked(unchecked []model.Unchecked) map[place]bool {
	lockfiles, fresh := map[string]*model.Lockfile{}, map[place]bool{}
	for i := range l.head {
		lockfiles[l.head[i].Path] = &l.head[i]
	}
	for i := range unchecked {
		u := &unchecked[i]
		u.New = slices.ContainsFunc(named(lockfiles[u.Lockfile], u.Package), func(p model.Package) bool {
			return p.Version == u.Version && !l.had(u.Lockfile, &p)
		})
		if u.New {
			fresh[place{u.Lockfile, u.Package}] = true
		}
	}
	return fresh
}

func (l *lineage) had(lockfile string, p *model.Package) bool {
	for old := range l.before(lockfile, p.Name) {
		if sameCode(old, p) {
			return true
		}
	}
	return false
}

// sameCode compares two packages of one name. A project's own packages change with it, whatever their version.
func sameCode(a, b *model.Package) bool {
	return a.Source == b.Source && (a.Source == model.Local || a.Version == b.Version && (a.Source == model.Registry || a.URL == b.URL))
}
