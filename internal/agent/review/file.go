package review

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/org/agent-audit/internal/agent/guard"
)

const contextLines = 5

// The marks of a row.
const (
	added   = '+'
	removed = '-'
	kept    = ' '
)

// file is one changed file.
type file struct {
	name, formerName string
	added, deleted   bool
	// before and after are not masked, so that a change of a secret is a change.
	before, after []string
	size          int
	rows          []row
}

// row is a line of the diff, as the model sees it.
type row struct {
	mark byte
	// number counts in the base for a removed line. place is the nearest line of the changed file.
	number, place int
	text          string
	// opens marks the first row after unchanged lines that are left out.
	opens bool
}

// compare sets the rows: each changed line, with some around it.
func (f *file) compare() {
	next := 0
	keep := func(end int) {
		for opens := len(f.rows) > 0 && f.rows[len(f.rows)-1].place < next; next < end; next, opens = next+1, false {
			f.rows = append(f.rows, row{kept, next + 1, next + 1, shown(f.after[next]), opens})
		}
	}
	all := edits(f.before, f.after)
	for i, e := range all {
		next = max(next, e.ReplStart-contextLines)
		keep(e.ReplStart)
		for at := e.Start; at < e.End; at++ {
			f.rows = append(f.rows, row{removed, at + 1, max(min(e.ReplStart+1, len(f.after)), 1), shown(f.before[at]), false})
		}
		for ; next < e.ReplEnd; next++ {
			f.rows = append(f.rows, row{added, next + 1, next + 1, shown(f.after[next]), false})
		}
		end := len(f.after)
		if i+1 < len(all) {
			end = all[i+1].ReplStart
		}
		keep(min(end, next+contextLines))
	}
	f.before, f.after = nil, nil
}

// shown masks secrets, and spells out the characters that would let code read as something else.
func shown(line string) string {
	var text strings.Builder
	for _, r := range string(guard.Mask([]byte(line))) {
		if r != '\t' && (r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)) {
			fmt.Fprintf(&text, "<%U>", r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// edits compares the stretches between anchors one by one. Given a whole file, the library gives up after
// a hundred edits and calls all between them replaced, so that unchanged lines would pass for changed ones.
func edits(before, after []string) (all []lcs.Diff) {
	from := pair{}
	for _, to := range append(anchors(before, after), pair{len(before), len(after)}) {
		if a, b := before[from.before:to.before], after[from.after:to.after]; !slices.Equal(a, b) {
			for _, e := range lcs.DiffLines(a, b) {
				all = append(all, lcs.Diff{Start: from.before + e.Start, End: from.before + e.End, ReplStart: from.after + e.ReplStart, ReplEnd: from.after + e.ReplEnd})
			}
		}
		from = pair{to.before + 1, to.after + 1}
	}
	return all
}

// pair is a line's index on each side.
type pair struct{ before, after int }

// anchors gives the longest run, in order on both sides, of the lines that each side has exactly once.
func anchors(before, after []string) []pair {
	const repeated = -1
	index := func(lines []string) map[string]int {
		at := make(map[string]int, len(lines))
		for i, line := range lines {
			if _, seen := at[line]; seen {
				i = repeated
			}
			at[line] = i
		}
		return at
	}
	type link struct {
		pair
		previous *link
	}
	inBefore, inAfter := index(before), index(after)
	var ends []*link // ends[n] ends the best run of n+1 lines
	for i, line := range after {
		at, shared := inBefore[line]
		if !shared || at == repeated || inAfter[line] == repeated {
			continue
		}
		next := &link{pair: pair{at, i}}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].before > at })
		if n > 0 {
			next.previous = ends[n-1]
		}
		ends = slices.Replace(ends, n, min(n+1, len(ends)), next)
	}
	run := make([]pair, len(ends))
	if len(ends) > 0 {
		for n, l := len(ends)-1, ends[len(ends)-1]; l != nil; n, l = n-1, l.previous {
			run[n] = l.pair
		}
	}
	return run
}
