package migrate

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/linediff"
)

const secretLine guard.Denial = "a line with a " + guard.Masked + " secret cannot be written, changed or removed; leave it as it is, and tell the user in the summary"

// document is a file's text as it was saved, without its byte order mark.
type document struct {
	text  string
	codec encoding.Encoding
	mark  string
}

func decode(data []byte) (document, error) {
	d := document{codec: encoding.Nop}
	for mark, codec := range map[string]encoding.Encoding{
		"\xEF\xBB\xBF": encoding.Nop,
		"\xFF\xFE":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"\xFE\xFF":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			d.mark, d.codec = mark, codec
		}
	}
	text, err := d.codec.NewDecoder().Bytes(data[len(d.mark):])
	d.text = string(text)
	return d, err
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// shown gives the text as the model knows it. Edits are matched with this, so none can be used to guess a secret.
func (d document) shown() string { return string(guard.Mask([]byte(withLF(d.text)))) }

// rewritten gives the file's bytes once what is shown has become wanted. Lines that stay keep their
// bytes, and so their secrets and line ends. New lines end as most of the file's do.
func (d document) rewritten(wanted string) ([]byte, error) {
	shown, saved, lines := linediff.Lines(d.shown()), linediff.Lines(d.text), linediff.Lines(wanted)
	lineEnd := "\n"
	if 2*strings.Count(d.text, "\r\n") > strings.Count(d.text, "\n") {
		lineEnd = "\r\n"
	}
	var text strings.Builder
	done := 0
	for _, edit := range linediff.Edits(shown, lines) {
		old, replacement := strings.Join(shown[edit.Start:edit.End], ""), strings.Join(lines[edit.ReplStart:edit.ReplEnd], "")
		if withLF(strings.Join(saved[edit.Start:edit.End], "")) != old || strings.Count(replacement, guard.Masked) > strings.Count(old, guard.Masked) {
			return nil, secretLine
		}
		if repeatsCutLine(old, replacement) {
			return nil, errors.New("a long line was cut short when you read it; change only a part of it, with edit_file")
		}
		text.WriteString(strings.Join(saved[done:edit.Start], "") + strings.ReplaceAll(replacement, "\n", lineEnd))
		done = edit.End
	}
	text.WriteString(strings.Join(saved[done:], ""))
	if plain := withLF(text.String()); strings.Contains(plain, "\x00") || guard.HoldsKey([]byte(plain)) {
		return nil, guard.Denial("the file would not be text, or would hold a private key")
	}
	data, err := d.codec.NewEncoder().String(text.String())
	return []byte(d.mark + data), err
}

func repeatsCutLine(old, replacement string) bool {
	const longLine = 300
	for line := range strings.SplitSeq(replacement, "\n") {
		if start, cut := strings.CutSuffix(line, "…"); cut && len(start) > longLine && strings.Contains(old, start) && !strings.Contains(old, line) {
			return true
		}
	}
	return false
}
