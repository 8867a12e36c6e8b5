package report

import (
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// usageReasons is how many reasons for unknown usage the closing gives.
const usageReasons = 3

// imports says how the project's own code uses a package. Calls belong to a finding, and are among its signals.
func (fs findings) imports(quote quoter) string {
	for _, f := range fs {
		use, text := f.Usage, "imported"
		switch use.Level {
		case model.NotImported:
			return "no import found"
		case model.Indirect:
			text = "used indirectly, imported"
			if len(use.Through) > 0 {
				text = "used through " + some(use.Through, 2, quote) + ", imported"
			}
		case model.Imported:
		default:
			continue
		}
		if len(use.Evidence) > 0 {
			text += " at " + cite(use.Evidence[0], quote)
		}
		if use.TestsOnly {
			text += ", in tests only"
		}
		return text
	}
	return ""
}

// cite gives the place of a piece of evidence.
func cite(e model.Evidence, quote quoter) string {
	if e.Dependency != "" {
		return quote(place(e.Path, e.Line)) + " in " + quote(e.Dependency)
	}
	return quote(place(e.Path, e.Line))
}

// usageFacts counts the levels, and gives each reason for doubt once instead of beside every finding.
func usageFacts(r *model.Result, explain quoter) []fact {
	all := prioritized(r).where(func(f *model.Finding) bool { return !isExisting(r, f) })
	var facts []fact
	var levels []string
	for _, level := range []model.UsageLevel{model.Called, model.Imported, model.Indirect, model.NotImported, model.NotCalled, model.UnknownUsage} {
		n := len(all.where(func(f *model.Finding) bool { return f.Usage.Level == level }))
		if n > 0 && (level != model.UnknownUsage || len(levels) > 0) {
			levels = append(levels, number(n)+" "+strings.ReplaceAll(string(level), "-", " "))
		}
	}
	if len(levels) > 0 {
		facts = append(facts, fact{label: "Usage", value: strings.Join(levels, ", ")})
	}
	doubted := all.where(func(f *model.Finding) bool { return f.Usage.Reason != "" })
	shown, rest := head(groupBy(doubted, func(f *model.Finding) string { return f.Usage.Reason }), usageReasons)
	var reasons []string
	for _, same := range shown {
		reasons = append(reasons, explain(same[0].Usage.Reason)+" ("+count(len(same), "finding")+")")
	}
	if len(rest) > 0 {
		reasons = append(reasons, count(len(rest), "more reason"))
	}
	if len(reasons) > 0 {
		facts = append(facts, fact{label: "Usage unclear", value: strings.Join(reasons, "; ")})
	}
	return facts
}
