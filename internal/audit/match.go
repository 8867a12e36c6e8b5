// Package audit turns dependency graphs into findings.
package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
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
	Matches
	withheld func(model.Ecosystem, string) bool
	flaws    map[model.Release][]flaw
	texts    map[string]model.Advisory
	// stdlibHome names, for each version of Go, the one lockfile that its findings are reported in.
	stdlibHome map[string]*model.Lockfile
}

// Match looks each distinct release up once. The names that withheld picks, if it is not nil,
// never reach the source.
func Match(ctx context.Context, source advisory.Source, lockfiles []model.Lockfile, withheld func(model.Ecosystem, string) bool) Matches {
	if withheld == nil {
		withheld = func(model.Ecosystem, string) bool { return false }
	}
	m := &matcher{
		withheld:   withheld,
		flaws:      map[model.Release][]flaw{},
		texts:      map[string]model.Advisory{},
		stdlibHome: map[string]*model.Lockfile{},
	}
	if releases := m.survey(lockfiles); len(releases) > 0 {
		answer, err := source.Lookup(ctx, releases)
		m.Database, m.Problems = answer.Database, answer.Problems
		if err != nil {
			m.Problems = append(m.Problems, model.Problem{Message: "cannot look up advisories: " + err.Error()})
		}
		for release, records := range answer.Records {
			m.flaws[release] = flawsOf(release, records)
		}
	}
	m.reserve(lockfiles)
	for i := range lockfiles {
		m.report(&lockfiles[i])
	}
	for _, id := range slices.Sorted(maps.Keys(m.texts)) {
		m.Advisories = append(m.Advisories, m.texts[id])
	}
	return m.Matches
}

// survey lists the releases to look up and gives each version of Go its home.
func (m *matcher) survey(lockfiles []model.Lockfile) []model.Release {
	var releases []model.Release
	seen := map[model.Release]struct{}{}
	for i := range lockfiles {
		lockfile := &lockfiles[i]
		for j := range lockfile.Packages {
			p := &lockfile.Packages[j]
			if p.Source == model.Local || p.Name == "" || p.Version == "" || m.withheld(lockfile.Ecosystem, p.Name) {
				continue
			}
			release := lockfile.Release(p)
			if seen[release] = struct{}{}; len(seen) > len(releases) {
				releases = append(releases, release)
			}
			if isStdlib(release) {
				if home := m.stdlibHome[p.Version]; home == nil || model.IsExample(home.Path) && !model.IsExample(lockfile.Path) {
					m.stdlibHome[p.Version] = lockfile
				}
			}
		}
	}
	return releases
}

func isStdlib(release model.Release) bool {
	return release.Ecosystem == model.Go && release.Name == advisory.Stdlib
}

// reserve makes room for the findings at once: they are large, and growing the list would copy them often.
func (m *matcher) reserve(lockfiles []model.Lockfile) {
	count := 0
	for i := range lockfiles {
		for j := range lockfiles[i].Packages {
			count += len(m.flaws[lockfiles[i].Release(&lockfiles[i].Packages[j])])
		}
	}
	m.Findings = make([]model.Finding, 0, count)
}

func (m *matcher) report(lockfile *model.Lockfile) {
	var tracer *model.Tracer
	for i := range lockfile.Packages {
		p := &lockfile.Packages[i]
		release := lockfile.Release(p)
		flaws := m.flaws[release]
		if reason := m.whyUnchecked(lockfile.Ecosystem, p); reason != "" {
			m.Unchecked = append(m.Unchecked, model.Unchecked{
				Lockfile: lockfile.Path, Package: p.Name, Version: p.Version, Reason: reason, Namesakes: namesakes(p, flaws),
			})
			continue
		}
		if len(flaws) == 0 || isStdlib(release) && m.stdlibHome[p.Version] != lockfile {
			continue
		}
		if tracer == nil {
			tracer = model.NewTracer(lockfile.Packages)
		}
		paths, workspaces := tracer.Explain(i, maxPaths)
		for j := range flaws {
			finding := flaws[j].in(lockfile, p)
			finding.Paths, finding.Workspaces = slices.Clip(paths), slices.Clip(workspaces)
			m.Findings = append(m.Findings, finding)
			if _, ok := m.texts[finding.ID]; !ok {
				m.texts[finding.ID] = flaws[j].text()
			}
		}
	}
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
