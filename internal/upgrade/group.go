package upgrade

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// groupByName gathers the copies of each package, in the order of their names.
func groupByName(list []*flawed) (groups [][]*flawed) {
	for _, f := range slices.SortedStableFunc(slices.Values(list), func(a, b *flawed) int { return strings.Compare(a.Name, b.Name) }) {
		if last := len(groups) - 1; last >= 0 && groups[last][0].Name == f.Name {
			groups[last] = append(groups[last], f)
		} else {
			groups = append(groups, []*flawed{f})
		}
	}
	return groups
}

// commonTarget gives one version for packages that can only move together: the highest that any of them needs.
func (p *project) commonTarget(group []*flawed, allows func(string) bool) (common target, ok bool) {
	for _, f := range group {
		if t, found := p.smallest(f, allows); found && (!ok || version.Compare(p.lockfile.Ecosystem, t.version, common.version) > 0) {
			common, ok = t, true
		}
	}
	if ok {
		common.clears = nil
		for _, f := range group {
			common.clears = append(common.clears, p.judge(f, common.version).clears...)
		}
	}
	return common, ok
}

// withRemovals adds a step, to be taken by hand, for the malware that no other step clears.
func withRemovals(plan planner) planner {
	return func(p *project) []step {
		steps := plan(p)
		for _, f := range p.flawed {
			if f.isMalware() && !slices.ContainsFunc(steps, func(s step) bool {
				return slices.ContainsFunc(s.clears, func(cleared *model.Finding) bool {
					return cleared.Kind == model.Malware && slices.Contains(f.findings, cleared)
				})
			}) {
				s := p.newStep(model.Remove, f.Name, f.Version, "", slices.Clone(f.findings))
				s.Lockfile = f.findings[0].Lockfile
				s.warn("Remove it, or what brings it in, and treat what installed it as compromised.")
				steps = append(steps, s)
			}
		}
		return steps
	}
}
