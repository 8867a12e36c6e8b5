package usage

import (
	"cmp"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// place is a line of a file.
type place struct {
	file *file
	line int
	test bool
}

// comparePlaces puts first what a reader wants to see: shipped code, then the order of paths.
func comparePlaces(a, b place) int {
	return cmp.Or(a.remoteness()-b.remoteness(), a.file.order-b.file.order, a.line-b.line)
}

func (p place) remoteness() int {
	switch {
	case p.test:
		return 2
	case p.file.aside:
		return 1
	}
	return 0
}

func (p place) evidence() model.Evidence {
	return model.Evidence{Path: p.file.path, Line: p.line}
}

// best sorts places and keeps the few that are shown.
func best(places []place) []place {
	slices.SortFunc(places, comparePlaces)
	places = slices.Compact(places)
	return places[:min(len(places), maxEvidence)]
}

func evidence(places []place) []model.Evidence {
	var list []model.Evidence
	for _, p := range best(places) {
		list = append(list, p.evidence())
	}
	return list
}

func paths(places []place) []string {
	seen := map[*file]bool{}
	var names []string
	for _, at := range places {
		if !seen[at.file] {
			seen[at.file], names = true, append(names, at.file.path)
		}
	}
	slices.Sort(names)
	return slices.Clip(names)
}
