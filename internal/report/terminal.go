package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
)

// style is an ANSI SGR parameter list.
type style string

const (
	normal  style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	alarm   style = "1;31"
	success style = "1;32"
	caution style = "1;33"
)

// span is a run of text in one style.
type span struct {
	style style
	text  string
}

// terminal is the only way out for the text report, so no line can skip being made plain.
type terminal struct {
	out   *bufio.Writer
	color bool
	width int
	// started is set once there is something for a blank line to follow.
	started bool
}

func newTerminal(w io.Writer, opts Options) terminal {
	return terminal{out: bufio.NewWriter(w), color: opts.Color, width: max(cmp.Or(opts.Width, 100), 40)}
}

func (t *terminal) line(spans ...span) {
	var line strings.Builder
	for _, s := range spans {
		text := Plain(s.text)
		if t.color && s.style != normal && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
		}
		line.WriteString(text)
	}
	// Two harmless spans can add up to a marker.
	fmt.Fprintln(t.out, disarm(strings.TrimRight(line.String(), " ")))
	t.started = true
}

func (t *terminal) gap() {
	if t.started {
		t.line()
	}
}

// flow writes body after lead, and wraps it under its own start.
func (t *terminal) flow(lead, body span) {
	indent := columns(lead)
	for _, text := range wrap(Plain(clip(body.text, 2000)), t.width-indent) {
		t.line(lead, span{body.style, text})
		lead = spaces(indent)
	}
}

// phrases joins phrases with dots, and breaks the line between two rather than inside one.
func (t *terminal) phrases(indent int, s style, all ...string) {
	line := ""
	for _, phrase := range all {
		if line != "" && phrase != "" && indent+textWidth(dotted(line, phrase)) > t.width {
			t.flow(spaces(indent), span{s, line})
			line = ""
		}
		line = dotted(line, phrase)
	}
	t.flow(spaces(indent), span{s, line})
}

// pair writes two spans on one line if they fit, else the second on the next.
func (t *terminal) pair(indent int, first, second span) {
	if indent+columns(first, second)+2 <= t.width {
		t.line(spaces(indent), first, spaces(2), second)
		return
	}
	t.line(spaces(indent), first)
	t.flow(spaces(indent+2), second)
}

// row writes one line, whose last span is cut to fit.
func (t *terminal) row(spans ...span) {
	last := &spans[len(spans)-1]
	room := max(t.width-columns(spans[:len(spans)-1]...), 10)
	for limit := room; columns(*last) > room; limit-- {
		last.text = clip(last.text, limit)
	}
	t.line(spans...)
}

func spaces(n int) span {
	return span{text: strings.Repeat(" ", n)}
}

func columns(spans ...span) int {
	total := 0
	for _, s := range spans {
		total += textWidth(s.text)
	}
	return total
}
