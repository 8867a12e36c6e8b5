package report

import (
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestGoldenFiles(t *testing.T) {
	for format, name := range map[string]string{"text": "sample.txt", "markdown": "sample.md"} {
		testkit.Golden(t, filepath.Join("testdata", name), render(t, format, sample(), Options{Width: 80}))
	}
}

func TestVerdicts(t *testing.T) {
	unchecked := resultOf()
	unchecked.Unchecked = []model.Unchecked{{Package: "fork", Reason: "git source"}}
	for want, r := range map[string]*model.Result{
		"passed: no dependency files found":                                    conclude(&model.Result{}),
		"passed: no known vulnerabilities":                                     resultOf(),
		"passed: no known vulnerabilities, but 1 package could not be checked": unchecked,
		"passed: 1 finding, none blocking":                                     resultOf(flaw("A", "a", "1.0.0", model.Low, "", "")),
		"failed: 1 of 1 finding blocks":                                        resultOf(flaw("A", "a", "1.0.0", model.High, "", "")),
		"incomplete: 1 problem left part unaudited":                            conclude(&model.Result{Problems: []model.Problem{{Message: "down"}}}),
	} {
		for _, format := range []string{"text", "markdown"} {
			got := strings.ToLower(render(t, format, r, Options{}))
			testkit.Contains(t, got, want)
			if r.Status != model.Pass && (strings.Contains(got, "passed") || strings.Contains(got, "no known vuln")) {
				t.Errorf("reads as clean:\n%s", got)
			}
		}
	}
}

func TestColorOnlyAddsEscapes(t *testing.T) {
	colored := render(t, "text", sample(), Options{Color: true})
	testkit.Contains(t, colored, "\x1b[1;31mcritical")
	testkit.Equal(t, regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, ""), render(t, "text", sample(), Options{}))
}

func TestTextFoldsAndSaysSo(t *testing.T) {
	got := render(t, "text", large(5000, strings.Repeat("長い ", 40)), Options{Width: 80})
	testkit.Contains(t, got, "… and 1 high, 1 unrated, 1 medium, 1 low; 2 blocking", "988 more packages", "3,000 of 5,000 findings block", "--format json")
	if lines := strings.Count(got, "\n"); lines > 200 {
		t.Errorf("%d lines", lines)
	}
	for line := range strings.Lines(got) {
		if utf8.RuneCountInString(line)+strings.Count(line, "長")+strings.Count(line, "い") > 81 {
			t.Fatalf("too wide: %s", line)
		}
	}
}

func TestManyExampleFindingsAreCountedPerFile(t *testing.T) {
	r := large(15, "")
	for i := range r.Findings {
		r.Findings[i].Scope, r.Findings[i].Blocking = model.Example, false
	}
	for _, format := range []string{"text", "markdown"} {
		got := render(t, format, conclude(r), Options{})
		testkit.Contains(t, got, "15 findings, none blocking", "app2/package-lock.json", "1 critical, 1 high, 1 unrated")
		if strings.Contains(got, "TEST-") {
			t.Errorf("findings are named:\n%s", got)
		}
	}
}

func TestWhatBlocksIsNeverListedApart(t *testing.T) {
	malware := flaw("MAL-1", "evil", "1.0.0", model.Unrated, "", "")
	malware.Kind, malware.Scope = model.Malware, model.Example
	notice := flaw("RUSTSEC-1", "old", "1.0.0", model.Unrated, "", "")
	notice.Kind = model.Notice
	got := render(t, "text", resultOf(malware, notice), Options{})
	testkit.Contains(t, got, "✗ malware  MAL-1", "✗ notice   RUSTSEC-1")
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"std::fs, 日本語 #1": "std::fs, 日本語 #1",
		"a\r\nb\tc":       "a  b c",
		"\n::error::x":    " : :error::x",
		"a###[error]":     "a### [error]",
		"a\u202eb\x1b[0m": "a\ufffdb\ufffd[0m",
	} {
		testkit.Equal(t, Plain(text), want)
	}
}

func TestNoOutputCommandsALogOrTerminal(t *testing.T) {
	for _, text := range hostileTexts {
		r := poisoned(text)
		outputs := []string{Plain(text), render(t, "text", r, Options{Width: 40})}
		for _, format := range Formats() {
			outputs = append(outputs, render(t, format, r, Options{}))
		}
		for _, a := range Annotations(r) {
			outputs = append(outputs, a.Title, a.Message, a.File)
		}
		checkInert(t, text, strings.Join(outputs, "\n"))
	}
}

func checkInert(t *testing.T, text, output string) {
	t.Helper()
	for line := range strings.SplitSeq(output, "\n") {
		active := strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) })
		if active || !utf8.ValidString(line) || strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("%q gave the line %q", text, line)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteReturnsErrors(t *testing.T) {
	for _, format := range Formats() {
		if err := Write(fullDisk{}, format, sample(), Options{}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: got %v", format, err)
		}
	}
	if err := Write(io.Discard, "xml", sample(), Options{}); err == nil || !strings.Contains(err.Error(), "text, json") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWrite(b *testing.B) {
	r := large(10_000, "Prototype pollution through keys in nested query strings")
	for _, format := range Formats() {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(b, Write(io.Discard, format, r, Options{}))
			}
		})
	}
}
