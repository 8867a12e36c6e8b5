package audit

// groupByAlias puts items that share an id, directly or through others, in one group. Which items
// end up together does not depend on their order; groups and their members keep the order given.
func groupByAlias[T any](items []T, ids func(T) []string) [][]T {
	parent := make([]int, len(items))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	owner := make(map[string]int, 2*len(items))
	for i, item := range items {
		parent[i] = i
		for _, id := range ids(item) {
			if other, ok := owner[id]; ok {
				a, b := root(i), root(other)
				parent[max(a, b)] = min(a, b)
			} else {
				owner[id] = i
			}
		}
	}
	var groups [][]T
	position := make([]int, len(items))
	for i, item := range items {
		if root(i) == i {
			position[i] = len(groups)
			groups = append(groups, nil)
		}
		group := &groups[position[root(i)]]
		*group = append(*group, item)
	}
	return groups
}
