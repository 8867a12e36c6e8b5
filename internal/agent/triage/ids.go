package triage

import (
	"strings"
	"unicode"

	"github.com/org/agent-audit/internal/model"
)

// supplied holds, in upper case, the advisory ids that a model was given.
type supplied map[string]bool

func (s *subject) ids() supplied {
	ids := supplied{}
	for _, f := range s.flaws {
		for _, id := range f.IDs() {
			ids[strings.ToUpper(id)] = true
		}
	}
	return ids
}

// scrub takes every other advisory id out of text, and the invisible characters that could hide one.
func (ids supplied) scrub(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, text)
	return model.AdvisoryID().ReplaceAllStringFunc(text, func(id string) string {
		if ids[strings.ToUpper(id)] {
			return id
		}
		return "(another advisory)"
	})
}

// foreignIn reports whether evidence names another advisory. A quote cannot be scrubbed and stay true.
func (ids supplied) foreignIn(e model.Evidence) bool {
	text := e.Path + " " + e.Quote
	return ids.scrub(text) != text
}
