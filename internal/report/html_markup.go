package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's style and script
	"encoding/base64"
	"html"
	"io"
	"strings"
)

var (
	//go:embed html.css
	pageStyle string
	//go:embed html.js
	pageScript string
)

// markup is HTML that stands in the source. Only a constant converts to it unasked, so no outside text can.
type markup string

// document writes HTML. It uses no template package, which would have to parse before it could write.
type document struct {
	out *bufio.Writer
}

func newDocument(w io.Writer) document {
	return document{bufio.NewWriterSize(w, 64<<10)}
}

// put writes markup with each "{}" replaced by the next value, as text. A "{}" may stand between
// elements or in a quoted attribute.
func (d document) put(m markup, values ...string) {
	rest := string(m)
	for _, value := range values {
		var before string
		before, rest, _ = strings.Cut(rest, "{}")
		d.raw(before)
		d.raw(html.EscapeString(Plain(value)))
	}
	d.raw(rest)
}

// putIf is put for one value that may be empty.
func (d document) putIf(m markup, value string) {
	if value != "" {
		d.put(m, value)
	}
}

func (d document) raw(text string) {
	_, _ = d.out.WriteString(text) // Flush reports the error
}

// head allows the page its own style and script, and nothing else.
func (d document) head(title string) {
	style, styleHash := inline(pageStyle)
	script, scriptHash := inline(pageScript)
	d.put(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '{}'; script-src '{}'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta http-equiv="x-dns-prefetch-control" content="off"><meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,"><title>{}</title>
`, styleHash, scriptHash, title)
	d.raw("<style>" + style + "</style>\n<script>" + script + "</script>\n</head>")
}

// inline gives an asset as a browser hashes it, which is without the carriage returns that a checkout may add.
func inline(asset string) (text, hash string) {
	text = strings.ReplaceAll(asset, "\r", "")
	sum := sha256.Sum256([]byte(text))
	return text, "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// pre writes lines exactly. A browser drops the line break that follows the opening tag.
func (d document) pre(lines []string) {
	d.put(`<pre>`)
	for _, line := range lines {
		d.put("\n{}", line)
	}
	d.put(`</pre>`)
}

// fold writes a part that opens on request.
func (d document) fold(title string, total int, write func()) {
	d.put(`<details class="fold"><summary>{} <span class="count">{}</span></summary>`, title, number(total))
	write()
	d.put("</details>\n")
}

// htmlTable writes a row per item, or nothing when there is none. Its first column names the row.
func htmlTable[T any](d document, columns string, items []T, cells func(T) []string) {
	if len(items) == 0 {
		return
	}
	d.put(`<div class="scroll"><table><thead><tr>`)
	for column := range strings.SplitSeq(columns, " | ") {
		d.put(`<th>{}</th>`, column)
	}
	d.put("</tr></thead><tbody>\n")
	for _, item := range items {
		d.put(`<tr>`)
		for _, cell := range cells(item) {
			d.put(`<td>{}</td>`, cell)
		}
		d.put("</tr>\n")
	}
	d.put(`</tbody></table></div>`)
}

// htmlDetails writes a folded table, or nothing when it has no rows.
func htmlDetails[T any](d document, title, columns string, items []T, cells func(T) []string) {
	if len(items) > 0 {
		d.fold(title, len(items), func() { htmlTable(d, columns, items, cells) })
	}
}

// htmlShortened writes the first items in the open and folds the rest, unless they are too few to be worth it.
func htmlShortened[T any](d document, further string, items []T, limit int, write func([]T)) {
	if len(items) <= limit+2 {
		write(items)
		return
	}
	write(items[:limit])
	d.fold(further, len(items)-limit, func() { write(items[limit:]) })
}
