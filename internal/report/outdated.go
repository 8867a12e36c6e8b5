package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

var bumps = []string{"major", "minor", "patch"}

// foundOutdated tells "nothing is outdated" from "nobody looked". Such a layer is told on the line of its counts.
func foundOutdated(l model.Layer) bool {
	return l.Name == model.OutdatedLayer && l.Outcome == model.Ran
}

func outdatedCounts(r *model.Result) string {
	var parts []string
	for _, bump := range bumps {
		if n := r.Summary.Outdated[bump]; n > 0 {
			parts = append(parts, number(n)+" "+bump)
		}
	}
	if n := countGivenUp(r); n > 0 {
		parts = append(parts, number(n)+" deprecated or yanked")
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case slices.ContainsFunc(r.Layers, foundOutdated):
		return "none"
	}
	return "not known"
}

// givenUp says in a word that a version's publisher advises against it.
func givenUp(o model.Outdated) string {
	switch {
	case o.Yanked:
		return "yanked"
	case o.Deprecated != "":
		return "deprecated"
	}
	return ""
}

func countGivenUp(r *model.Result) (n int) {
	for _, o := range r.Outdated {
		if givenUp(o) != "" {
			n++
		}
	}
	return n
}

// sortedOutdated puts what is yanked or deprecated first, then the largest bumps.
func sortedOutdated(r *model.Result) []model.Outdated {
	return slices.SortedStableFunc(slices.Values(listedOutdated(r)), func(a, b model.Outdated) int {
		return cmp.Or(cmp.Compare(givenUp(b), givenUp(a)), slices.Index(bumps, a.Bump)-slices.Index(bumps, b.Bump))
	})
}

// listedOutdated leaves out the packages that a change does not touch. The totals still count them.
func listedOutdated(r *model.Result) []model.Outdated {
	if r.Base == nil {
		return r.Outdated
	}
	touched := map[[3]string]bool{}
	for _, d := range r.Base.Changes {
		touched[[3]string{d.Lockfile, d.Package, d.To}] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Outdated), func(o model.Outdated) bool { return !touched[[3]string{o.Lockfile, o.Package, o.Current}] })
}
