package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// SortProblems orders problems by place and drops repeats.
func SortProblems(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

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
