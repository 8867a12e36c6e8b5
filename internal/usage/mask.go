package usage

import (
	"bytes"
	"strings"
)

// dialect is how a language writes comments and strings.
type dialect uint8

const (
	dialectJS dialect = iota
	dialectPython
	dialectGo
	dialectRust
	dialectJava
	// dialectKotlin is also Scala's: comments nest, and a backslash means nothing between triple quotes.
	dialectKotlin
)

// delimiters are the bytes at which mask has to think.
var delimiters = [256]bool{'/': true, '"': true, '\'': true, '`': true, '#': true, '\\': true, '{': true, '}': true}

// masker blanks the comments and strings of a part of a file.
type masker struct {
	*scanner
	dialect dialect
	part    []byte
	// braces counts the open braces within each open ${ of a template.
	braces []int
	// plainUntil ends a line on which a slash was found to open no regular expression.
	plainUntil int
}

// mask fills in code and strings for the whole file.
func (s *scanner) mask(d dialect) {
	s.code = append(s.code[:0], s.text...)
	s.maskPart(d, span{0, len(s.text)})
}

func (s *scanner) maskPart(d dialect, part span) {
	m := masker{scanner: s, dialect: d, part: s.text[:part.end]}
	text := m.part
	for at := part.start; at < len(text); {
		if delimiters[text[at]] {
			at = m.step(at)
		} else {
			at++
		}
	}
}

// step deals with the delimiter at an offset, and gives the offset to go on from.
func (m *masker) step(at int) int {
	switch c, d := m.part[at], m.dialect; {
	case c == '{' || c == '}':
		return m.brace(at)
	case c == '/' && d != dialectPython:
		return m.slash(at)
	case c == '#' && (d == dialectPython || at == 0 && d == dialectJS):
		return m.blank(at, indexFrom(m.part, at, "\n"))
	case c == '\\' && peek(m.part, at+1) == '\n':
		return m.blank(at, at+2)
	case c == '\\':
		return at + 2
	case c == '`' && d == dialectJS:
		return m.template(at + 1)
	case c == '`' && d == dialectGo:
		return m.until(at+1, "`", false)
	case c == '\'' && d != dialectJS && d != dialectPython:
		return m.character(at)
	case c == '"' && d == dialectRust:
		return m.rustString(at)
	case c == '"' || c == '\'':
		if d != dialectJS && d != dialectGo && peek(m.part, at+1) == c && peek(m.part, at+2) == c {
			return m.until(at+3, string(m.part[at:at+3]), d != dialectKotlin)
		}
		return m.lineString(at)
	}
	return at + 1
}

func (m *masker) blank(start, end int) int {
	const spaces = "                                                                "
	for at := start; at < end; {
		at += copy(m.code[at:end], spaces)
	}
	return end
}

func (m *masker) literal(start, end int) {
	m.strings = append(m.strings, span{start, end})
	m.blank(start, end)
}

// unclosed gives up on a file, since what was taken for a string or comment may hide imports.
func (m *masker) unclosed(at int) int {
	m.blinded(at, "opens a string or comment whose end was not found")
	return len(m.part)
}

// lineString passes over a quote that is not closed on its line, such as an apostrophe in JSX.
func (m *masker) lineString(open int) int {
	quote := m.part[open]
	if m.dialect == dialectJS && quote == '\'' && m.inProse(open) {
		return open + 1
	}
	for at := open + 1; at < len(m.part) && m.part[at] != '\n'; at++ {
		switch m.part[at] {
		case '\\':
			at++
		case quote:
			m.literal(open+1, at)
			return at + 1
		}
	}
	return open + 1
}

// inProse reports whether a delimiter touches a word, as it does in the text of JSX but rarely in code.
func (m *masker) inProse(at int) bool {
	word := wordBefore(m.code, at)
	return len(word) > 0 && !precedesValue(word)
}

