package report

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Plain makes untrusted text safe for a terminal or a CI log: one line, with no control or
// invisible character and no workflow command.
func Plain(s string) string {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return disarm(s[:i] + strings.Map(visible, s[i:]))
		}
	}
	return disarm(s)
}

// visible shows that something hidden was there, so that two names cannot be made to look alike.
func visible(r rune) rune {
	switch {
	case r >= ' ' && r <= '~':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Variation_Selector, r):
		return -1
	case hidden(r):
		return utf8.RuneError
	}
	return r
}

func hidden(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}

// disarm breaks the markers that the Actions runner obeys: "##[" anywhere in a line, and "::" at its start.
func disarm(line string) string {
	line = strings.ReplaceAll(line, "##[", "## [")
	if strings.HasPrefix(strings.TrimLeft(line, " "), "::") {
		return strings.Replace(line, "::", ": :", 1)
	}
	return line
}

// clip cuts s to at most limit characters and marks the cut.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	count, end := 0, 0
	for offset := range s {
		if count == limit {
			return strings.TrimRight(s[:end], " ") + "…"
		}
		count, end = count+1, offset
	}
	return s
}

// wrap breaks a line at spaces. A word longer than limit stays whole, so that it can be copied.
func wrap(line string, limit int) []string {
	if len(line) <= limit || textWidth(line) <= limit {
		return []string{line}
	}
	var lines, words []string
	used := 0
	for word := range strings.FieldsSeq(line) {
		size := textWidth(word)
		if used > 0 && used+size > limit {
			lines, words, used = append(lines, strings.Join(words, " ")), words[:0], 0
		}
		words, used = append(words, word), used+size+1
	}
	return append(lines, strings.Join(words, " "))
}

// textWidth counts terminal columns, of which an East Asian character takes two.
func textWidth(s string) int {
	total := 0
	for _, r := range s {
		total++
		if r < utf8.RuneSelf {
			continue
		}
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			total++
		}
	}
	return total
}
