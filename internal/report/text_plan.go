package report

import (
	"fmt"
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
