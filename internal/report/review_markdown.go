package report

import (
	"io"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func writeReviewMarkdown(w io.Writer, r *model.Review, opts Options) error {
	p := &page{}
	word, sentence := reviewVerdict(r)
	problems := reviewProblems(r)
	gaps, leftOut := unreviewed(r)
	return p.fit(w, opts, func() {
		p.WriteString("## " + markdownVerdict(r.Status, word, sentence))
		if len(problems) > 0 {
			p.WriteString("\n")
			markdownList(p, problems, p.message)
		}
		markdownList(p, r.Findings, p.reviewFinding)
		markdownSection(p, gapsTitle, gaps, p.message)
		markdownSection(p, leftOutTitle, leftOut, p.message)
		markdownSection(p, "Notes", r.Notes, p.message)
		p.heading("Summary")
		p.WriteString(markdownFacts(reviewFacts(r, code, explain)))
	})
}

func (p *page) reviewFinding(f model.ReviewFinding) {
	title := reviewRating(&f) + ": " + reviewPlace(&f, code)
	if f.Blocking {
		title = "❌ " + title
	}
	p.heading(title)
	p.WriteString(codeBlock(f.Quote) + "\n")
	said := append(opinions(&f), fact{label: "From", value: strings.Join(f.Reviewers, ", ")})
	for i := range said {
		said[i].value = proseWithCode(said[i].value, 2*messageLength)
	}
	p.WriteString(markdownFacts(said))
}
