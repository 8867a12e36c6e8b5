package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// What every report ends with: the layers, the totals and a recommendation.

var bumps = []string{"major", "minor", "patch"}

// fact is one labelled line of the closing.
type fact struct {
	label, value string
	warning      bool
}

// allFacts gives the lines of a closing.
func allFacts(r *model.Result, quote, explain quoter) []fact {
	return slices.Concat(layerFacts(r, quote, explain), changeFacts(r, quote, explain), totals(r, quote, explain))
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

// foundOutdated tells "nothing is outdated" from "nobody looked". Such a layer is told on the line of its counts.
func foundOutdated(l model.Layer) bool {
	return l.Name == model.OutdatedLayer && l.Outcome == model.Ran
}

func outdatedCounts(r *model.Result) string {
	var parts []string
	for _, bump := range bumps {
		if n := r.Summary.Outdated[bump]; n > 0 {
			parts = append(parts, number(n)+" "+bump)
		}
	}
	if n := countGivenUp(r); n > 0 {
		parts = append(parts, number(n)+" deprecated or yanked")
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case slices.ContainsFunc(r.Layers, foundOutdated):
		return "none"
	}
	return "not known"
}

// givenUp says in a word that a version's publisher advises against it.
func givenUp(o model.Outdated) string {
	switch {
	case o.Yanked:
		return "yanked"
	case o.Deprecated != "":
		return "deprecated"
	}
	return ""
}

func countGivenUp(r *model.Result) (n int) {
	for _, o := range r.Outdated {
		if givenUp(o) != "" {
			n++
		}
	}
	return n
}

// sortedOutdated puts what is yanked or deprecated first, then the largest bumps.
func sortedOutdated(r *model.Result) []model.Outdated {
	return slices.SortedStableFunc(slices.Values(listedOutdated(r)), func(a, b model.Outdated) int {
		return cmp.Or(cmp.Compare(givenUp(b), givenUp(a)), slices.Index(bumps, a.Bump)-slices.Index(bumps, b.Bump))
	})
}

// recommendation says what to do next. It holds no text from outside.
func recommendation(r *model.Result, p *plan) string {
	var advice []string
	// Malware in the base is no less urgent.
	all := unignored(r)
	if all.hasMalware() {
		advice = append(advice, "Remove the malware first, and replace the secrets of every machine that installed it.")
	}
	blocking := all.where(func(f *model.Finding) bool { return f.Blocking })
	steps, left := p.stepsFor(blocking)
	if len(steps) > 0 {
		share := "all that blocks"
		if len(left) > 0 {
			share = number(len(blocking)-len(left)) + " of " + count(len(blocking), "blocking finding")
		}
		advice = append(advice, "Take "+stepNumbers(steps)+" to clear "+share+".")
	} else if len(p.steps) > 0 {
		steps = p.steps
		advice = append(advice, "Take "+stepNumbers(steps)+" when it suits you.")
	}
	if breaking := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !s.Breaking }); len(breaking) > 3 {
		advice = append(advice, number(len(breaking))+" of those steps are breaking: read their release notes.")
	} else if len(breaking) > 0 {
		advice = append(advice, "Read the release notes for "+stepNumbers(breaking)+".")
	}
	if n := len(left.where(func(f *model.Finding) bool { return f.Kind == model.Tampering })); n > 0 {
		advice = append(advice, "Install nothing from this change until its "+count(n, "altered download")+" can be explained.")
	}
	if n := len(left.where(func(f *model.Finding) bool { return f.Kind == model.Denied }).byPackage()); n > 0 {
		advice = append(advice, "Remove "+count(n, "package")+" that the policy denies.")
	}
	left = left.where(func(f *model.Finding) bool { return cure(f) == "" })
	unfixed := len(left.where(lacksFix))
	if byHand := len(left) - unfixed; byHand > 0 {
		advice = append(advice, "Upgrade by hand for "+count(byHand, "blocking finding")+" with a fix but no step.")
	}
	if unfixed > 0 {
		advice = append(advice, "For "+count(unfixed, "blocking finding")+" with no fix, look for a workaround or another package.")
	}
	if n := len(newChange(r).unchecked); n > 0 {
		advice = append(advice, "Review the source of "+count(n, "new package")+" that cannot be checked.")
	}
	if n := countGivenUp(r); n > 0 && len(blocking) == 0 && r.Base == nil {
		advice = append(advice, "Move off "+count(n, "deprecated or yanked package")+".")
	}
	if len(r.Problems) > 0 {
		advice = append(advice, "Solve the problems and scan again.")
	} else if r.LayerFailed() {
		advice = append(advice, "A check failed, so its part may be missing.")
	}
	return cmp.Or(strings.Join(advice, " "), "Nothing needs doing now.")
}
