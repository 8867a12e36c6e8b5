package review

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/linediff"
)

const (
	// partSize keeps a part short enough to be read with care: about 14,000 tokens.
	partSize = 48 << 10
	// A changed line that is longer than maxRowSize goes on in the next row. An unchanged one is cut.
	maxRowSize     = 2000
	maxContextSize = 400
)

// part is as much of the diff as one conversation reviews.
type part struct {
	text  string
	files []*file
}

// splitter fills parts.
type splitter struct {
	parts []part
	text  strings.Builder
	files []*file
}

// split puts each row in one part. It divides only the files that are too long for a part of their own.
func split(files []*file) []part {
	var s splitter
	for _, f := range files {
		rows, size := f.render()
		if size <= partSize && s.text.Len()+size > partSize {
			s.finish()
		}
		for i, text := range rows {
			if s.text.Len()+len(text) > partSize {
				s.finish()
			}
			if i == 0 || s.text.Len() == 0 {
				s.files = append(s.files, f)
				s.text.WriteString("\n=== " + f.title())
				if i > 0 {
					s.text.WriteString(", continued from the part before")
				}
				s.text.WriteByte('\n')
			}
			s.text.WriteString(text)
		}
	}
	s.finish()
	return s.parts
}

func (s *splitter) finish() {
	if s.text.Len() > 0 {
		s.parts, s.files = append(s.parts, part{s.text.String(), s.files}), nil
		s.text.Reset()
	}
}

func (f *file) title() string {
	switch name := shown(f.name); {
	case f.added:
		return name + " (new)"
	case f.deleted:
		return name + " (deleted)"
	case f.formerName != "":
		return name + " (moved from " + shown(f.formerName) + ")"
	default:
		return name
	}
}

func (f *file) render() (rows []string, size int) {
	add := func(text string) { rows, size = append(rows, text), size+len(text) }
	for _, r := range f.rows {
		if r.opens {
			add("...\n")
		}
		text, separator := r.text, ":"
		if r.mark == linediff.Kept {
			text = guard.Clip(text, maxContextSize)
		}
		for more := true; more; separator = "~" {
			end := min(len(text), maxRowSize)
			for end < len(text) && !utf8.RuneStart(text[end]) {
				end--
			}
			add(fmt.Sprintf("%c%d%s%s\n", r.mark, r.number, separator, text[:end]))
			text = text[end:]
			more = text != ""
		}
	}
	return rows, size
}
