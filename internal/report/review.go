package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// ReviewFormats lists the names that WriteReview accepts, the default first.
var ReviewFormats = []string{"text", "json", "sarif", "markdown"}

const (
	gapsTitle    = "Not reviewed"
	leftOutTitle = "Left out of the review"
)

// WriteReview renders a concluded review.
func WriteReview(w io.Writer, format string, r *model.Review, opts Options) error {
	switch format {
	case "text":
		return writeReviewText(w, r, opts)
	case "json":
		return encode(w, r)
	case "sarif":
		return writeReviewSARIF(w, r, opts)
	case "markdown":
		return writeReviewMarkdown(w, r, opts)
	}
	return fmt.Errorf("unknown format %q; use one of %s", format, strings.Join(ReviewFormats, ", "))
}

// reviewVerdict says "no findings" only of a review that is complete.
func reviewVerdict(r *model.Review) (word, sentence string) {
	found := count(len(r.Findings), "finding")
	if r.Summary.Blocking > 0 {
		found += ", " + number(r.Summary.Blocking) + " blocking,"
	}
	switch word = "Review passed"; {
	case r.Void() && len(r.Findings) == 0:
		return "Review incomplete", "the change was not reviewed."
	case r.Status == model.Incomplete && len(r.Findings) == 0:
		return "Review incomplete", "only part of the review was done."
	case r.Status == model.Incomplete:
		return "Review incomplete", found + " in the part that was done."
	case len(r.Files) == 0:
		sentence = "no changed line to review"
	case len(r.Findings) == 0:
		found = "no findings"
	case r.Status == model.Fail:
		word = "Review failed"
	}
	sentence = cmp.Or(sentence, fmt.Sprintf("%s in %s of %s", found, count(r.Summary.ChangedLines, "changed line"), count(len(r.Files), "file")))
	if len(r.Unreviewed) > 0 {
		sentence += "; " + count(len(r.Unreviewed), "file") + " left out"
	}
	return word, sentence + "."
}

// reviewProblems gives all that makes a review incomplete, apart from single files.
func reviewProblems(r *model.Review) []model.Problem {
	problems := slices.Clone(r.Problems)
	for _, reviewer := range r.Reviewers {
		if reviewer.Outcome != model.Ran {
			problems = append(problems, model.Problem{Message: fmt.Sprintf("the %s reviewer failed, with %d of %s done: %s",
				reviewer.Name, reviewer.Covered, count(reviewer.Parts, "part"), reviewer.Detail)})
		}
	}
	return problems
}

// unreviewed gives the files that should have been read, and those that were left out on purpose.
func unreviewed(r *model.Review) (gaps, leftOut []model.Problem) {
	for _, u := range r.Unreviewed {
		if entry := (model.Problem{Path: u.Path, Message: u.Reason}); u.Gap {
			gaps = append(gaps, entry)
		} else {
			leftOut = append(leftOut, entry)
		}
	}
	return gaps, leftOut
}

func reviewFacts(r *model.Review, quote, explain quoter) (facts []fact) {
	var finished []string
	dropped := 0
	for _, reviewer := range r.Reviewers {
		if dropped += reviewer.Dropped; reviewer.Outcome == model.Ran && reviewer.Parts > 0 {
			finished = append(finished, reviewer.Name)
		}
	}
	if len(finished) > 0 {
		facts = append(facts, fact{label: "Reviewers", value: some(finished, len(finished), explain) + ". They are models, and can be wrong."})
	}
	if dropped > 0 {
		facts = append(facts, fact{label: "Dropped", value: count(dropped, "finding") + " that quoted no changed line or lacked a field"})
	}
	if r.Base != "" {
		facts = append(facts, fact{label: "Base", value: quote(r.Base)})
	}
	run := &model.Result{Layers: r.Layers, Spend: r.Spend}
	return slices.Concat(facts, layerFacts(run, quote, explain), triageFacts(run, quote))
}

func reviewPlace(f *model.ReviewFinding, quote quoter) string {
	if f.RemovedLine > 0 {
		return fmt.Sprintf("%s, removed line %d", quote(f.File), f.RemovedLine)
	}
	return quote(place(f.File, f.Line))
}

func reviewRating(f *model.ReviewFinding) string {
	if f.Blocking {
		return string(f.Severity) + ", blocking"
	}
	return string(f.Severity)
}

// opinions gives each problem of a finding with its fix, under their labels.
func opinions(f *model.ReviewFinding) []fact {
	facts := []fact{{label: "Problem", value: f.Problem}, {label: "Fix", value: f.Fix}}
	for _, other := range f.Also {
		facts = append(facts, fact{label: "Also (" + string(other.Severity) + ")", value: other.Problem}, fact{label: "Fix", value: other.Fix})
	}
	return facts
}
