package report

import (
	"fmt"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

const (
	textSteps  = 15
	stepIndent = 6
)

func (t *textReport) steps() {
	if len(t.plan.steps) == 0 {
		return
	}
	t.pair(0, span{bold, "Plan"}, span{faint, t.plan.headline})
	shown, rest := head(t.plan.steps, textSteps)
	for i, s := range shown {
		if i > 0 && s.repeats(shown[i-1]) {
			t.line(span{bold, fmt.Sprintf("%4d. ", s.number)}, span{faint, "The same in " + s.Lockfile})
		} else {
			t.stepHeading(s)
		}
		t.stepBody(s)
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

// repeats reports whether a step differs from another in its lockfile alone.
func (s *step) repeats(other *step) bool {
	return s.Lockfile != other.Lockfile && s.Breaking == other.Breaking && s.title(Plain) == other.title(Plain) && s.effect(Plain) == other.effect(Plain)
}

func (t *textReport) stepHeading(s *step) {
	t.gap()
	title := []span{{bold, fmt.Sprintf("%4d. %s", s.number, s.title(Plain))}}
	if s.Breaking {
		title = append(title, span{caution, "  breaking"})
	}
	if columns(title...) <= t.width {
		t.line(title...)
	} else {
		t.flow(span{bold, fmt.Sprintf("%4d. ", s.number)}, span{bold, s.title(Plain)})
		if s.Breaking {
			t.line(spaces(stepIndent), span{caution, "breaking"})
		}
	}
	effect := s.effect(Plain)
	if t.plan.manyFiles {
		effect += " · " + s.Lockfile
	}
	t.flow(spaces(stepIndent), span{faint, effect})
}

func (t *textReport) stepBody(s *step) {
	for _, in := range s.instructions(Plain) {
		indent := stepIndent
		if in.lead != "" {
			t.flow(spaces(stepIndent), span{normal, in.lead})
			// Without colour, only this tells what to copy from the words around it.
			indent += 2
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
