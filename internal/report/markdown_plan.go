package report

import (
	"fmt"
	"strings"
)

// markdownSteps is how many steps are seen without a click; more would push the findings off the first screens.
const markdownSteps = 5

func (m *markdownReport) steps() {
	if len(m.plan.steps) == 0 {
		return
	}
	fmt.Fprintf(m, "\n### Plan: %s\n", m.plan.headline)
	shown, cut := head(m.plan.steps, m.limit)
	open, folded := head(shown, markdownSteps)
	markdownList(&m.page, open, m.step)
	if len(folded) > 0 {
		m.details("Further steps", len(folded), func() { markdownList(&m.page, folded, m.step) })
	}
	if len(cut) > 0 {
		m.omitted(count(len(cut), "more step"))
	}
	markdownList(&m.page, m.plan.caveats, func(caveat string) { m.WriteString("\n" + explain(caveat) + "\n") })
}

func (m *markdownReport) step(s *step) {
	m.WriteString("\n" + markdownStep(s, m.plan.manyFiles))
	if s.caveat != "" {
		m.WriteString("\nNote: " + explain(s.caveat) + "\n")
	}
}

// markdownStep is no list item, inside which an indented block would not be code.
func markdownStep(s *step, withFile bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "**Step %d. %s**", s.number, s.title(code))
	if s.Breaking {
		text.WriteString(" (⚠️ breaking)")
	}
	if withFile {
		text.WriteString(" in " + code(s.Lockfile))
	}
	text.WriteString(" " + s.effect(code) + ".\n")
	for _, in := range s.instructions(code) {
		if in.lead != "" {
			text.WriteString("\n" + in.lead + "\n")
		}
		if len(in.lines) > 0 {
			text.WriteString("\n" + indented(in.lines))
		}
	}
	return text.String()
}
