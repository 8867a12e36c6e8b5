package report

import (
	"strings"
	"unicode"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
)

// GitHub finds mentions, issue numbers and addresses after it has undone backslashes and entities,
// so escaping does not stop them. It leaves code alone, so doubtful text is set as code.

const (
	nameLength    = 200
	summaryLength = 200
	messageLength = 600
)

// code sets untrusted text as a code span that is also safe in a table. Renderers disagree on
// escaped pipes after backslashes, so the two characters that could end it become look-alikes.
func code(s string) string {
	s = strings.TrimSpace(Plain(clip(s, nameLength)))
	if s == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(strings.ReplaceAll(s, "`", "'"), "|", "¦") + "`"
}

// codeBlock sets many lines of untrusted text as code.
func codeBlock(s string) string {
	var lines []string
	for line := range strings.Lines(s) {
		for _, piece := range wrap(strings.TrimRight(Plain(strings.TrimSuffix(line, "\n")), " "), 100) {
			lines = append(lines, disarm(piece)) // A break can bring a marker to a line's start.
		}
	}
	return indented(lines)
}

// indented sets plain lines as an indented block, which has no fence to close.
func indented(lines []string) string {
	return "    " + strings.Join(lines, "\n    ") + "\n"
}

// explain sets an untrusted message as prose.
func explain(s string) string {
	return prose(s, messageLength)
}

// prose keeps the ordinary words of untrusted text as they are, and sets the others as code.
func prose(s string, limit int) string {
	words := strings.Fields(Plain(clip(s, limit)))
	for i, word := range words {
		rest := strings.TrimLeft(word, `("'`)
		core := strings.TrimRight(rest, `.,;:!?)"'`)
		if !ordinary(core) {
			words[i] = word[:len(word)-len(rest)] + code(strings.Trim(core, "`")) + rest[len(core):]
		}
	}
	return strings.Join(words, " ")
}

// proseWithCode is prose that keeps whole what the text has between backticks, and its calls. It is not for a table.
func proseWithCode(s string, limit int) (text string) {
	for i, piece := range strings.Split(markCalls(clip(s, limit)), "`") {
		if i%2 == 0 {
			piece = strings.ReplaceAll(prose(piece, limit), "¦", "|")
		} else if piece = strings.TrimSpace(Plain(piece)); piece != "" {
			piece = "`" + piece + "`"
		}
		// Two spans that touched would be read as one, with other bounds.
		if text != "" && piece != "" && !strings.HasSuffix(text, "(") && !strings.ContainsAny(piece[:1], ".,;:)") {
			text += " "
		}
		text += piece
	}
	return disarm(text)
}

// spanOrCall matches a span in backticks, or a call such as app.del("/a", f(x)).
var spanOrCall = lazy.Regexp("`[^`]*`?|[\\w$.]*\\w(?:\\((?:[^()`\n]|\\([^()`\n]*\\))*\\)(?:\\.\\w+)*)+")

// markCalls puts backticks around the calls that have none, which prose would take apart word by word.
func markCalls(s string) string {
	return spanOrCall().ReplaceAllStringFunc(s, func(match string) string {
		if match[0] == '`' {
			return match
		}
		return "`" + match + "`"
	})
}

// ordinary accepts a word or a number. A mix of the two may be a reference such as GH-1.
func ordinary(word string) bool {
	if len(word) >= 7 && strings.Trim(word, "0123456789abcdefABCDEF") == "" {
		return false // may be a commit
	}
	if strings.Trim(word, "0123456789.,–") == "" || word == "e.g" || word == "i.e" {
		return true
	}
	return word[0] != '-' && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !strings.ContainsRune("-'/…", r)
	})
}

// advisoryLink gives a finding's id, linked when it has a page.
func advisoryLink(f *model.Finding) string {
	if address := advisoryURL(f); address != "" {
		return "[" + f.ID + "](" + address + ")"
	}
	return code(f.ID)
}
