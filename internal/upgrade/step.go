package upgrade

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// step is an upgrade in the making. Plan derives Clears, Fixes, Findings and Severity from clears.
type step struct {
	model.Upgrade
	clears []*model.Finding
	// leads puts the step before the others of its lockfile, removals aside, because it names a version or line that they may move.
	leads bool
	// pinnedIn are the included files whose own step may make this one needless.
	pinnedIn []string
}

// newStep describes a change of one package. The caller adds the command or edit.
func (p *project) newStep(method model.Method, name, from, to string, clears []*model.Finding) step {
	ecosystem := p.lockfile.Ecosystem
	return step{clears: clears,
		Lockfile: p.lockfile.Path, Ecosystem: ecosystem, Method: method, Package: name, From: from, To: to,
		Breaking: from != "" && to != "" && version.Breaking(ecosystem, from, to) && !isDated(from)}
}

// isDated tells a version that starts with a year, like certifi's. A new year says nothing about compatibility.
func isDated(v string) bool {
	year, _, _ := strings.Cut(v, ".")
	return len(year) == 4 && strings.HasPrefix(year, "20")
}

// stepTo describes the move of a flawed package to a target, with what is in doubt about that.
func (p *project) stepTo(method model.Method, f *flawed, t target) step {
	s := p.newStep(method, f.Name, f.Version, t.version, t.clears)
	if p.published(f.Name) == nil {
		s.warn(unlistedCaveat)
	}
	if len(t.left) > 0 {
		ids := make([]string, len(t.left))
		for i, record := range t.left {
			ids[i] = record.ID
		}
		slices.Sort(ids)
		s.warn(f.Name + " " + t.version + " still has " + model.Enumerate(ids) + ".")
	}
	return s
}

const unlistedCaveat = "Not checked against the registry: the version comes from the advisories."

// warn adds a sentence to the caveat, once.
func (s *step) warn(sentence string) {
	if !strings.Contains(s.Caveat, sentence) {
		s.Caveat = strings.TrimSpace(s.Caveat + " " + sentence)
	}
}
