package audit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestGroupsDoNotDependOnOrder(t *testing.T) {
	items := []string{"a b", "c d", "e", "b c", "d f", "g e", "h"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		sizes := map[string]int{}
		for _, group := range groupByAlias(items, strings.Fields) {
			for _, item := range group {
				sizes[item] = len(group)
			}
		}
		testkit.Equal(t, sizes, map[string]int{"a b": 4, "c d": 4, "b c": 4, "d f": 4, "e": 2, "g e": 2, "h": 1})
	}
}
