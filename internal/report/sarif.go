package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	// GitHub refuses a run with more results.
	sarifResults       = 25_000
	sarifNotifications = 100
	// GitHub allows descriptions of 1,024 characters; escaping can double a text's length.
	sarifTextLength = 500
)

// writeSARIF leaves ignored findings out, as code scanning shows a suppressed result as open.
// It keeps those that the base has too, as code scanning would take them for fixed.
func writeSARIF(w io.Writer, r *model.Result, opts Options) error {
	kept, cut := head(unignored(r), sarifResults)
	steps := newPlan(r)
	rules := newRuleSet(r, steps)
	hashes := fingerprints(r, kept)

	run := sarifRun{Results: make([]sarifResult, len(kept)), Invocations: []sarifInvocation{invocation(r, steps, cut)}}
	for i, f := range kept {
		index := rules.index(f)
		run.Results[i] = sarifResult{
			RuleID:    rules.list[index].ID,
			RuleIndex: index,
			Level:     level(f, "note"),
			Message:   sarifMessage(describe(f, steps)),
			Locations: []sarifLocation{sarifPlace(locate(r, f))},
		}
		run.Results[i].Fingerprints.LineHash = hashes[f]
	}
	run.Tool.Driver = sarifDriver{Name: toolName, Version: r.Run.Version, Rules: rules.list}
	run.AutomationDetails.ID = category(r, opts.Category)
	lists := []longList{detach(&run.Tool.Driver.Rules, "rules", 5), detach(&run.Results, "results", 3)}
	return encode(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}, lists...)
}

// category keeps apart the uploads that must not replace each other, as GitHub closes every alert
// that the latest upload of a category lacks: those of different folders or configurations, and a partial one.
func category(r *model.Result, configuration string) string {
	name := toolName
	if r.Status == model.Incomplete {
		name += "-incomplete"
	}
	return path.Join(name, r.Run.Prefix, path.Join("/", Plain(configuration))) + "/"
}

// level is shared with annotations, which have another word for the lowest.
func level(f *model.Finding, lowest string) string {
	switch {
	case f.Blocking:
		return "error"
	case isAside(f):
		return lowest
	}
	return "warning"
}

// describe gives a result's message. GitHub takes its first sentence for the title.
func describe(f *model.Finding, steps *plan) string {
	text := fmt.Sprintf("%s has %s (%s). Fix: %s. Path: %s.",
		release(f.Package, f.Version), f.ID, rating(f), steps.remedy(findings{f}, Plain), origin(f, Plain))
	if !hasAdvisory(f) {
		text += " " + f.Summary
	}
	if notes := signals(f, Plain); len(notes) > 0 {
		text += " Notes: " + strings.Join(notes, "; ") + "."
	}
	if f.Resolved {
		text += " The version is " + resolvedLabel + "."
	}
	if use := (findings{f}).imports(Plain); use != "" {
		text += " Usage: " + use + "."
	}
	if isJudged(f) {
		text += " A model's verdict: " + opinion(&f.Triage) + ". " + f.Triage.Reason
	}
	return text
}

// sarifEscaper keeps text from becoming a link, as [text](target) or a bare address, or a placeholder.
var sarifEscaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}", "://", ": //")
})

func sarifMessage(text string) sarifText {
	return sarifText{Text: sarifEscaper().Replace(Plain(clip(text, sarifTextLength)))}
}

func sarifPlace(file string, line int) sarifLocation {
	var location sarifLocation
	// A colon in the first segment would read as a scheme.
	location.Physical.Artifact.URI = strings.ReplaceAll((&url.URL{Path: file}).EscapedPath(), ":", "%3A")
	location.Physical.Region = sarifRegion{StartLine: line, StartColumn: 1, EndLine: line, EndColumn: 1}
	return location
}

// fingerprints names each alert by flaw, file and package, so that it outlives moved lines and a bump
// that fixes nothing. Several versions of a package with one flaw are numbered, the oldest first.
func fingerprints(r *model.Result, all findings) map[*model.Finding]string {
	identity := func(f *model.Finding) string {
		file, _ := locate(r, f)
		return Plain(f.ID) + "\n" + Plain(file) + "\n" + Plain(f.Package)
	}
	hashes := make(map[*model.Finding]string, len(all))
	for _, same := range groupBy(all, identity) {
		slices.SortStableFunc(same, func(a, b *model.Finding) int {
			return cmp.Or(version.Compare(a.Ecosystem, a.Version, b.Version), cmp.Compare(a.Lockfile, b.Lockfile))
		})
		sum := sha256.Sum256([]byte(identity(same[0])))
		for i, f := range same {
			hashes[f] = fmt.Sprintf("%x:%d", sum[:8], i+1)
		}
	}
	return hashes
}

func invocation(r *model.Result, steps *plan, cut findings) sarifInvocation {
	call := sarifInvocation{ExecutionSuccessful: r.Status != model.Incomplete}
	if !call.ExecutionSuccessful {
		word, sentence := verdict(r)
		call.notify("error", word+": "+sentence)
	}
	call.notifyAll("error", r.Problems)
	if len(cut) > 0 {
		call.notify("warning", fmt.Sprintf("GitHub takes %s results, which leaves out %s (%s); %s",
			number(sarifResults), count(len(cut), "finding"), cut.tally(), seeJSON))
	}
	call.notifyAll("warning", r.Notes)
	var planned []model.Problem
	for _, s := range slices.Concat(steps.steps, steps.later) {
		text := fmt.Sprintf("Step %d. %s", s.number, s.title(Plain))
		if s.Breaking {
			text += " (breaking)"
		}
		planned = append(planned, model.Problem{Path: s.Lockfile, Message: strings.TrimSpace(text + " " + s.effect(Plain) + ". " + s.caveat)})
	}
	for _, caveat := range steps.caveats {
		planned = append(planned, model.Problem{Message: caveat})
	}
	call.notifyAll("note", planned)
	for _, f := range allFacts(r, Plain, Plain) {
		level := "note"
		if f.warning {
			level = "warning"
		}
		call.notify(level, f.label+": "+f.value)
	}
	call.notify("note", "Recommended: "+recommendation(r, steps))
	return call
}

func (call *sarifInvocation) notify(level, text string) {
	call.Notifications = append(call.Notifications, sarifNotification{level, sarifMessage(text)})
}

func (call *sarifInvocation) notifyAll(level string, messages []model.Problem) {
	shown, rest := head(messages, sarifNotifications)
	for _, message := range shown {
		call.notify(level, message.String())
	}
	if len(rest) > 0 {
		call.notify(level, number(len(rest))+" more like these are left out; "+seeJSON)
	}
}
