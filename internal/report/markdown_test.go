package report

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func toHTML(t *testing.T, markdown string) string {
	t.Helper()
	var page strings.Builder
	source := []byte(markdown)
	tree := parser.New(parser.WithExtensions(extension.NewGFMParser(), extension.NewFootnoteParser())).Parse(source)
	gfm := html.New(html.WithUnsafe(), html.WithExtensions(extension.NewGFMHTMLRenderer(), extension.NewFootnoteHTMLRenderer()))
	testkit.Must(t, gfm.Render(&page, source, tree))
	return page.String()
}

// live finds what GitHub would act on: any element but the report's own, and references outside code.
func live(t *testing.T, markdown string) string {
	t.Helper()
	page := regexp.MustCompile(`<code( class="language-mermaid")?>[^<]*</code>`).ReplaceAllString(toHTML(t, markdown), " ")
	page = regexp.MustCompile(`</?(h2|h3|p|pre|ul|li|em|strong|table|thead|tbody|tr|th|td|details|summary)>`).ReplaceAllString(page, " ")
	return regexp.MustCompile(`.*([<@#$|]|GH-\d|[0-9a-f]{7}|:\w+:|://|www\.).*`).FindString(page)
}

func TestUntrustedTextStaysTextInMarkdown(t *testing.T) {
	for _, text := range hostileTexts[:4] {
		if live(t, text) == "" {
			t.Fatalf("the check misses %q", text)
		}
	}
	for _, text := range hostileTexts {
		r := poisoned(text)
		page := render(t, "markdown", r, Options{})
		for _, markdown := range []string{page, sarifOf(t, r).Tool.Driver.Rules[0].Help.Markdown} {
			if found := live(t, markdown); found != "" {
				t.Errorf("%q became %q", text, found)
			}
		}
		testkit.Equal(t, strings.Count(toHTML(t, page), "</details>"), 7)
		testkit.Equal(t, strings.Count(toHTML(t, page), "<tr>"), 17)
	}
}

func TestMarkdownFitsWorstFirstWithExactTotals(t *testing.T) {
	r := large(3000, strings.Repeat("é漢", 200))
	worst := flaw("MAL-1", "zzz", "1.0.0", model.Unrated, "", "")
	worst.Kind = model.Malware
	r.Findings = append(r.Findings, worst)
	conclude(r)
	for _, limit := range []int{2000, 65_536, 1_000_000} {
		got := render(t, "markdown", r, Options{MaxBytes: limit})
		if len(got) > limit || len(got) < limit-1000 || !utf8.ValidString(got) {
			t.Errorf("%d bytes for a limit of %d", len(got), limit)
		}
		page := toHTML(t, got)
		testkit.Contains(t, page, "1,801 of 3,001 findings block", "600 critical, 600 high, 601 unrated", "zzz 1.0.0", "<em>Left out to fit", "</details>")
		if strings.Contains(page, "|") {
			t.Errorf("a table is broken at a limit of %d", limit)
		}
	}
	if Write(io.Discard, "markdown", r, Options{MaxBytes: 50}) == nil {
		t.Error("50 bytes were enough")
	}
}
