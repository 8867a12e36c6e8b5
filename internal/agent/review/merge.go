package review

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/org/agent-audit/internal/model"
)

// nearLines is how far apart two reviewers may place one problem.
const nearLines = 3

// merge makes one finding of all that is said of a line, and of what different reviewers say alike of nearby lines.
// The gravest opinion leads; among equals, the first.
func merge(all []model.ReviewFinding) (merged []model.ReviewFinding) {
	slices.SortStableFunc(all, func(a, b model.ReviewFinding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), b.Severity.Rank()-a.Severity.Rank())
	})
	return fold(fold(all, samePlace), func(a, b *model.ReviewFinding) bool {
		return max(a.Line-b.Line, b.Line-a.Line) <= nearLines && alike(a.Problem, b.Problem) &&
			!slices.ContainsFunc(b.Reviewers, func(name string) bool { return slices.Contains(a.Reviewers, name) })
	})
}

// fold joins each finding with the first of its file that is the same. Findings are sorted by file.
func fold(all []model.ReviewFinding, same func(a, b *model.ReviewFinding) bool) (folded []model.ReviewFinding) {
	fileStart := 0
	for _, f := range all {
		if len(folded) > 0 && folded[fileStart].File != f.File {
			fileStart = len(folded)
		}
		at := fileStart
		for at < len(folded) && !same(&folded[at], &f) {
			at++
		}
		if at == len(folded) {
			folded = append(folded, f)
			continue
		}
		lead := &folded[at]
		lead.Reviewers = distinct(append(lead.Reviewers, f.Reviewers...))
		for _, opinion := range append([]model.Opinion{f.Opinion}, f.Also...) {
			repeats := func(known model.Opinion) bool { return alike(known.Problem, opinion.Problem) }
			if !repeats(lead.Opinion) && !slices.ContainsFunc(lead.Also, repeats) {
				lead.Also = append(lead.Also, opinion)
			}
		}
	}
	return folded
}

func samePlace(a, b *model.ReviewFinding) bool {
	return a.File == b.File && a.Line == b.Line && a.RemovedLine == b.RemovedLine
}

// alike reports whether two texts share more than half of their longer words, and so most likely say one thing.
func alike(a, b string) bool {
	first, second := words(a), words(b)
	all := len(distinct(slices.Concat(first, second)))
	return a == b || 2*(len(first)+len(second)-all) > all
}

func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return distinct(slices.DeleteFunc(all, func(word string) bool { return len(word) < 4 }))
}
