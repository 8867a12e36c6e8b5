// Package linediff compares two texts line by line, for reviews, patches and the model's tools.
package linediff

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// exactLines is how many changed lines the library can follow. Past that it calls the rest replaced.
	exactLines = 100
	// maxDepth bounds how often a stretch is divided, so that time grows with the texts' size.
	maxDepth = 4
)

// Edit replaces before[Start:End] with after[ReplStart:ReplEnd].
type Edit = lcs.Diff

// Edits gives, in order, the edits that turn before into after.
func Edits(before, after []string) (edits []Edit) {
	from := pair{}
	for _, to := range append(match(before, after, maxDepth), pair{len(before), len(after)}) {
		if to != from {
			edits = append(edits, Edit{Start: from.before, End: to.before, ReplStart: from.after, ReplEnd: to.after})
		}
		from = pair{to.before + 1, to.after + 1}
	}
	return edits
}

// pair is a line's index on each side.
type pair struct{ before, after int }

// match gives the lines that stay. It spares the library the lines that one side lacks, and divides what is still too much.
func match(before, after []string, depth int) []pair {
	a, inBefore := shared(before, after)
	b, inAfter := shared(after, before)
	pairs := common(a, b)
	if len(a)+len(b)-2*len(pairs) >= exactLines && depth > 0 {
		if divided := divide(a, b, depth-1); len(divided) > len(pairs) {
			pairs = divided
		}
	}
	for i, p := range pairs {
		pairs[i] = pair{inBefore[p.before], inAfter[p.after]}
	}
	return pairs
}

// shared gives the lines that other has too, and where they stand.
func shared(lines, other []string) (kept []string, at []int) {
	has := positions(other)
	for i, line := range lines {
		if has[line] != nil {
			kept, at = append(kept, line), append(at, i)
		}
	}
	return kept, at
}

func positions(lines []string) map[string][]int {
	at := map[string][]int{}
	for i, line := range lines {
		at[line] = append(at[line], i)
	}
	return at
}

// common gives the lines that the library finds to stay.
func common(before, after []string) (pairs []pair) {
	at := pair{}
	for _, e := range append(lcs.DiffLines(before, after), Edit{Start: len(before)}) {
		for ; at.before < e.Start; at = (pair{at.before + 1, at.after + 1}) {
			pairs = append(pairs, at)
		}
		at = pair{e.End, e.ReplEnd}
	}
	return pairs
}

// divide matches the stretches between anchors one by one.
func divide(before, after []string, depth int) (pairs []pair) {
	from := pair{}
	for _, to := range append(anchors(before, after), pair{len(before), len(after)}) {
		if to.before > from.before && to.after > from.after {
			for _, p := range match(before[from.before:to.before], after[from.after:to.after], depth) {
				pairs = append(pairs, pair{from.before + p.before, from.after + p.after})
			}
		}
		pairs, from = append(pairs, to), pair{to.before + 1, to.after + 1}
	}
	return pairs[:len(pairs)-1]
}

// anchors gives the longest run, in order on both sides, of the lines that both have equally often.
func anchors(before, after []string) (run []pair) {
	type link struct {
		pair
		previous *link
	}
	inBefore, inAfter := positions(before), positions(after)
	ends := []*link{nil} // ends[n] ends the best run of n lines
	for i, line := range after {
		if len(inBefore[line]) != len(inAfter[line]) {
			continue
		}
		at := inBefore[line][sort.SearchInts(inAfter[line], i)]
		n := 1 + sort.Search(len(ends)-1, func(n int) bool { return ends[n+1].before > at })
		ends = slices.Replace(ends, n, min(n+1, len(ends)), &link{pair{at, i}, ends[n-1]})
	}
	for l := ends[len(ends)-1]; l != nil; l = l.previous {
		run = append(run, l.pair)
	}
	slices.Reverse(run)
	return run
}
