package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// What text shows before it folds the rest into a count.
const (
	textUnfolded   = 30 // a report with no more findings than this shows them all
	textPerPackage = 1
	textPackages   = 12
	textOutdated   = 5
	textProblems   = 50
	textListed     = 10
)

// textReport ends with the problems and the verdict, because the end is what stays on a screen.
type textReport struct {
	terminal
	result *model.Result
	plan   *plan
	folded bool
}

func writeText(w io.Writer, r *model.Result, opts Options) error {
	t := textReport{terminal: newTerminal(w, opts), result: r, plan: newPlan(r)}
	if isQuiet(r) {
		word, sentence := verdict(r)
		t.verdict(r.Status, word, sentence)
		t.facts(warnings(r, Plain, Plain))
		return t.out.Flush()
	}
	s, c := split(r), newChange(r)
	t.steps()
	textList(&t, span{bold, "No known fix"}, s.unfixed(t.plan), textListed, t.counted)
	t.findings(s.main)
	textList(&t, span{bold, "Not called by this project (not blocking)"}, s.notCalled.byPackage(), textListed, t.counted)
	textList(&t, span{bold, "Notices (not blocking)"}, s.notices.byPackage(), textListed, t.aside)
	t.examples(s.examples)
	t.comparison(c, s.existing)
	textList(&t, span{bold, "Ignored"}, s.ignored, textProblems, t.ignoredFinding)
	t.outdated()
	textList(&t, span{bold, "Not checked"}, c.stillUnchecked, textListed, t.unchecked)
	textList(&t, span{bold, "Notes"}, r.Notes, textProblems, t.note)
	t.ignoreOffer()
	textList(&t, span{caution, problemsTitle}, r.Problems, textProblems, t.problem)
	t.closing()
	return t.out.Flush()
}

func (t *textReport) findings(all findings) {
	perPackage, packages := textPerPackage, textPackages
	if len(all) <= textUnfolded {
		perPackage, packages = len(all), len(all)
	}
	shown, rest := head(all.byPackage(), packages)
	for _, packages := range byLockfile(shown) {
		first := packages[0][0]
		about := string(first.Ecosystem)
		if first.Resolved {
			about += " · " + resolvedLabel
		}
		t.gap()
		t.pair(0, span{bold, first.Lockfile}, span{faint, about})
		for _, p := range packages {
			t.pkg(p, perPackage)
		}
	}
	if len(rest) > 0 {
		t.folded = true
		textList(t, span{bold, count(len(rest), "more package") + ", by file"}, byLockfile(rest), textListed, t.countedFile)
	}
}

func (t *textReport) pkg(p findings, limit int) {
	first := p[0]
	remedy := span{green, "→ " + t.plan.remedy(p, Plain)}
	if _, left := t.plan.stepsFor(p); len(left) > 0 {
		remedy.style = yellow
	}
	t.gap()
	name := span{bold, release(first.Package, first.Version)}
	about := span{faint, dotted(origin(first, Plain), p.imports(Plain), p.reporters(Plain))}
	if whole := []span{spaces(2), name, spaces(2), about, spaces(2), remedy}; first.Direct && columns(whole...) <= t.width {
		t.line(whole...)
	} else {
		t.pair(2, name, remedy)
		t.phrases(4, faint, origin(first, Plain), p.imports(Plain), p.reporters(Plain))
	}

	// A line that says "1 more" would save nothing.
	if len(p) == limit+1 {
		limit++
	}
	shown, rest := head(p, limit)
	for _, f := range shown {
		t.finding(f)
	}
	if len(rest) > 0 {
		t.folded = true
		t.flow(spaces(6), span{faint, "… and " + rest.tally()})
	}
}

func (t *terminal) findingRow(f *model.Finding, blocking bool) {
	mark := spaces(2)
	if blocking {
		mark = span{red, "✗ "}
	}
	t.row(spaces(4), mark, span{ratingStyle(f), fmt.Sprintf("%-9s", rating(f))},
		span{faint, fmt.Sprintf("%-19s  ", f.ID)}, span{normal, f.Summary})
}

func (t *textReport) finding(f *model.Finding) {
	t.findingRow(f, f.Blocking)
	if notes := notable(f); len(notes) > 0 {
		t.flow(spaces(15), span{yellow, strings.Join(notes, " · ")})
	}
	t.triage(f)
}

func ratingStyle(f *model.Finding) style {
	switch f.GateSeverity() {
	case model.Critical:
		return alarm
	case model.High:
		return red
	case model.Medium:
		return yellow
	}
	return normal
}

