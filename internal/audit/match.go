// Package audit turns dependency graphs into findings.
package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

const (
	maxPaths  = 5
	sourceOSV = "osv"
)

// Matches is what the advisories say about a set of lockfiles.
type Matches struct {
	// Findings are in the order of the lockfiles and their packages, then by id.
	Findings []model.Finding
	// Advisories holds the text of each finding's id, sorted by id.
	Advisories []model.Advisory
	Unchecked  []model.Unchecked
	Problems   []model.Problem
	Database   model.Database
}

// matcher holds what is worked out once for all lockfiles.
type matcher struct {
	withheld func(model.Ecosystem, string) bool
	// releases holds each release that is looked up, and flaws what is wrong with it.
	releases []model.Release
	flaws    [][]flaw
	// stdlibHome names, for each version of Go, the one entry that gets its findings: the first that is no example.
	stdlibHome map[string]*model.Package
}

// notLookedUp stands for the place in matcher.releases of a package that has none.
const notLookedUp = -1

// hit is a package that has findings.
type hit struct {
	node  int
	flaws []flaw
	// first is the place of its first finding among all.
	first int
}

// Match looks each distinct release up once. The names that withheld picks, if it is not nil,
// never reach the source.
func Match(ctx context.Context, source advisory.Source, lockfiles []model.Lockfile, withheld func(model.Ecosystem, string) bool) Matches {
	if withheld == nil {
		withheld = func(model.Ecosystem, string) bool { return false }
	}
	m := &matcher{withheld: withheld, stdlibHome: map[string]*model.Package{}}
	var matches Matches
	places := m.survey(lockfiles)
	if len(m.releases) > 0 {
		answer, err := source.Lookup(ctx, slices.Clip(m.releases))
		matches.Database, matches.Problems = answer.Database, answer.Problems
		if err != nil {
			matches.Problems = append(matches.Problems, model.Problem{Message: "cannot look up advisories: " + err.Error()})
		}
		m.flaws = make([][]flaw, len(m.releases))
		parallel.Each(len(m.releases), func(i int) {
			if records := answer.Records[m.releases[i]]; len(records) > 0 {
				m.flaws[i] = flawsOf(m.releases[i], records)
			}
		})
	}
	hits, count := m.sift(lockfiles, places, &matches)
	// Findings are large, so each is made in its final place.
	matches.Findings = make([]model.Finding, count)
	parallel.Each(len(lockfiles), func(i int) { report(&lockfiles[i], hits[i], matches.Findings) })
	matches.Advisories = textsOf(slices.Concat(hits...))
	return matches
}

// survey lists the releases to look up and gives each version of Go its home. It tells, by lockfile
// and package, the place in that list.
func (m *matcher) survey(lockfiles []model.Lockfile) (places [][]int) {
	total := 0
	for i := range lockfiles {
		total += len(lockfiles[i].Packages)
	}
	seen := make(map[model.Release]int, total/2)
	m.releases, places = make([]model.Release, 0, total/2), make([][]int, len(lockfiles))
	for i := range lockfiles {
		lockfile := &lockfiles[i]
		places[i] = make([]int, len(lockfile.Packages))
		for j := range lockfile.Packages {
			p := &lockfile.Packages[j]
			if p.Source == model.Local || p.Name == "" || p.Version == "" || m.withheld(lockfile.Ecosystem, p.Name) {
				places[i][j] = notLookedUp
				continue
			}
			release := lockfile.Release(p)
			place, known := seen[release]
			if !known {
				place = len(m.releases)
				seen[release], m.releases = place, append(m.releases, release)
			}
			places[i][j] = place
			if isStdlib(release) {
				if home := m.stdlibHome[p.Version]; home == nil || home.Scope == model.Example && p.Scope != model.Example {
					m.stdlibHome[p.Version] = p
				}
			}
		}
	}
	return places
}

func isStdlib(release model.Release) bool {
	return release.Ecosystem == model.Go && release.Name == model.Stdlib
}

// sift adds the unchecked packages to matches. It gives each lockfile's hits, and the number of findings.
func (m *matcher) sift(lockfiles []model.Lockfile, places [][]int, matches *Matches) (hits [][]hit, count int) {
	hits = make([][]hit, len(lockfiles))
	for i := range lockfiles {
		lockfile := &lockfiles[i]
		for node, place := range places[i] {
			p := &lockfile.Packages[node]
			var flaws []flaw
			if place != notLookedUp {
				flaws = m.flaws[place]
			}
			if reason := m.whyUnchecked(lockfile.Ecosystem, p); reason != "" {
				matches.Unchecked = append(matches.Unchecked, model.Unchecked{
					Lockfile: lockfile.Path, Package: p.Name, Version: p.Version, Reason: reason, Namesakes: namesakes(p, flaws),
				})
			} else if len(flaws) > 0 && (!isStdlib(m.releases[place]) || m.stdlibHome[p.Version] == p) {
				hits[i] = append(hits[i], hit{node, flaws, count})
				count += len(flaws)
			}
		}
	}
	return hits, count
}

// report fills in one lockfile's share of the findings.
func report(lockfile *model.Lockfile, hits []hit, findings []model.Finding) {
	if len(hits) == 0 {
		return
	}
	tracer := model.NewTracer(lockfile.Packages)
	for _, h := range hits {
		paths, workspaces := tracer.Explain(h.node, maxPaths)
		for i := range h.flaws {
			finding := &findings[h.first+i]
			*finding = h.flaws[i].in(lockfile, &lockfile.Packages[h.node])
			finding.Paths, finding.Workspaces = slices.Clip(paths), slices.Clip(workspaces)
		}
	}
}

// textsOf gives the text of each id as its first finding has it, sorted by id.
func textsOf(hits []hit) []model.Advisory {
	first := map[string]*flaw{}
	for _, h := range hits {
		for i := range h.flaws {
			if f := &h.flaws[i]; first[f.id] == nil {
				first[f.id] = f
			}
		}
	}
	texts := slices.Grow([]model.Advisory(nil), len(first))
	for _, id := range slices.Sorted(maps.Keys(first)) {
		texts = append(texts, first[id].text())
	}
	return texts
}

// whyUnchecked is empty for a package that advisories can be matched to.
func (m *matcher) whyUnchecked(ecosystem model.Ecosystem, p *model.Package) string {
	switch {
	case p.Source == model.Local:
		return model.ReasonLocal
	case p.Source == model.Git:
		return "git source, not verified"
	case p.Source != model.Registry:
		return "tarball source, not verified"
	case m.withheld(ecosystem, p.Name):
		return "private package"
	case p.Name == "" || p.Version == "":
		return "no version"
	}
	return ""
}

// namesakes gives the flaws that a fork may share. Malware is left out: it is what someone else
// published under the name.
func namesakes(p *model.Package, flaws []flaw) []string {
	var ids []string
	for i := range flaws {
		if p.Source != model.Local && flaws[i].kind != model.Malware {
			ids = append(ids, flaws[i].id)
		}
	}
	return ids
}
