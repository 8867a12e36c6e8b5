package model

import (
	"cmp"
	"slices"
)

// SortFindings sorts by ComparePriority. Findings are large, so it moves each only once.
func SortFindings(findings []Finding) {
	order, priorities := make([]int, len(findings)), make([]priority, len(findings))
	for i := range order {
		order[i], priorities[i] = i, priorityOf(&findings[i])
	}
	slices.SortFunc(order, func(a, b int) int { return priorities[a].compare(&priorities[b]) })
	permute(findings, order)
}

// ComparePriority orders findings worst first, and totally, so that equal input gives equal output.
func ComparePriority(a, b *Finding) int {
	x, y := priorityOf(a), priorityOf(b)
	return x.compare(&y)
}

// priority is a finding's place in the order, worked out once for a sort.
type priority struct {
	// weights come in the order in which they count. The higher goes first.
	weights [10]float64
	finding *Finding
}

func priorityOf(f *Finding) priority {
	return priority{finding: f, weights: [...]float64{
		oneIf(f.Kind == Malware),
		oneIf(f.Scope != Example),
		oneIf(f.Kind != Notice),
		oneIf(f.Exploited),
		float64(f.Triage.Verdict.Urgency()),
		float64(f.Usage.Level.tier()),
		float64(f.Severity.Rank()),
		f.EPSS,
		float64(f.Usage.Level.Closeness()),
		f.Score,
	}}
}

func (p *priority) compare(q *priority) int {
	for i := range p.weights {
		if p.weights[i] != q.weights[i] {
			return cmp.Compare(q.weights[i], p.weights[i])
		}
	}
	switch a, b := p.finding, q.finding; {
	case a.Lockfile != b.Lockfile:
		return cmp.Compare(a.Lockfile, b.Lockfile)
	case a.Package != b.Package:
		return cmp.Compare(a.Package, b.Package)
	case a.Version != b.Version:
		return cmp.Compare(a.Version, b.Version)
	default:
		return cmp.Compare(a.ID, b.ID)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
