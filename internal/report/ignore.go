package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// Ignored findings, and the entries that would ignore those that block.

const (
	policyFile = ".github/agent-audit.yml"
	// ignoreDays is how long an offered ignore lasts.
	ignoreDays      = 90
	textIgnores     = 3
	markdownIgnores = 20
	// No registry allows a longer name, and a shortened one would match nothing.
	ignoreNameBytes = 1000
)

// ignoreEntries gives a line of the policy's ignore list for each flaw and package that blocks.
// Malware gets none: it is removed, not accepted.
func ignoreEntries(r *model.Result) (entries []string) {
	offered := prioritized(r).where(func(f *model.Finding) bool {
		return f.Blocking && f.Kind != model.Malware && len(f.ID)+len(f.Package) <= ignoreNameBytes
	})
	expiry := ""
	if !r.Run.Time.IsZero() {
		expiry = ", expires: " + r.Run.Time.UTC().AddDate(0, 0, ignoreDays).Format(time.DateOnly)
	}
	for _, f := range offered {
		entry := fmt.Sprintf("id: %s, package: %s", yamlString(f.ID), yamlString(literal(f.Package)))
		// To accept one altered download must not accept those of other versions.
		if f.Kind == model.Tampering && len(f.Version) <= ignoreNameBytes {
			entry += ", version: " + yamlString(f.Version)
		}
		entries = append(entries, fmt.Sprintf(`  - {%s, reason: "TODO"%s}`, entry, expiry))
	}
	return model.Distinct(entries)
}

// literal keeps a name from matching other packages, since the policy reads it as a glob.
func literal(name string) string {
	for _, special := range `\*?[]{}` {
		name = strings.ReplaceAll(name, string(special), `\`+string(special))
	}
	return name
}

// yamlString quotes text exactly, in printable ASCII and with no workflow marker. YAML has all of Go's escapes.
func yamlString(text string) string {
	return strings.ReplaceAll(strconv.QuoteToASCII(string([]rune(text))), "#", `\x23`)
}

func ignoreAdvice(r *model.Result, shown, all int, quote quoter) string {
	text := "To accept a finding, add its entry to the policy (usually " + quote(policyFile) + ") and give your reason."
	if r.Base != nil {
		text += " The policy is read from the base, so the ignore must be merged there first, in a change of its own."
	}
	if shown < all {
		text += fmt.Sprintf(" These are the worst %s of %s.", number(shown), number(all))
	}
	return text
}

func waiverPlace(w *model.Waiver, quote quoter) string {
	if w.Expires == "" {
		return quote(place(w.File, w.Line))
	}
	return quote(place(w.File, w.Line)) + ", until " + quote(w.Expires)
}

func (m *markdownReport) ignoreOffer() {
	if shown, _ := head(m.ignores, min(m.limit, markdownIgnores)); len(shown) > 0 {
		m.details("Ignore entries, ready to paste", len(shown), func() {
			m.WriteString(ignoreAdvice(m.result, len(shown), len(m.ignores), code) + "\n\n" + indented(append([]string{"ignore:"}, shown...)))
		})
	}
}

func (p *page) ignoredFinding(f *model.Finding) {
	p.row(rating(f), advisoryLink(f), markdownPlace(f), explain(f.Ignored.Reason), waiverPlace(f.Ignored, code))
}

// ignoreOffer neither indents nor wraps the entries, so that they can be pasted.
func (t *textReport) ignoreOffer() {
	all := ignoreEntries(t.result)
	shown, _ := head(all, textIgnores)
	if len(shown) == 0 {
		return
	}
	t.gap()
	t.flow(span{}, span{faint, ignoreAdvice(t.result, len(shown), len(all), Plain)})
	for _, line := range append([]string{"ignore:"}, shown...) {
		t.line(span{normal, line})
	}
}

func (t *textReport) ignoredFinding(f *model.Finding) {
	t.pair(2, span{normal, release(f.Package, f.Version) + "  " + f.ID}, span{faint, rating(f) + t.inFile(f.Lockfile)})
	t.flow(spaces(6), span{faint, f.Ignored.Reason + " (" + waiverPlace(f.Ignored, Plain) + ")"})
}
