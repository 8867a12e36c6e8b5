package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

// deliverReview publishes a review, and then writes the reports, so that they say how the publishing went.
func (a *auditRun) deliverReview(ctx context.Context, result *model.Review, outputs []output) error {
	publisher := a.newPublisher()
	publisher.configuration.key = shortHash("review", publisher.configuration.key)
	if !a.elsewhere() {
		result.Layers = publisher.publishReview(ctx, result)
		redact(&result.Layers, a.cfg.secrets())
	}
	shown := publisher.reviewForEveryone(result)
	others, err := a.writeSARIFFiles(outputs, func(w io.Writer) error { return publisher.writeReviewSARIF(w, result) })
	errs := []error{err, a.writeRendered(renderReview(shown), a.cfg.format, others, a.checkout.untrusted)}
	a.warnOfFailures(result.Layers)
	if !a.elsewhere() {
		a.annotate(report.ReviewAnnotations(shown))
	}
	var summary strings.Builder
	errs = append(errs, report.WriteReview(&summary, "markdown", shown, report.Options{}))
	errs = append(errs, a.finishJob(summary.String(), result.Status, result.Summary.Findings, result.Summary.Blocking, a.cfg.sarifFile))
	return failed(errors.Join(errs...))
}

func (p *publisher) publishReview(ctx context.Context, result *model.Review) (layers []model.Layer) {
	// A review knows only the changed lines, so it is never a branch's whole analysis.
	if p.cfg.upload && p.event.ProposesChange() {
		layers = append(layers, p.attempt(ctx, "code scanning", "security-events", func(ctx context.Context) (github.Change, error) {
			return p.uploadReview(ctx, result)
		}))
	}
	if p.cfg.comment && p.event.PullRequest != 0 {
		layers = append(layers, p.attempt(ctx, "comment", "pull-requests", func(ctx context.Context) (github.Change, error) {
			return p.commentReview(ctx, p.reviewForEveryone(result))
		}))
	}
	return layers
}

func (p *publisher) writeReviewSARIF(w io.Writer, result *model.Review) error {
	return report.WriteReview(w, "sarif", result, report.Options{Category: p.configuration.key})
}

func (p *publisher) uploadReview(ctx context.Context, result *model.Review) (github.Change, error) {
	if result.Status == model.Incomplete {
		return "", skip("the review is incomplete, and GitHub closes every alert that an upload lacks")
	}
	return p.uploadStamped(ctx, reviewDigest(*result), func(w io.Writer, stamp string) error {
		stamped := *result
		stamped.Version += stamp
		return p.writeReviewSARIF(w, &stamped)
	})
}

func (p *publisher) commentReview(ctx context.Context, result *model.Review) (github.Change, error) {
	var body strings.Builder
	if err := report.WriteReview(&body, "markdown", result, report.Options{MaxBytes: github.MaxBody}); err != nil {
		return "", err
	}
	// A run without reviewers starts no comment, but it does take an earlier run's verdict away.
	quiet := len(result.Reviewers) == 0 || len(result.Files)+len(result.Unreviewed)+len(result.Problems) == 0
	post := github.Post{Key: "review-" + p.configuration.key, Digest: reviewDigest(*result), Body: body.String(), Quiet: quiet}
	return p.client.KeepComment(ctx, p.event.PullRequest, post)
}

// reviewDigest leaves out the cost, which alone is no news.
func reviewDigest(result model.Review) string {
	result.Spend = nil
	return shortHash(result)
}

// reviewForEveryone is forEveryone for a review. Flaws in the change's own code are shown: they are not merged yet.
func (p *publisher) reviewForEveryone(result *model.Review) *model.Review {
	if p.showsReach() {
		return result
	}
	withhold := func(o *model.Opinion) {
		if id := namedAdvisory(o.Problem + " " + o.Fix); id != "" {
			o.Problem, o.Fix = "This line bears on "+id+". "+withheldReach, "See the advisory and the audit's upgrade plan."
		}
	}
	shown := *result
	shown.Findings = slices.Clone(result.Findings)
	for i := range shown.Findings {
		f := &shown.Findings[i]
		withhold(&f.Opinion)
		f.Also = slices.Clone(f.Also)
		for j := range f.Also {
			withhold(&f.Also[j])
		}
	}
	return &shown
}

// namedAdvisory gives the first advisory id in a text. A dated name such as backup-2026-01 only has the form of one.
func namedAdvisory(text string) string {
	for _, id := range model.AdvisoryID().FindAllString(text, -1) {
		if start := strings.ToUpper(id[:3]); start == id[:3] || start == "CVE" || start == "GHS" {
			return id
		}
	}
	return ""
}
