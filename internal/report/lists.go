package report

import "slices"

// groupBy keeps the order, both of the groups and within each.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	position := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, seen := position[k]
		if !seen {
			at, position[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// head divides a list into what a limit lets through and the rest.
func head[S ~[]T, T any](items S, limit int) (shown, rest S) {
	limit = min(limit, len(items))
	return items[:limit], items[limit:]
}

// sortedSet sorts a list in place and drops its repeats.
func sortedSet(all []string) []string {
	slices.Sort(all)
	return slices.Compact(all)
}
