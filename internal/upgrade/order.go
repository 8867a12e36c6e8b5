package upgrade

import (
	"cmp"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

// conclude sorts the steps, worst first, and counts what each clears.
func conclude(steps []step) []model.Upgrade {
	steps = slices.DeleteFunc(steps, func(s step) bool { return len(s.clears) == 0 })
	order := make([]*step, len(steps))
	parallel.Each(len(steps), func(i int) {
		order[i] = &steps[i]
		order[i].count()
	})
	slices.SortStableFunc(order, func(a, b *step) int {
		x, y := a.clears[0], b.clears[0]
		return cmp.Or(urgency(y)-urgency(x), b.Severity.Rank()-a.Severity.Rank(), b.Findings-a.Findings, model.ComparePriority(x, y))
	})
	leaders := map[string][]*step{}
	for _, s := range order {
		if s.leads && s.Method == model.Refresh {
			leaders[s.Lockfile] = slices.Insert(leaders[s.Lockfile], 0, s)
		} else if s.leads {
			leaders[s.Lockfile] = append(leaders[s.Lockfile], s)
		}
	}
	upgrades := make([]model.Upgrade, 0, len(steps))
	for _, s := range order {
		if s.Method == model.Remove {
			upgrades = append(upgrades, s.Upgrade)
			continue
		}
		for _, leader := range leaders[s.Lockfile] {
			upgrades = append(upgrades, leader.Upgrade)
		}
		if delete(leaders, s.Lockfile); !s.leads {
			upgrades = append(upgrades, s.Upgrade)
		}
	}
	return upgrades
}

func urgency(f *model.Finding) int {
	switch {
	case f.Kind == model.Malware:
		return 2
	case f.Exploited:
		return 1
	}
	return 0
}

func (s *step) count() {
	s.clears = slices.Compact(slices.SortedFunc(slices.Values(s.clears), model.ComparePriority))
	s.Findings = len(s.clears)
	listed := map[string]bool{}
	for _, f := range s.clears {
		if f.Severity.Rank() > s.Severity.Rank() {
			s.Severity = f.Severity
		}
		if !listed[f.ID] {
			listed[f.ID], s.Clears = true, append(s.Clears, f.ID)
		}
		if label := f.Package + "@" + f.Version; !listed[label] {
			listed[label], s.Fixes = true, append(s.Fixes, label)
		}
	}
}
