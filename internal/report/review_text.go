package report

import (
	"io"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func writeReviewText(w io.Writer, r *model.Review, opts Options) error {
	t := textReport{terminal: newTerminal(w, opts)}
	for i := range r.Findings {
		f := &r.Findings[i]
		t.gap()
		t.pair(0, span{ratingStyle(&model.Finding{Severity: f.Severity}), reviewRating(f)}, span{bold, reviewPlace(f, Plain)})
		t.row(span{faint, "  > "}, span{faint, f.Quote})
		for _, said := range append(opinions(f), fact{label: "From", value: strings.Join(f.Reviewers, ", ")}) {
			t.flow(span{faint, "  " + said.label + ": "}, span{normal, said.value})
		}
	}
	gaps, leftOut := unreviewed(r)
	textList(&t, span{bold, leftOutTitle}, leftOut, textProblems, t.note)
	textList(&t, span{bold, "Notes"}, r.Notes, textProblems, t.note)
	textList(&t, span{caution, gapsTitle}, append(reviewProblems(r), gaps...), textProblems, t.problem)
	word, sentence := reviewVerdict(r)
	t.verdict(r.Status, word, sentence)
	t.facts(reviewFacts(r, Plain, Plain))
	return t.out.Flush()
}
