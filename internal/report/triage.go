package report

import (
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// evidenceShown is how many of a verdict's quotes the reports for people give.
const evidenceShown = 3

// opinion words a verdict, or is empty when there is none. It never comes from outside text.
func opinion(t *model.Triage) string {
	switch {
	case !t.Judged():
		return ""
	case t.Verdict != model.NotAffected:
		return string(t.Verdict)
	}
	switch t.Justification {
	case model.ComponentNotPresent:
		return "not affected (the package is not shipped)"
	case model.CodeNotPresent:
		return "not affected (the flawed code is absent)"
	case model.CodeNotExecuted:
		return "not affected (the flawed code never runs)"
	case model.CodeNotControlled:
		return "not affected (no attacker controls the input)"
	case model.Mitigated:
		return "not affected (already mitigated)"
	}
	return "not affected"
}

func isJudged(f *model.Finding) bool {
	return f.Triage.Judged()
}

// wasLeft reports whether the agent was given a finding and did not get to a verdict.
func wasLeft(f *model.Finding) bool {
	return !f.Triage.Judged() && f.Triage.Reason != ""
}

func triageFacts(r *model.Result, quote quoter) []fact {
	var facts []fact
	var parts []string
	all := prioritized(r)
	for _, verdict := range []model.Verdict{model.Affected, model.Uncertain, model.NotAffected} {
		if n := len(all.where(func(f *model.Finding) bool { return f.Triage.Verdict == verdict })); n > 0 {
			parts = append(parts, number(n)+" "+strings.ReplaceAll(string(verdict), "-", " "))
		}
	}
	if n := len(all.where(wasLeft)); n > 0 {
		parts = append(parts, number(n)+" not triaged")
	}
	if len(parts) > 0 {
		facts = append(facts, fact{label: "Model's view", value: strings.Join(parts, ", ")})
	}
	if r.Spend != nil {
		facts = append(facts, costFact(r.Spend, quote))
	}
	return facts
}

func costFact(s *model.Spend, quote quoter) fact {
	value := fmt.Sprintf("about %s for %s tokens in (%s from the prompt cache) and %s out, with %s",
		quote(fmt.Sprintf("$%.3f", s.Dollars)), number(s.InputTokens+s.CacheReadTokens+s.CacheWriteTokens),
		number(s.CacheReadTokens), number(s.OutputTokens), quote(s.Model))
	if s.Assumed {
		value += "; the price or the counts are assumed"
	}
	return fact{label: "Model's cost", value: value}
}

func (t *textReport) triage(f *model.Finding) {
	if !isJudged(f) {
		return
	}
	says := span{faint, "model: " + opinion(&f.Triage) + ". " + f.Triage.Reason}
	if f.Triage.Verdict == model.Affected {
		says.style = normal
	}
	t.flow(spaces(15), says)
	shown, _ := head(f.Triage.Evidence, evidenceShown)
	for _, e := range shown {
		t.row(spaces(17), span{faint, cite(e, Plain) + "  " + strings.Join(strings.Fields(e.Quote), " ")})
	}
}

func (m *markdownReport) triage(f *model.Finding) {
	shown, _ := head(f.Triage.Evidence, evidenceShown)
	quotes := make([]string, len(shown))
	for i, e := range shown {
		quotes[i] = cite(e, code) + ": " + code(e.Quote)
	}
	m.row(opinion(&f.Triage), advisoryLink(f), code(release(f.Package, f.Version))+" in "+code(f.Lockfile), explain(f.Triage.Reason), dotted(quotes...))
}

// verdictNotes gives a verdict with its grounds, and says whose it is.
func verdictNotes(t *model.Triage) string {
	notes := []string{fmt.Sprintf("Verdict of a language model (%s), not reviewed by a person: %s.", t.Model, t.Verdict), t.Reason}
	for _, e := range t.Evidence {
		notes = append(notes, cite(e, Plain)+": "+e.Quote)
	}
	return strings.Join(notes, "\n")
}
