package model

import (
	"cmp"
	"io/fs"
	"slices"
)

// FileGlob names files of a tree.
type FileGlob struct {
	Tree    fs.FS
	Pattern string
}

// Review is what a model's reviewers said of a change. Its paths start at the reviewed folder.
type Review struct {
	Schema int    `json:"schema"`
	Status Status `json:"status"`
	// Base names what the change was compared with.
	Base    string `json:"base"`
	Version string `json:"version"`
	// Prefix leads from the repository's root to the reviewed folder.
	Prefix string `json:"prefix"`

	Findings  []ReviewFinding `json:"findings"`
	Reviewers []Reviewer      `json:"reviewers"`
	// Files are those whose changed lines were put before the reviewers.
	Files      []string     `json:"files"`
	Unreviewed []Unreviewed `json:"unreviewed"`
	// Problems make the review incomplete, and Notes do not.
	Problems []Problem `json:"problems"`
	Notes    []Problem `json:"notes"`
	// Layers say how the publishing went.
	Layers  []Layer       `json:"layers"`
	Summary ReviewSummary `json:"summary"`
	Spend   *Spend        `json:"spend,omitzero"`
}

// ReviewSummary holds a review's totals.
type ReviewSummary struct {
	Findings     int `json:"findings"`
	Blocking     int `json:"blocking"`
	ChangedLines int `json:"changed_lines"`
}

// Reviewer says how one reviewer's work went.
type Reviewer struct {
	Name string `json:"name"`
	// File describes a team's reviewer.
	File  string `json:"file,omitzero"`
	Model string `json:"model,omitzero"`
	// Outcome is Ran only if the reviewer covered the whole diff.
	Outcome Outcome `json:"outcome"`
	// Detail says why it failed.
	Detail string `json:"detail,omitzero"`
	// Covered counts those of the diff's Parts that it finished.
	Parts   int `json:"parts"`
	Covered int `json:"covered"`
	// Dropped counts its findings that failed the check.
	Dropped int `json:"dropped"`
}

// Opinion is what one reviewer said of a line.
type Opinion struct {
	Severity Severity `json:"severity"`
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix"`
}

// ReviewFinding is all that was said of one changed line. Its own opinion is the gravest.
type ReviewFinding struct {
	Opinion
	File string `json:"file"`
	// Line is in the changed file. For a removed line it is where that stood, and RemovedLine its number in the base.
	Line        int      `json:"line"`
	RemovedLine int      `json:"removed_line,omitzero"`
	Quote       string   `json:"quote"`
	Reviewers   []string `json:"reviewers"`
	// Also holds the other opinions that are not mere repeats.
	Also     []Opinion `json:"also"`
	Blocking bool      `json:"blocking"`
}

// Unreviewed is a changed file that some or all reviewers did not read whole.
type Unreviewed struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Gap marks a file that should have been read, which makes the review incomplete.
	Gap bool `json:"gap"`
}

// Conclude marks the findings from the threshold up as blocking, sorts the lists, and sets the totals and the status.
func (r *Review) Conclude(threshold Severity) {
	r.Schema, r.Summary.Findings, r.Summary.Blocking = Schema, len(r.Findings), 0
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Blocking = f.Severity.Rank() >= threshold.Rank(); f.Blocking {
			r.Summary.Blocking++
		}
	}
	slices.SortFunc(r.Findings, func(a, b ReviewFinding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.File, b.File), a.Line-b.Line, a.RemovedLine-b.RemovedLine)
	})
	slices.SortStableFunc(r.Unreviewed, func(a, b Unreviewed) int { return cmp.Compare(a.Path, b.Path) })
	switch {
	case len(r.Problems) > 0,
		slices.ContainsFunc(r.Unreviewed, func(u Unreviewed) bool { return u.Gap }),
		slices.ContainsFunc(r.Reviewers, func(reviewer Reviewer) bool { return reviewer.Outcome != Ran }):
		r.Status = Incomplete
	case r.Summary.Blocking > 0:
		r.Status = Fail
	default:
		r.Status = Pass
	}
}

// Void reports whether the review is incomplete, and no reviewer finished any part of it.
func (r *Review) Void() bool {
	return r.Status == Incomplete && !slices.ContainsFunc(r.Reviewers, func(reviewer Reviewer) bool { return reviewer.Covered > 0 })
}
