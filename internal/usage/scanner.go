package usage

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
)

// notes are what a scan of one file gives.
type notes struct {
	imports  []reference
	mentions []reference
	// blind says why the file may load any package.
	blind   string
	blindAt int
}

type reference struct {
	name string
	line int
	test bool
}

// scanner reads one file at a time.
type scanner struct {
	file *file
	text []byte
	// code is text with comments and the insides of strings blanked, once mask has run.
	code    []byte
	strings []span
	noted   map[string]bool
	// counted is an offset whose line is known, so that lines are not counted from the start each time.
	counted, line int
}

type span struct{ start, end int }

func (s *scanner) reset(f *file, text []byte) {
	clear(s.noted)
	*s = scanner{file: f, text: text, code: s.code[:0], strings: s.strings[:0], noted: s.noted, line: 1}
}

func (s *scanner) lineAt(at int) int {
	if at >= s.counted {
		s.line += bytes.Count(s.text[s.counted:at], []byte("\n"))
	} else {
		s.line -= bytes.Count(s.text[at:s.counted], []byte("\n"))
	}
	s.counted = at
	return s.line
}

func (s *scanner) imports(name string, at int) {
	s.file.imports = append(s.file.imports, reference{name: name, line: s.lineAt(at)})
}

// mentions notes the first place of a word that may mean a package.
func (s *scanner) mentions(word []byte, at int) {
	if s.file.project.family.words[string(word)] && !s.noted[string(word)] {
		name := string(word)
		s.noted[name] = true
		s.file.mentions = append(s.file.mentions, reference{name: name, line: s.lineAt(at)})
	}
}

// blinded notes that the file may load any package.
func (s *scanner) blinded(at int, why string) {
	if s.file.blind == "" {
		s.file.blindAt = s.lineAt(at)
		s.file.blind = fmt.Sprintf("%s:%d %s", s.file.path, s.file.blindAt, why)
	}
}

const computedName = "loads code by a computed name"

func isWord(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= 0x80
}

func isSpace(c byte) bool {
	return c <= ' '
}

// peek gives 0 outside of text.
func peek(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// skipSpaceBack gives the end of what stands before at.
func skipSpaceBack(text []byte, at int) int {
	for at > 0 && isSpace(text[at-1]) {
		at--
	}
	return at
}

func wordAt(text []byte, at int) []byte {
	end := at
	for end < len(text) && isWord(text[end]) {
		end++
	}
	return text[at:end]
}

func wordBefore(text []byte, end int) []byte {
	at := end
	for at > 0 && isWord(text[at-1]) {
		at--
	}
	return text[at:end]
}

// dottedAt gives the name such as a.b.c that starts at an offset.
func dottedAt(text []byte, at int) []byte {
	end := at
	for end < len(text) && (isWord(text[end]) || text[end] == '.') {
		end++
	}
	return text[at:end]
}

// indexFrom gives the offset of the next needle, or the end of text.
func indexFrom(text []byte, at int, needle string) int {
	if at < len(text) {
		if found := bytes.Index(text[at:], []byte(needle)); found >= 0 {
			return at + found
		}
	}
	return len(text)
}

// occurrences gives the start and end of each place where word stands on its own.
func occurrences(text []byte, word string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := range wordsWith(text, word) {
			if end-start == len(word) && !yield(start, end) {
				return
			}
		}
	}
}

// wordsWith gives the start and end of each word that contains part.
func wordsWith(text []byte, part string) iter.Seq2[int, int] {
	// A search stops wherever its first letter stands, so it begins at one that is rare in code.
	skip := max(strings.IndexAny(part, "qxyzjkwvm"), 0)
	return func(yield func(int, int) bool) {
		for at := skip; ; {
			if at = indexFrom(text, at, part[skip:]); at == len(text) {
				return
			}
			if string(text[at-skip:at]) != part[:skip] {
				at++
				continue
			}
			start, end := at-skip, at-skip+len(part)
			start, end = start-len(wordBefore(text, start)), end+len(wordAt(text, end))
			if at = end + skip; !yield(start, end) {
				return
			}
		}
	}
}
