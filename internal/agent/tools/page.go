package tools

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/lazy"
)

const (
	maxPageSize = 16 << 10
	maxLineSize = 400
)

var closingTag = lazy.Regexp(`(?i)<(\s*/\s*untrusted)`)

// page gathers an answer: untrusted lines up to a size, then notes of our own.
type page struct {
	body  strings.Builder
	notes []string
	full  bool
}

// add reports whether the line fitted. Once one has not, none does.
func (p *page) add(format string, args ...any) bool {
	line := fmt.Sprintf(format, args...)
	if p.full = p.full || p.body.Len()+len(line) > maxPageSize; !p.full {
		p.body.WriteString(line + "\n")
	}
	return !p.full
}

func (p *page) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// output gives the page, with the word for an empty one or the advice for a full one.
func (p *page) output(empty, full string) agent.Output {
	parts := []string{empty}
	if p.body.Len() > 0 {
		parts[0] = Untrusted(p.body.String())
	}
	if p.full {
		parts = append(parts, "Cut short: "+full)
	}
	return agent.Output{Text: strings.Join(append(parts, p.notes...), "\n")}
}

// oneLine keeps a name from forging a line of the answer.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
