package review

import (
	"cmp"
	"slices"
)

// commonLine is in how many deleted files a line may stand and still tell where a file came from.
const commonLine = 16

// pairRenames joins each new file with the deleted one that has most of its lines, and more than half.
func pairRenames(files []*file) []*file {
	holders := map[string][]int{}
	for i, f := range files {
		if f.deleted {
			for _, line := range distinct(f.before) {
				holders[line] = append(holders[line], i)
			}
		}
	}
	type match struct {
		from, to int
		likeness float64
	}
	var matches []match
	sizes := make([]int, len(files))
	for i, f := range files {
		if f.deleted {
			sizes[i] = len(distinct(f.before))
		}
	}
	for to, f := range files {
		if !f.added || len(holders) == 0 {
			continue
		}
		own, shared, common := distinct(f.after), map[int]int{}, 0
		for _, line := range own {
			if len(holders[line]) > commonLine {
				common++
				continue
			}
			for _, from := range holders[line] {
				shared[from]++
			}
		}
		for from, count := range shared {
			// Common lines, such as a licence, are taken to stand in both.
			if likeness := float64(count) / float64(max(len(own), sizes[from])-common); likeness > 0.5 {
				matches = append(matches, match{from, to, likeness})
			}
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(cmp.Compare(b.likeness, a.likeness), a.to-b.to, a.from-b.from) })
	for _, m := range matches {
		if from, to := files[m.from], files[m.to]; from != nil && to.added {
			to.formerName, to.before, to.added, files[m.from] = from.name, from.before, false, nil
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return f == nil })
}

func distinct(lines []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}
