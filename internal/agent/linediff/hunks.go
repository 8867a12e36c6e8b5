package linediff

import (
	"fmt"
	"slices"
	"strings"
)

// The marks of a row.
const (
	Added   = '+'
	Removed = '-'
	Kept    = ' '
)

// Row is a line of a diff. Before and After count the lines above it on each side.
type Row struct {
	Mark          byte
	Before, After int
	Text          string
}

// Hunks gives the changed lines with up to context unchanged ones around them. Lines are left out only between hunks.
func Hunks(before, after []string, context int) (hunks [][]Row) {
	var at pair
	add := func(mark byte, text string) {
		last := &hunks[len(hunks)-1]
		*last = append(*last, Row{mark, at.before, at.after, text})
		if mark != Added {
			at.before++
		}
		if mark != Removed {
			at.after++
		}
	}
	take := func(mark byte, lines []string) {
		for _, line := range lines {
			add(mark, line)
		}
	}
	edits := Edits(before, after)
	for i, e := range edits {
		if skipped := max(e.Start-context-at.before, 0); skipped > 0 || i == 0 {
			hunks, at = append(hunks, nil), pair{at.before + skipped, at.after + skipped}
		}
		take(Kept, before[at.before:e.Start])
		take(Removed, before[e.Start:e.End])
		take(Added, after[e.ReplStart:e.ReplEnd])
		next := len(before)
		if i+1 < len(edits) {
			next = edits[i+1].Start
		}
		take(Kept, before[e.End:min(e.End+context, next)])
	}
	return hunks
}

// Lines splits a text, and leaves each line its end.
func Lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// Unified gives the hunks of a patch as git writes them, without the files' names.
func Unified(before, after string) string {
	const context = 3
	var text strings.Builder
	for _, hunk := range Hunks(Lines(before), Lines(after), context) {
		fmt.Fprintf(&text, "@@ -%s +%s @@\n", span(hunk, hunk[0].Before, Added), span(hunk, hunk[0].After, Removed))
		for _, row := range hunk {
			text.WriteString(string(row.Mark) + row.Text)
			if !strings.HasSuffix(row.Text, "\n") {
				text.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	return text.String()
}

// span gives one side's part of a hunk's header. That side lacks the rows with the other mark.
func span(hunk []Row, above int, other byte) string {
	count := 0
	for _, row := range hunk {
		if row.Mark != other {
			count++
		}
	}
	if count == 1 {
		return fmt.Sprint(above + 1)
	}
	return fmt.Sprintf("%d,%d", above+min(count, 1), count)
}
