package review

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/linediff"
)

const contextLines = 5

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
	for i, hunk := range linediff.Hunks(f.before, f.after, contextLines) {
		for j, line := range hunk {
			r := row{line.Mark, line.After + 1, max(min(line.After+1, len(f.after)), 1), shown(line.Text), i > 0 && j == 0}
			if r.mark == linediff.Removed {
				r.number = line.Before + 1
			}
			f.rows = append(f.rows, r)
		}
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
