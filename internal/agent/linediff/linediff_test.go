package linediff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestManyEditsLeaveTheOtherLinesAlone(t *testing.T) {
	const blocks = 2000
	for name, c := range map[string]struct {
		before, after string
		changed       int
	}{
		"unique lines":      {"f(#)\nold(#)\n", "f(#)\nnew(#)\n", 2 * blocks},
		"repeated lines":    {"{\nvar a\n}\n", "{\nlet a\n}\n", 2 * blocks},
		"a repeat is added": {"{\nf()\n\n}\n", "{\n\nf()\n\n}\n", blocks},
		"swapped lines":     {"f(#)\ng(#)\n}\n", "g(#)\nf(#)\n}\n", 2 * blocks},
	} {
		var before, after []string
		for i := range blocks {
			before = append(before, Lines(strings.ReplaceAll(c.before, "#", fmt.Sprint(i)))...)
			after = append(after, Lines(strings.ReplaceAll(c.after, "#", fmt.Sprint(i)))...)
		}
		changed := 0
		for _, e := range Edits(before, after) {
			changed += e.End - e.Start + e.ReplEnd - e.ReplStart
		}
		if changed != c.changed {
			t.Errorf("%s: %d lines changed, want %d", name, changed, c.changed)
		}
	}
}

func TestEditsTurnBeforeIntoAfter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		kinds := 1 + random.IntN(300)
		var sides [2][]string
		for i := range sides {
			for range random.IntN(400) {
				sides[i] = append(sides[i], fmt.Sprint(random.IntN(kinds)))
			}
		}
		got := slices.Clone(sides[0])
		for _, e := range slices.Backward(Edits(sides[0], sides[1])) {
			got = slices.Replace(got, e.Start, e.End, sides[1][e.ReplStart:e.ReplEnd]...)
		}
		testkit.Equal(t, fmt.Sprint(got), fmt.Sprint(sides[1]))
	}
}

func TestUnified(t *testing.T) {
	const middle = "1\n2\n3\n4\n5\n6\n7\n"
	testkit.Equal(t, Unified("", "a\n"), "@@ -0,0 +1 @@\n+a\n")
	testkit.Equal(t, Unified("a\n"+middle+"z", middle+"z\n"),
		"@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,4 +5,4 @@\n 5\n 6\n 7\n-z\n\\ No newline at end of file\n+z\n")
}
