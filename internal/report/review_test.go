package report

import (
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func renderReview(t *testing.T, format string, r *model.Review, opts Options) string {
	t.Helper()
	r.Conclude(model.Critical)
	var out strings.Builder
	testkit.Must(t, WriteReview(&out, format, r, opts))
	return out.String()
}

func poisonedReview(text string) *model.Review {
	opinion := model.Opinion{Severity: model.Critical, Problem: text, Fix: "`" + text + "``" + text + "`." + text + "\\`" + text}
	return &model.Review{
		Base: text, Files: []string{text},
		Findings:   []model.ReviewFinding{{Opinion: opinion, File: text, Line: 1, RemovedLine: 2, Quote: text, Reviewers: []string{text}, Also: []model.Opinion{opinion}}},
		Reviewers:  []model.Reviewer{{Name: text, Outcome: model.Failed, Detail: text}, {Name: text, Outcome: model.Ran, Parts: 1, Covered: 1}},
		Unreviewed: []model.Unreviewed{{Path: text, Reason: text}, {Path: text, Reason: text, Gap: true}},
		Problems:   []model.Problem{{Message: text}}, Notes: []model.Problem{{Path: text, Message: text}},
	}
}

func TestAReviewersTextStaysText(t *testing.T) {
	for _, text := range hostileTexts {
		r := poisonedReview(text)
		for _, format := range ReviewFormats {
			checkInert(t, text, renderReview(t, format, r, Options{}))
		}
		if found := live(t, renderReview(t, "markdown", r, Options{})); found != "" {
			t.Errorf("%q became %q", text, found)
		}
		for _, note := range ReviewAnnotations(r) {
			checkInert(t, text, note.Title+"\n"+note.File+"\n"+note.Message)
		}
	}
	sarif := renderReview(t, "sarif", poisonedReview("[see](https://example.com)"), Options{})
	testkit.Equal(t, strings.Contains(sarif, "https://example.com"), false)
	testkit.ValidSARIF(t, []byte(sarif))
}

func TestAReviewersCodeStaysWhole(t *testing.T) {
	const said = "Write `if (a || b)`, as the caller (`run`) does."
	testkit.Equal(t, proseWithCode(said, messageLength), said)
	testkit.Equal(t, proseWithCode(`Call os.run(["ls", f(x)]).wait(), e.g. here.`, messageLength), "Call `os.run([\"ls\", f(x)]).wait()`, e.g. here.")
	var plan strings.Builder
	testkit.Must(t, WriteMigrationPlan(&plan, &model.Migration{Research: []string{said}}))
	testkit.Contains(t, plan.String(), said)
}

func TestAFailedReviewerIsNeverNoFindings(t *testing.T) {
	r := &model.Review{Files: []string{"a.js"}, Reviewers: []model.Reviewer{{Name: "logic", Outcome: model.Ran, Parts: 2, Covered: 2}}}
	testkit.Contains(t, renderReview(t, "markdown", r, Options{}), "✅", "no findings")
	r.Reviewers = append(r.Reviewers, model.Reviewer{Name: "security", Outcome: model.Failed, Parts: 2, Covered: 1, Detail: "the model refused"})
	for _, format := range ReviewFormats {
		got := renderReview(t, format, r, Options{})
		testkit.Contains(t, got, "incomplete", "the model refused")
		testkit.Equal(t, strings.Contains(got, "no findings") || strings.Contains(got, "pass"), false)
	}
	testkit.Contains(t, renderReview(t, "sarif", r, Options{}), `"executionSuccessful": false`)
	testkit.Contains(t, ReviewAnnotations(r)[0].Message, "the security reviewer failed, with 1 of 2 parts done")
	_, err := ReadJSON([]byte(renderReview(t, "json", r, Options{})))
	testkit.Equal(t, err != nil, true)
}

func TestALongReviewFitsAndKeepsItsTotals(t *testing.T) {
	r := &model.Review{Files: []string{"a.js"}}
	for line := range 500 {
		opinion := model.Opinion{Severity: model.Critical, Problem: strings.Repeat("wrong ", 100), Fix: "Mend it."}
		r.Findings = append(r.Findings, model.ReviewFinding{Opinion: opinion, File: "a.js", Line: line + 1, Quote: "run()"})
	}
	page := renderReview(t, "markdown", r, Options{MaxBytes: 65_000})
	testkit.Contains(t, page, "500 findings, 500 blocking", "Left out to fit")
	testkit.Equal(t, len(page) <= 65_000, true)
	testkit.Contains(t, ReviewAnnotations(r)[annotationsPerLevel-1].Message, "Not annotated: 490 more findings.")
}