// textList writes a section of up to limit entries, or nothing when it has none.
func textList[T any](t *textReport, title span, items []T, limit int, write func(T)) {
	if len(items) == 0 {
		return
	}
	t.gap()
	t.line(title)
	shown, rest := head(items, limit)
	for _, item := range shown {
		write(item)
	}
	if len(rest) > 0 {
		t.folded = true
		t.line(spaces(2), span{faint, "… " + number(len(rest)) + " more"})
	}
}

func (t *textReport) aside(p findings) {
	t.pair(2, span{normal, release(p[0].Package, p[0].Version)}, span{faint, "in " + p[0].Lockfile})
	for _, f := range p {
		t.row(spaces(6), span{faint, fmt.Sprintf("%-9s%-19s  ", rating(f), f.ID)}, span{normal, f.Summary})
	}
}

func (t *textReport) examples(all findings) {
	title := span{bold, "Examples, fixtures and docs (not blocking)"}
	if len(all) <= examplesListed {
		textList(t, title, all.byPackage(), examplesListed, t.aside)
	} else {
		textList(t, title, byLockfile(all.byPackage()), textListed, t.countedFile)
	}
}

// countedFile gives a lockfile's packages one line.
func (t *textReport) countedFile(packages []findings) {
	t.folded = true
	all := slices.Concat(packages...)
	t.pair(2, span{normal, all[0].Lockfile}, span{faint, count(len(packages), "package") + ": " + all.tally()})
}

func (t *textReport) unchecked(u model.Unchecked) {
	t.pair(2, span{normal, release(u.Package, u.Version)}, span{faint, "in " + u.Lockfile + ": " + whyUnchecked(u)})
}

func (t *textReport) note(p model.Problem) {
	t.flow(span{faint, "  - "}, span{normal, p.String()})
}

func (t *terminal) problem(p model.Problem) {
	t.flow(span{caution, "  ! "}, span{normal, p.String()})
}

func (t *textReport) closing() {
	word, sentence := verdict(t.result)
	t.verdict(t.result.Status, word, sentence)
	t.facts(allFacts(t.result, Plain, Plain))
	t.flow(span{bold, fmt.Sprintf("  %-15s", "Recommended")}, span{normal, recommendation(t.result, t.plan)})
}

func (t *textReport) verdict(status model.Status, word, sentence string) {
	t.gap()
	lead := span{caution, "! " + word + ": "}
	switch status {
	case model.Pass:
		lead = span{success, "✓ " + word + ": "}
	case model.Fail:
		lead = span{alarm, "✗ " + word + ": "}
	}
	t.flow(lead, span{bold, sentence})
}

func (t *textReport) facts(facts []fact) {
	if t.folded {
		facts = append(facts, fact{label: "Shortened", value: seeJSON})
	}
	for _, f := range facts {
		label := span{faint, fmt.Sprintf("  %-15s", f.label)}
		if f.warning {
			label = span{caution, fmt.Sprintf("! %-15s", f.label)}
		}
		t.flow(label, span{normal, f.value})
	}
}

// counted gives a package one line.
func (t *textReport) counted(p findings) {
	t.pair(2, span{normal, release(p[0].Package, p[0].Version)}, span{faint, p.ratings() + t.inFile(p[0].Lockfile)})
}

func (t *textReport) inFile(lockfile string) string {
	if !t.plan.manyFiles {
		return ""
	}
	return " in " + lockfile
}

// outdated names the few that matter most; the totals count them all.
func (t *textReport) outdated() {
	// The modules of one build often share a dependency, which would fill the list alone.
	var distinct []model.Outdated
	files, urgent := map[string]int{}, 0
	for _, o := range sortedOutdated(t.result) {
		name := release(o.Package, o.Current)
		if files[name]++; files[name] == 1 {
			if distinct = append(distinct, o); givenUp(o) != "" {
				urgent++
			}
		}
	}
	textList(t, span{bold, "Outdated"}, distinct, min(max(urgent, textOutdated), textListed), func(o model.Outdated) {
		name := release(o.Package, o.Current)
		where := t.inFile(o.Lockfile)
		if files[name] > 1 {
			where = " in " + count(files[name], "file")
		}
		if o.Bump != "" {
			name += " → " + o.Latest
		}
		about := span{faint, o.Bump + where}
		if word := givenUp(o); word != "" {
			about = span{yellow, word + where}
		}
		if o.Deprecated != "" {
			about.text += ": " + clip(o.Deprecated, 120)
		}
		t.pair(2, span{normal, name}, about)
	})
}
