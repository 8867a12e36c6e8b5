package document

import (
	"strconv"
	"strings"
)

// byteAt gives a line end for what lies past the source.
func (r *yamlReader) byteAt(offset int) byte {
	if offset < len(r.source) {
		return r.source[offset]
	}
	return '\n'
}

func (r *yamlReader) peek() byte { return r.byteAt(r.pos) }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }

func isFlowMark(c byte) bool { return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' }

// at reports whether an indicator, which space must follow, comes next.
func (r *yamlReader) at(indicator byte) bool {
	return r.peek() == indicator && isSpace(r.byteAt(r.pos+1))
}

// take passes a mark, if it comes next, and the space around it.
func (r *yamlReader) take(mark byte) bool {
	if r.skip(); r.pos == len(r.source) || r.peek() != mark {
		return false
	}
	r.pos++
	r.skip()
	return true
}

func (r *yamlReader) atMarker() bool {
	rest := r.source[r.pos:]
	return r.pos == r.lineStart && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")) && isSpace(r.byteAt(r.pos+3))
}

// column is negative where the document ends.
func (r *yamlReader) column() int {
	if r.pos == len(r.source) || r.atMarker() {
		return -1
	}
	return r.pos - r.lineStart
}

func (r *yamlReader) restOfLine() string {
	rest, _, _ := strings.Cut(r.source[r.pos:], "\n")
	return rest
}

func (r *yamlReader) startLine() {
	r.lineStart = r.pos
	for r.peek() == ' ' {
		r.pos++
	}
	r.firstToken = r.pos
	if r.pos == r.lineStart && r.peek() == '\t' {
		if rest := strings.TrimSpace(r.restOfLine()); rest != "" && rest[0] != '#' {
			r.fail("a tab cannot indent")
		}
	}
}

func (r *yamlReader) nextLine() {
	r.pos++
	r.line++
	r.startLine()
}

// skip passes space, comments and line ends.
func (r *yamlReader) skip() {
	for r.pos < len(r.source) {
		switch r.source[r.pos] {
		case ' ', '\t':
			r.pos++
		case '\n':
			r.nextLine()
		case '#':
			r.pos += len(r.restOfLine())
		default:
			return
		}
	}
}

func (r *yamlReader) atKey() bool {
	if isFlowMark(r.peek()) {
		return false
	}
	pos, line := r.pos, r.line
	r.scalar(false)
	found := r.at(':')
	if r.err == nil {
		r.pos, r.line = pos, line
	}
	return found
}

// scalar reads quoted text, or plain text as far as one line has it.
func (r *yamlReader) scalar(inFlow bool) string {
	if c := r.peek(); c != '"' && c != '\'' {
		return r.plain(inFlow)
	}
	text := r.quoted(r.peek())
	for r.peek() == ' ' {
		r.pos++
	}
	return text
}

func (r *yamlReader) plain(inFlow bool) string {
	rest := r.source[r.pos:]
	end := 0
	for ; end < len(rest); end++ {
		c := rest[end]
		if c == '\n' || inFlow && isFlowMark(c) || c == ':' && isSpace(r.byteAt(r.pos+end+1)) || c == '#' && end > 0 && isSpace(rest[end-1]) {
			break
		}
	}
	r.pos += end
	for end > 0 && isSpace(rest[end-1]) {
		end--
	}
	return rest[:end]
}

// foldedPlain reads plain text with the more deeply indented lines that continue it.
func (r *yamlReader) foldedPlain(parent int, inFlow bool) string {
	text := r.plain(inFlow)
	var more strings.Builder
	for r.peek() == '\n' {
		line := r.line
		if r.skip(); r.column() <= parent || inFlow && isFlowMark(r.peek()) {
			break
		}
		more.WriteString(foldedBreak(r.line - line))
		more.WriteString(r.plain(inFlow))
	}
	return text + more.String()
}

// foldedBreak gives what a run of line ends stands for.
func foldedBreak(count int) string {
	if count == 1 {
		return " "
	}
	return strings.Repeat("\n", count-1)
}

func (r *yamlReader) quoted(quote byte) string {
	start, verbatim := r.pos+1, true
	for end := start; end < len(r.source); end++ {
		switch c := r.source[end]; {
		case c == '\\' && quote == '"', c == '\'' && quote == c && r.byteAt(end+1) == c:
			verbatim = false
			end++
		case c == '\n':
			verbatim = false
		case c == quote:
			if r.pos = end + 1; verbatim {
				return r.source[start:end]
			}
			r.line += strings.Count(r.source[start:end], "\n")
			return r.unescape(r.source[start:end], quote)
		}
	}
	r.fail("a quote is not closed")
	return ""
}

func (r *yamlReader) unescape(raw string, quote byte) string {
	const letters, meanings = "0e/ \tN_LP", "\x00\x1b/ \t\u0085\u00a0\u2028\u2029"
	var text strings.Builder
	for raw != "" {
		rest := strings.TrimLeft(raw, " \t\n")
		switch space := raw[:len(raw)-len(rest)]; {
		case strings.Contains(space, "\n"):
			text.WriteString(foldedBreak(strings.Count(space, "\n")))
		case space != "":
			text.WriteString(space)
		case quote == '\'' && raw[0] == quote:
			text.WriteByte(quote)
			rest = raw[2:]
		case quote == '\'' || raw[0] != '\\':
			text.WriteByte(raw[0])
			rest = raw[1:]
		case raw[1] == '\n':
			rest = strings.TrimLeft(raw[2:], " \t")
		case strings.IndexByte(letters, raw[1]) >= 0:
			text.WriteRune([]rune(meanings)[strings.IndexByte(letters, raw[1])])
			rest = raw[2:]
		default:
			char, _, tail, err := strconv.UnquoteChar(raw, quote)
			if err != nil {
				r.fail("unknown escape")
			}
			text.WriteRune(char)
			rest = tail
		}
		raw = rest
	}
	return text.String()
}

// blockScalar reads the lines below a "|" or ">". Lockfiles use them for deprecation messages,
// so the finer points of their white space are not kept.
func (r *yamlReader) blockScalar(parent int) string {
	header := r.restOfLine()
	r.pos += len(header)
	var text strings.Builder
	for line := r.line; r.pos < len(r.source); {
		if r.nextLine(); r.peek() == '\n' {
			continue
		} else if r.column() <= parent {
			break
		}
		if text.Len() > 0 && header[0] == '>' {
			text.WriteString(foldedBreak(r.line - line))
		} else if text.Len() > 0 {
			text.WriteString(strings.Repeat("\n", r.line-line))
		}
		content := r.restOfLine()
		text.WriteString(content)
		r.pos, line = r.pos+len(content), r.line
	}
	if !strings.Contains(header, "-") {
		text.WriteByte('\n')
	}
	return text.String()
}
