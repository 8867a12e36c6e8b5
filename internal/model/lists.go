package model

import (
	"fmt"
	"slices"
	"strings"
)

// Enumerate lists names for a message, giving a count in place of all but the first few.
func Enumerate(names []string) string {
	const shown = 4
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Distinct gives each item once, in the order of first mention.
func Distinct[T comparable](items []T) []T {
	seen := make(map[T]struct{}, len(items))
	list := make([]T, 0, len(items))
	for _, item := range items {
		if seen[item] = struct{}{}; len(seen) > len(list) {
			list = append(list, item)
		}
	}
	return list
}

// permute moves the item at order[i] to i, for every i. It uses order up.
func permute[T any](items []T, order []int) {
	for start := range order {
		first, to := items[start], start
		for order[to] != start {
			from := order[to]
			items[to], order[to], to = items[from], to, from
		}
		items[to], order[to] = first, to
	}
}

// rank gives the position of value in order, counting from 1, or 0 when it is absent.
func rank[T comparable](value T, order ...T) int {
	return slices.Index(order, value) + 1
}
