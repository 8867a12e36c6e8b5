package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// What every report ends with: the layers and the totals.

// fact is one labelled line of the closing.
type fact struct {
	label, value string
	warning      bool
}

// allFacts gives the lines of a closing.
func allFacts(r *model.Result, quote, explain quoter) []fact {
	return slices.Concat(layerFacts(r, quote, explain), changeFacts(r, quote, explain), totals(r, quote, explain))
}

// warnings are the facts that even the shortest report gives.
func warnings(r *model.Result, quote, explain quoter) []fact {
	return onlyWarnings(append(layerFacts(r, quote, explain), changeFacts(r, quote, explain)...))
}

func onlyWarnings(facts []fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return !f.warning })
}

// layerFacts gives a line for what ran, and one for each reason to skip or fail. explain quotes a message.
func layerFacts(r *model.Result, quote, explain quoter) []fact {
	var facts []fact
	for _, outcome := range []model.Outcome{model.Ran, model.Skipped, model.Failed} {
		layers := slices.DeleteFunc(slices.Clone(r.Layers), func(l model.Layer) bool { return l.Outcome != outcome || foundOutdated(l) })
		for _, same := range groupBy(layers, reason) {
			var names []string
			for _, layer := range same {
				name := quote(release(layer.Name, layer.Version))
				if outcome == model.Ran && layer.Detail != "" {
					name += " (" + explain(layer.Detail) + ")"
				}
				names = append(names, name)
			}
			f := fact{label: "Check " + string(outcome), value: strings.Join(names, ", "), warning: outcome == model.Failed}
			if outcome == model.Ran {
				f.label = "Checks run"
			}
			if why := reason(same[0]); why != "" {
				f.value += ": " + explain(why)
			}
			facts = append(facts, f)
		}
	}
	return facts
}

func reason(l model.Layer) string {
	if l.Outcome == model.Ran {
		return ""
	}
	return l.Detail
}

func totals(r *model.Result, quote, explain quoter) []fact {
	var facts []fact
	add := func(label, value string) { facts = append(facts, fact{label: label, value: value}) }
	sum := r.Summary
	if db := r.Run.Database; db.Source != "" {
		add("Advisories", quote(db.Source)+", "+age(db.Updated, r.Run.Time))
	}
	if len(r.Lockfiles) > 0 {
		add("Dependencies", fmt.Sprintf("%s (%s direct, %s transitive) in %s",
			number(sum.Dependencies), number(sum.Direct), number(sum.Dependencies-sum.Direct), count(len(r.Lockfiles), "file")))
	}
	var resolved []string
	for i := range r.Lockfiles {
		if r.Lockfiles[i].Resolved {
			resolved = append(resolved, r.Lockfiles[i].Path)
		}
	}
	if len(resolved) > 0 {
		add("Versions", resolvedLabel+", for "+some(resolved, 3, quote))
	}
	if len(r.Unchecked) > 0 {
		add("Not checked", uncheckedCounts(r))
	}
	if sum.Findings > 0 {
		add("Findings", fmt.Sprintf("%s (%s) in %s", number(sum.Findings), severityCounts(sum.Severities), count(len(prioritized(r).byPackage()), "package")))
		if ignored := prioritized(r).where(isIgnored); len(ignored) > 0 {
			add("Ignored", number(len(ignored))+" of them ("+ignored.ratings()+")")
		}
		add("Gate", quote("--fail-on "+cmp.Or(r.Run.FailOn, string(model.High))))
	}
	facts = slices.Concat(facts, usageFacts(r, explain), triageFacts(r, quote))
	if len(r.Lockfiles) > 0 {
		value := outdatedCounts(r)
		if at := slices.IndexFunc(r.Layers, foundOutdated); at >= 0 && r.Layers[at].Detail != "" {
			value += " (" + explain(r.Layers[at].Detail) + ")"
		}
		add("Outdated", value)
	}
	return facts
}

func uncheckedCounts(r *model.Result) string {
	var parts []string
	others := len(foreign(r))
	if others > 0 {
		parts = append(parts, count(others, "outside package"))
	}
	if local := len(r.Unchecked) - others; local > 0 {
		parts = append(parts, count(local, "local package"))
	}
	return strings.Join(parts, ", ")
}

func age(updated, now time.Time) string {
	if updated.IsZero() {
		return "age unknown"
	}
	date := "as of " + updated.UTC().Format(time.DateOnly)
	switch hours := int(now.Sub(updated).Hours()); {
	case hours < 0:
		return date
	case hours == 0:
		return date + " (under an hour old)"
	case hours < 48:
		return date + " (" + count(hours, "hour") + " old)"
	default:
		return date + " (" + count(hours/24, "day") + " old)"
	}
}
