package migrate

import (
	"fmt"
	"mime"
	"mime/quotedprintable"
	"strings"
	"unicode"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/lazy"
)

const (
	maxSubject = 120
	maxBody    = 4 << 10
	bodyWidth  = 72
)

// mail gives a patch for git am. It has no date, so that the same edits give the same bytes.
func mail(subject, origin, summary, diff string) string {
	subject = strings.Join(strings.Fields(inert(guard.Clip(subject, maxSubject))), " ")
	body := strings.Join(strings.Fields(inert(guard.Clip(origin, 2*maxSubject))), " ") + "\n\n" + indent(inert(guard.Clip(summary, maxBody))) + "---\n" + diff
	encoding := "8bit"
	if strings.Contains(diff, "\r") {
		// git am would otherwise need --keep-cr.
		encoding, body = "quoted-printable", quotePrintable(body)
	}
	return fmt.Sprintf(`From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001
From: agent-audit <agent-audit@noreply.invalid>
Subject: [PATCH] %s
MIME-Version: 1.0
Content-Type: text/plain; charset=UTF-8
Content-Transfer-Encoding: %s

%s`, mime.QEncoding.Encode("UTF-8", subject), encoding, body)
}

// orders matches what a mail header would decode, or GitHub would obey in a commit: issue numbers, mentions and [skip ci].
var orders = lazy.Regexp(`(?i)=\?|#\d|\bGH-\d|/(issues|pull)/\d|\[(skip|no|ci|actions)\s|\B@\w[\w-]*([^\w/-]|$)`)

// inert takes the power out of a model's words.
func inert(text string) string {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsSpace(r) || !unicode.IsGraphic(r)) {
			return ' '
		}
		return r
	}, string(guard.Mask([]byte(text))))
	return orders().ReplaceAllStringFunc(text, func(order string) string {
		if order[0] == '[' {
			return strings.TrimSpace(order) + "_"
		}
		at := strings.IndexAny(order, "=#-/@") + 1
		return order[:at] + " " + order[at:]
	})
}

// indent wraps text and sets it in from the margin, the only place where git looks for a header, a trailer or a patch.
func indent(text string) string {
	var lines strings.Builder
	for paragraph := range strings.Lines(strings.TrimSpace(text)) {
		width := 0
		for word := range strings.FieldsSeq(paragraph) {
			if width > 0 && width+len(word) > bodyWidth {
				lines.WriteString("\n")
				width = 0
			}
			if width == 0 {
				lines.WriteString(" ")
			}
			lines.WriteString(" " + word)
			width += len(word) + 1
		}
		lines.WriteString("\n")
	}
	return lines.String()
}

// quotePrintable encodes line by line, so that the patch stays readable.
func quotePrintable(text string) string {
	var encoded strings.Builder
	for line := range strings.Lines(text) {
		writer := quotedprintable.NewWriter(&encoded)
		writer.Binary = true
		_, _ = writer.Write([]byte(strings.TrimSuffix(line, "\n"))) // A builder takes all.
		_ = writer.Close()
		encoded.WriteString("\n")
	}
	// A long line may break just before "From ", which would begin another mail.
	return strings.NewReplacer("=\r\nFrom", "=\n=46rom", "=\r\n", "=\n").Replace(encoded.String())
}

var notInName = lazy.Regexp(`[^a-z0-9]+`)

func patchName(number int, title string) string {
	const maxSlug = 50
	slug := notInName().ReplaceAllString(strings.ToLower(title), "-")
	return strings.TrimSuffix(fmt.Sprintf("%04d-%s", number, strings.Trim(slug[:min(len(slug), maxSlug)], "-")), "-") + ".patch"
}
