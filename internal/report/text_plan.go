package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/org/agent-audit/internal/model"
)

const textSteps = 15

func (t *textReport) steps() {
	if len(t.plan.steps) == 0 {
		return
	}
	t.pair(0, span{bold, "Plan"}, span{faint, t.plan.headline(t.result)})
	shown, rest := head(t.plan.steps, textSteps)
	for _, s := range shown {
		t.step(s)
	}
	if len(rest) > 0 || len(t.plan.caveats) > 0 {
		t.gap()
	}
	if len(rest) > 0 {
		t.folded = true
		var clears findings
		for _, s := range rest {
			clears = append(clears, s.clears...)
		}
		t.flow(span{faint, "  … "}, span{faint, fmt.Sprintf("%s, for %s; --format markdown shows the whole plan.", stepNumbers(rest), clears.ratings())})
	}
	caveats, _ := head(t.plan.caveats, textListed)
	for _, caveat := range caveats {
		t.flow(span{yellow, "  * "}, span{normal, caveat})
	}
}

func (t *textReport) step(s *step) {
	const indent = 6
	t.gap()
	title := []span{{bold, fmt.Sprintf("%4s. %s", strconv.Itoa(s.number), s.title(Plain))}}
	if s.Breaking {
		title = append(title, span{caution, "  breaking"})
	}
	t.line(title...)
	effect := s.effect(Plain)
	if t.plan.manyFiles {
		effect += " · " + s.Lockfile
	}
	t.flow(spaces(indent), span{faint, effect})
	for _, in := range s.instructions(Plain) {
		if in.lead != "" {
			t.flow(spaces(indent), span{normal, in.lead})
		}
		// A wrapped command would not survive copying.
		for _, line := range in.lines {
			t.line(spaces(indent), span{green, line})
		}
	}
	if s.caveat != "" {
		t.flow(span{yellow, "      * "}, span{normal, s.caveat})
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
	all := sortedOutdated(t.result)
	limit := min(max(countGivenUp(t.result), textOutdated), textListed)
	textList(t, span{bold, "Outdated"}, all, limit, func(o model.Outdated) {
		name := release(o.Package, o.Current)
		if o.Bump != "" {
			name += " → " + o.Latest
		}
		about := span{faint, o.Bump + t.inFile(o.Lockfile)}
		if word := givenUp(o); word != "" {
			about = span{yellow, word + t.inFile(o.Lockfile)}
		}
		if o.Deprecated != "" {
			about.text += ": " + clip(o.Deprecated, 120)
		}
		t.pair(2, span{normal, name}, about)
	})
}

// notable gives what sets a finding apart from most, so that few findings need a second line.
func notable(f *model.Finding) []string {
	brief := *f
	if brief.EPSS < 0.1 {
		brief.EPSS = 0
	}
	if slices.Contains(brief.Sources, osvSource) {
		brief.Sources = nil
	}
	return signals(&brief, Plain)
}