func (m *masker) until(start int, closer string, escapes bool) int {
	for at := indexFrom(m.part, start, closer); at < len(m.part); at = indexFrom(m.part, at+1, closer) {
		if backslashes := at - start - len(bytes.TrimRight(m.part[start:at], `\`)); !escapes || backslashes%2 == 0 {
			m.literal(start, at)
			return at + len(closer)
		}
	}
	return m.unclosed(start)
}

// character tells a character from a Rust lifetime or a Scala symbol.
func (m *masker) character(open int) int {
	switch {
	case peek(m.part, open+1) == '\\' && peek(m.part, open+3) == '\'':
		return m.blank(open, open+4)
	case peek(m.part, open+2) == '\'':
		return m.blank(open, open+3)
	}
	return open + 1
}

func (m *masker) rustString(open int) int {
	before := len(bytes.TrimRight(m.part[:open], "#"))
	switch string(wordBefore(m.part, before)) {
	case "r", "br", "cr":
		return m.until(open+1, `"`+strings.Repeat("#", open-before), false)
	}
	return m.until(open+1, `"`, true)
}

func (m *masker) slash(at int) int {
	next := peek(m.part, at+1)
	switch {
	case m.dialect == dialectJS && next == '/' && peek(m.part, at-1) == ':' && isWord(peek(m.part, at+2)):
		return at + 2 // An address in JSX.
	case next == '/':
		return m.blank(at, indexFrom(m.part, at, "\n"))
	case m.dialect == dialectJS && next == '*' && m.inProse(at) && !isSpace(peek(m.part, at+2)) && !isWord(peek(m.part, at+2)):
		return at + 2 // A glob in JSX.
	case next == '*':
		return m.blockComment(at)
	case m.dialect == dialectJS && at >= m.plainUntil && m.expectsValue(at):
		return m.regularExpression(at)
	}
	return at + 1
}

func (m *masker) blockComment(open int) int {
	at := open + 2
	for depth := 1; depth > 0; depth-- {
		end := indexFrom(m.part, at, "*/")
		if end == len(m.part) {
			return m.unclosed(open)
		}
		if m.dialect == dialectRust || m.dialect == dialectKotlin {
			depth += bytes.Count(m.part[at:end], []byte("/*"))
		}
		at = end + 2
	}
	return m.blank(open, at)
}

// expectsValue tells a slash that opens a regular expression from a division and from the end of a tag.
func (m *masker) expectsValue(at int) bool {
	end := skipSpaceBack(m.code, at)
	if word := wordBefore(m.code, end); len(word) > 0 {
		return precedesValue(word)
	}
	before := peek(m.code, end-1)
	return strings.IndexByte(")]}<\"'`/", before) < 0 && (before != '>' || peek(m.code, end-2) == '=')
}

func precedesValue(word []byte) bool {
	switch string(word) {
	case "return", "typeof", "case", "in", "of", "else", "void", "yield", "await", "throw", "default", "from", "import":
		return true
	}
	return false
}

func (m *masker) regularExpression(open int) int {
	at, inClass := open+1, false
	for ; at < len(m.part) && m.part[at] != '\n'; at++ {
		switch c := m.part[at]; {
		case c == '\\':
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return m.blank(open+1, at) + 1
		}
	}
	m.plainUntil = at
	return open + 1
}

// template reads up to the end of a template, or to code within it.
func (m *masker) template(start int) int {
	for at := start; at < len(m.part); at++ {
		switch c := m.part[at]; {
		case c == '\\':
			at++
		case c == '`':
			m.literal(start, at)
			return at + 1
		case c == '$' && peek(m.part, at+1) == '{':
			m.literal(start, at)
			m.braces = append(m.braces, 0)
			return at + 2
		}
	}
	return m.unclosed(start)
}

func (m *masker) brace(at int) int {
	switch last := len(m.braces) - 1; {
	case last < 0:
	case m.part[at] == '{':
		m.braces[last]++
	case m.braces[last] > 0:
		m.braces[last]--
	default:
		m.braces = m.braces[:last]
		return m.template(at + 1)
	}
	return at + 1
}
