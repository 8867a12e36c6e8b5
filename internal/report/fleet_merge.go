package report

import (
	"cmp"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// The flaws and upgrades of many repositories, joined. Ignored findings are in neither.

// spread says how far a flaw or an upgrade reaches.
type spread struct {
	Findings     int      `json:"findings"`
	Blocking     int      `json:"blocking"`
	Repositories []string `json:"repositories"`
	members      findings
}

// add relies on being given one repository after another.
func (s *spread) add(name string, f *model.Finding) {
	s.Findings++
	if f.Blocking {
		s.Blocking++
	}
	if last := len(s.Repositories) - 1; last < 0 || s.Repositories[last] != name {
		s.Repositories = append(s.Repositories, name)
	}
	s.members = append(s.members, f)
}

type fleetFlaw struct {
	ID       string         `json:"id"`
	Kind     model.Kind     `json:"kind"`
	Severity model.Severity `json:"severity"`
	Summary  string         `json:"summary"`
	spread
	Places []flawPlace `json:"places"`
	worst  *model.Finding
}

type flawPlace struct {
	Repository string `json:"repository"`
	Lockfile   string `json:"lockfile"`
	Package    string `json:"package"`
	Version    string `json:"version"`
	Fixed      string `json:"fixed"`
	Blocking   bool   `json:"blocking"`
}

// fleetFlaws joins findings by any of their ids, since two scans can know a flaw by different ones.
func fleetFlaws(repositories []repository) (all []*fleetFlaw) {
	byID := map[string]*fleetFlaw{}
	for _, repo := range repositories {
		for _, f := range unignored(repo.result) {
			ids := f.IDs()
			if !hasAdvisory(f) {
				ids = []string{f.ID + " " + f.Package}
			}
			var flaw *fleetFlaw
			for _, id := range ids {
				flaw = cmp.Or(flaw, byID[id])
			}
			if flaw == nil {
				flaw = &fleetFlaw{}
				all = append(all, flaw)
			}
			for _, id := range ids {
				byID[id] = cmp.Or(byID[id], flaw)
			}
			if flaw.worst == nil || f.GateSeverity().Rank() > flaw.worst.GateSeverity().Rank() {
				flaw.worst, flaw.ID, flaw.Kind, flaw.Severity, flaw.Summary = f, f.ID, f.Kind, f.Severity, f.Summary
			}
			flaw.add(repo.Name, f)
			flaw.Places = append(flaw.Places, flawPlace{repo.Name, f.Lockfile, f.Package, f.Version, f.Fixed, f.Blocking})
		}
	}
	slices.SortStableFunc(all, func(a, b *fleetFlaw) int {
		return cmp.Or(min(b.Blocking, 1)-min(a.Blocking, 1), b.danger()-a.danger(), len(b.Repositories)-len(a.Repositories), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// danger is the gate's severity, with malware and what is exploited above the rest.
func (f *fleetFlaw) danger() int {
	switch rank := f.worst.GateSeverity().Rank(); {
	case f.Kind == model.Malware:
		return rank + 2
	case f.Kind == model.Notice:
		return 0
	case f.worst.Exploited:
		return rank + 1
	default:
		return rank
	}
}

type fleetUpgrade struct {
	Ecosystem model.Ecosystem `json:"ecosystem"`
	Package   string          `json:"package"`
	// To holds each version that some repository's plan moves to; it is empty for a removal.
	To []string `json:"to"`
	spread
}

// fleetUpgrades joins the plans' steps by package, what clears most first.
func fleetUpgrades(repositories []repository) (all []*fleetUpgrade) {
	byPackage := map[model.Release]*fleetUpgrade{}
	for _, repo := range repositories {
		steps := newPlan(repo.result)
		for _, f := range unignored(repo.result) {
			name, to := steps.move(f)
			if to == "" && f.Kind != model.Malware {
				continue
			}
			key := model.Release{Ecosystem: f.Ecosystem, Name: name}
			if to == "" {
				key.Version = string(model.Remove)
			}
			if byPackage[key] == nil {
				byPackage[key] = &fleetUpgrade{Ecosystem: f.Ecosystem, Package: name}
				all = append(all, byPackage[key])
			}
			u := byPackage[key]
			u.add(repo.Name, f)
			if to != "" && !slices.Contains(u.To, to) {
				u.To = append(u.To, to)
			}
		}
	}
	for _, u := range all {
		slices.SortFunc(u.To, func(a, b string) int { return version.Compare(u.Ecosystem, b, a) })
	}
	slices.SortStableFunc(all, func(a, b *fleetUpgrade) int {
		return cmp.Or(min(len(a.To), 1)-min(len(b.To), 1), b.Blocking-a.Blocking, b.Findings-a.Findings, cmp.Compare(a.Package, b.Package))
	})
	return all
}

// move gives the package and version that clear a finding: its step's, or else its own fix.
func (p *plan) move(f *model.Finding) (name, to string) {
	if s := p.stepOf[f]; s != nil {
		if s.To != "" {
			return s.Package, s.To
		}
		for _, c := range s.Changes {
			if c.Package == f.Package && c.From == f.Version && c.To != "" {
				return c.Package, c.To
			}
		}
	}
	return f.Package, f.Fixed
}
