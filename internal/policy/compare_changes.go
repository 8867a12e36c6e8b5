package policy

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// changes lists the packages that were added, removed or moved to another version or source.
func (l *lineage) changes(unread map[string]bool) []model.DependencyChange {
	var changes []model.DependencyChange
	base, carriedOn := map[string]*model.Lockfile{}, map[string]bool{}
	for i := range l.base {
		base[l.base[i].Path] = &l.base[i]
	}
	for i := range l.head {
		head := &l.head[i]
		former := cmp.Or(base[l.formerPath[head.Path]], &model.Lockfile{})
		carriedOn[former.Path] = true
		changes = append(changes, diff(former, head, unread[head.Path])...)
	}
	for i := range l.base {
		if old := &l.base[i]; !carriedOn[old.Path] {
			changes = append(changes, diff(old, &model.Lockfile{Path: old.Path, Ecosystem: old.Ecosystem}, unread[old.Path])...)
		}
	}
	slices.SortStableFunc(changes, func(a, b model.DependencyChange) int {
		return cmp.Or(cmp.Compare(a.Lockfile, b.Lockfile), cmp.Compare(a.Package, b.Package))
	})
	return changes
}

func diff(old, head *model.Lockfile, partlyRead bool) (changes []model.DependencyChange) {
	added, removed := onlyIn(head, old), onlyIn(old, head)
	for name, packages := range added {
		for _, p := range packages {
			change := model.DependencyChange{Lockfile: head.Path, Package: name, To: shownVersion(p), Direct: p.Direct, Scope: p.Scope, Source: p.Source}
			if gone := removed[name]; len(gone) > 0 {
				change.From, removed[name] = shownVersion(gone[0]), gone[1:]
			} else if p.Source == model.Local {
				continue
			}
			changes = append(changes, change)
		}
	}
	for name, packages := range removed {
		for _, p := range packages {
			if p.Source != model.Local && !partlyRead {
				changes = append(changes, model.DependencyChange{Lockfile: head.Path, Package: name, From: shownVersion(p), Direct: p.Direct, Scope: p.Scope})
			}
		}
	}
	return changes
}

// onlyIn gives the packages of l that other lacks, by name and with the newest first.
func onlyIn(l, other *model.Lockfile) map[string][]*model.Package {
	found := map[string][]*model.Package{}
	for i := range l.Packages {
		p := &l.Packages[i]
		if !slices.ContainsFunc(named(other, p.Name), func(o model.Package) bool { return sameCode(&o, p) }) {
			found[p.Name] = append(found[p.Name], p)
		}
	}
	for _, packages := range found {
		slices.SortStableFunc(packages, func(a, b *model.Package) int { return version.Compare(l.Ecosystem, b.Version, a.Version) })
	}
	return found
}

// shownVersion is never empty, since that means absent.
func shownVersion(p *model.Package) string {
	return cmp.Or(p.Version, string(p.Source), "unknown")
}

// newHosts points out downloads from a host that a project did not use before. It may be a mirror, so it is only a note.
func (l *lineage) newHosts() (notes []model.Problem) {
	for i := range l.head {
		head, known := &l.head[i], map[string]bool{}
		for _, old := range l.origins[head.Path] {
			for j := range old.Packages {
				known[hostOf(&old.Packages[j])] = true
			}
		}
		if delete(known, ""); len(known) == 0 {
			continue
		}
		for j := range head.Packages {
			p := &head.Packages[j]
			if host := hostOf(p); host != "" && !known[host] {
				known[host] = true
				notes = append(notes, model.Problem{Path: cmp.Or(p.File, head.Path), Line: p.Line,
					Message: fmt.Sprintf("%s is downloaded from %s, which the base did not use", p.Label(), host)})
			}
		}
	}
	return notes
}

func hostOf(p *model.Package) string {
	if address, err := url.Parse(p.URL); err == nil && p.Source == model.Registry {
		return address.Hostname()
	}
	return ""
}
