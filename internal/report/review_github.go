package report

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// reviewLevel is shared by SARIF and annotations, which have different words for the lowest.
func reviewLevel(f *model.ReviewFinding, lowest string) string {
	switch {
	case f.Blocking:
		return "error"
	case f.Severity == model.Low:
		return lowest
	}
	return "warning"
}

// asAudit gives what a review has in common with an audit: its folder and its status.
func asAudit(r *model.Review) *model.Result {
	return &model.Result{Status: r.Status, Run: model.Run{Prefix: r.Prefix}}
}

// reviewLines gives a finding's message. escape makes each of the model's texts safe.
func reviewLines(f *model.ReviewFinding, escape quoter) []string {
	lines := []string{escape(f.Problem)}
	for _, said := range opinions(f)[1:] {
		lines = append(lines, said.label+": "+escape(said.value))
	}
	if f.RemovedLine > 0 {
		lines = append(lines, fmt.Sprintf("Removed line %d: %s", f.RemovedLine, escape(f.Quote)))
	}
	return lines
}

// ReviewAnnotations gives one annotation for an incomplete review, then the findings, worst first and no more than GitHub shows.
func ReviewAnnotations(r *model.Review) []Annotation {
	const title = toolName + " review"
	var all []Annotation
	shown, last, left := map[string]int{}, map[string]int{}, map[string]int{}
	if r.Status == model.Incomplete {
		word, sentence := reviewVerdict(r)
		gaps, _ := unreviewed(r)
		reasons, _ := head(append(reviewProblems(r), gaps...), annotationFindings)
		lines := []string{word + ": " + sentence}
		for _, reason := range reasons {
			lines = append(lines, Plain(clip(reason.String(), annotationLine)))
		}
		all, shown["warning"] = append(all, Annotation{Level: "warning", Title: title, Message: strings.Join(lines, "\n")}), 1
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		level := reviewLevel(f, "notice")
		if shown[level]++; shown[level] > annotationsPerLevel {
			left[level]++
			continue
		}
		lines, _ := head(reviewLines(f, func(text string) string { return Plain(clip(text, messageLength)) }), 6)
		last[level] = len(all)
		all = append(all, Annotation{
			Level: level, Title: title + ": " + reviewRating(f), Message: strings.Join(lines, "\n"),
			File: Plain(repositoryPath(asAudit(r), f.File)), Line: f.Line,
		})
	}
	for level, n := range left {
		all[last[level]].Message += "\nNot annotated: " + count(n, "more finding") + "."
	}
	return all
}

// writeReviewSARIF has a tool name and a category of its own, so that it closes none of an audit's alerts.
func writeReviewSARIF(w io.Writer, r *model.Review, opts Options) error {
	run := sarifRun{Invocations: []sarifInvocation{reviewInvocation(r)}}
	var rules []sarifRule
	seen := map[string]int{}
	kept, _ := head(r.Findings, sarifResults)
	for i := range kept {
		f := &kept[i]
		id := "review/" + string(f.Severity)
		if !slices.ContainsFunc(rules, func(rule sarifRule) bool { return rule.ID == id }) {
			rules = append(rules, reviewRule(id, f.Severity))
		}
		file := repositoryPath(asAudit(r), f.File)
		lines := reviewLines(f, func(text string) string { return sarifMessage(text).Text })
		result := sarifResult{
			RuleID: id, RuleIndex: len(rules) - 1, Level: reviewLevel(f, "note"),
			Message:   sarifText{Text: strings.Join(append(lines, sarifMessage("From: "+strings.Join(f.Reviewers, ", ")).Text), "\n")},
			Locations: []sarifLocation{sarifPlace(file, f.Line)},
		}
		// The line's number and the model's words vary from run to run, so they are no part of an alert's name.
		hash := fmt.Sprintf("%.8x", sha256.Sum256([]byte(file+"\n"+f.Quote)))
		seen[hash]++
		result.Fingerprints.LineHash = fmt.Sprintf("%s:%d", hash, seen[hash])
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = sarifDriver{Name: toolName + " review", Version: r.Version, Rules: rules}
	run.AutomationDetails.ID = "review-" + category(asAudit(r), opts.Category)
	return encode(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func reviewRule(id string, severity model.Severity) sarifRule {
	about := sarifText{Text: "A model that reviewed the change found a problem on this line. It can be wrong."}
	rule := sarifRule{ID: id, Name: id, ShortDescription: sarifText{Text: "Review finding (" + string(severity) + ")"}, FullDescription: about, Help: about}
	rule.Properties.Tags = []string{"review"}
	return rule
}

func reviewInvocation(r *model.Review) sarifInvocation {
	call := sarifInvocation{ExecutionSuccessful: r.Status != model.Incomplete}
	gaps, leftOut := unreviewed(r)
	word, sentence := reviewVerdict(r)
	call.notify("note", word+": "+sentence)
	call.notifyAll("error", append(reviewProblems(r), gaps...))
	call.notifyAll("warning", append(leftOut, r.Notes...))
	return call
}
