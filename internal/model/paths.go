package model

import (
	"slices"
)

// Tracer answers how packages get into one lockfile's graph. It is not safe for concurrent use.
type Tracer struct {
	packages   []Package
	dependents [][]int
	// toward holds, for each package visited by the current search, the next step to the target.
	toward  []int
	visited []int
	search  int
}

// NewTracer prepares searches over a lockfile's packages.
func NewTracer(packages []Package) *Tracer {
	t := &Tracer{
		packages:   packages,
		dependents: make([][]int, len(packages)),
		toward:     make([]int, len(packages)),
		visited:    make([]int, len(packages)),
	}
	// All the lists share one allocation.
	counts, total := make([]int, len(packages)), 0
	for from := range packages {
		for _, edge := range packages[from].Dependencies {
			counts[edge.To]++
			total++
		}
	}
	room := make([]int, total)
	for to, count := range counts {
		t.dependents[to], room = room[:0:count], room[count:]
	}
	for from := range packages {
		for _, edge := range packages[from].Dependencies {
			t.dependents[edge.To] = append(t.dependents[edge.To], from)
		}
	}
	return t
}

// Dependents lists the packages that need target themselves.
func (t *Tracer) Dependents(target int) []int {
	return t.dependents[target]
}

// Ancestors lists target and then, nearest first, all that lead to it. It also gives them as a set.
func (t *Tracer) Ancestors(target int) (nodes []int, listed map[int]bool) {
	nodes, listed = []int{target}, map[int]bool{target: true}
	for i := 0; i < len(nodes); i++ {
		for _, dependent := range t.dependents[nodes[i]] {
			if !listed[dependent] {
				listed[dependent], nodes = true, append(nodes, dependent)
			}
		}
	}
	return nodes, listed
}

// Paths gives the shortest path to target from each direct dependency, nearest first and at most
// limit of them. One search backwards finds them all, so dense graphs stay cheap.
func (t *Tracer) Paths(target, limit int) [][]int {
	t.search++
	t.visited[target] = t.search
	var paths [][]int
	for queue := []int{target}; len(queue) > 0 && len(paths) < limit; queue = queue[1:] {
		node := queue[0]
		if t.packages[node].Direct {
			path := []int{node}
			for step := node; step != target; step = t.toward[step] {
				path = append(path, t.toward[step])
			}
			paths = append(paths, path)
		}
		for _, dependent := range t.dependents[node] {
			if t.visited[dependent] != t.search {
				t.visited[dependent], t.toward[dependent] = t.search, node
				queue = append(queue, dependent)
			}
		}
	}
	return paths
}

// Explain gives Paths as labels, and the workspace members that declare where they start.
// A package that no direct dependency reaches is its own path.
func (t *Tracer) Explain(target, limit int) (paths [][]string, workspaces []string) {
	found := t.Paths(target, limit)
	if len(found) == 0 {
		found = [][]int{{target}}
	}
	for _, path := range found {
		labels := make([]string, len(path))
		for i, node := range path {
			labels[i] = t.packages[node].Label()
		}
		paths = append(paths, labels)
		for _, declaration := range t.packages[path[0]].Declarations {
			if declaration.Workspace != "" {
				workspaces = append(workspaces, declaration.Workspace)
			}
		}
	}
	slices.Sort(workspaces)
	return paths, slices.Compact(workspaces)
}
