package audit

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
)

const maxSummary = 160

// flaw is the records of one release that are aliases of each other, as one.
type flaw struct {
	// records has the earliest published first, and those of tools last.
	records []*advisory.Record
	sources []string
	id      string
	aliases []string
	kind    model.Kind
	summary string
	rating  advisory.Rating
	fixed   string
	symbols []model.Symbols
}

// flawsOf merges a release's records and sorts the result by id.
func flawsOf(release model.Release, records []*advisory.Record) []flaw {
	groups := groupByAlias(records, (*advisory.Record).IDs)
	for _, group := range groups {
		slices.SortFunc(group, func(a, b *advisory.Record) int {
			return cmp.Or(cmp.Compare(a.Tool, b.Tool), a.Published.Compare(b.Published), cmp.Compare(a.ID, b.ID))
		})
	}
	slices.SortFunc(groups, func(a, b []*advisory.Record) int { return cmp.Compare(a[0].ID, b[0].ID) })
	flaws := make([]flaw, len(groups))
	for i, group := range groups {
		flaws[i] = merge(group)
		flaws[i].fixed = cmp.Or(advisory.Fix(release, group), group[0].Fixed)
	}
	return flaws
}

func merge(records []*advisory.Record) flaw {
	first := records[0]
	f := flaw{records: records, id: first.ID, kind: first.Kind, rating: first.Rating}
	for _, record := range records {
		f.aliases = append(append(f.aliases, record.ID), record.Aliases...)
		f.sources = append(f.sources, cmp.Or(record.Tool, sourceOSV))
		// A tool only confirms what OSV has rated, so the result does not depend on what is installed.
		if record.Tool != first.Tool && (f.rating.Severity != model.Unrated || record.Severity == model.Unrated) {
			continue
		}
		f.summary = cmp.Or(f.summary, oneLine(record.Summary))
		f.symbols = append(f.symbols, record.Symbols...)
		if record.Exceeds(f.rating) {
			f.rating = record.Rating
		}
		// The gravest kind wins, so a flaw is a notice only if no database calls it more.
		if f.kind == model.Notice || record.Kind == model.Malware {
			f.kind = record.Kind
		}
	}
	f.sources = slices.Compact(f.sources)
	slices.Sort(f.aliases)
	f.aliases = slices.DeleteFunc(slices.Compact(f.aliases), func(id string) bool { return id == f.id })
	if f.summary == "" {
		f.summary = cmp.Or(firstSentence(f.details()), f.id)
	}
	return f
}

func (f *flaw) in(lockfile *model.Lockfile, p *model.Package) model.Finding {
	finding := lockfile.FindingIn(p)
	finding.ID, finding.Aliases, finding.Kind, finding.Summary = f.id, slices.Clone(f.aliases), f.kind, f.summary
	finding.Severity, finding.Score, finding.Fixed = f.rating.Severity, f.rating.Score, f.fixed
	finding.Symbols, finding.Sources = slices.Clip(f.symbols), slices.Clone(f.sources)
	return finding
}

func (f *flaw) text() model.Advisory {
	var cwes []string
	for _, record := range f.records {
		cwes = append(cwes, record.CWEs...)
	}
	slices.Sort(cwes)
	return model.Advisory{
		ID:        f.id,
		Details:   f.details(),
		URL:       "https://osv.dev/vulnerability/" + url.PathEscape(f.id),
		Published: f.records[0].Published,
		CVSS:      f.rating.CVSS,
		CWEs:      slices.Compact(cwes),
	}
}

func (f *flaw) details() string {
	for _, record := range f.records {
		if details := strings.TrimSpace(record.Details); details != "" {
			return details
		}
	}
	return ""
}

func oneLine(text string) string {
	if strings.ContainsAny(text, "\r\n\t") {
		return strings.Join(strings.Fields(text), " ")
	}
	return strings.TrimSpace(text)
}

// introduces reports whether a sentence only says what the package is, as many descriptions of CVEs begin.
func introduces(sentence string) bool {
	subject, rest, found := strings.Cut(sentence, " is ")
	article, _, _ := strings.Cut(rest, " ")
	lower := strings.ToLower(sentence)
	return found && strings.Count(subject, " ") < 4 && slices.Contains([]string{"a", "an", "the"}, article) &&
		!slices.ContainsFunc([]string{"there is", "vulnerab", "flaw", "malicious", "malware"}, func(word string) bool { return strings.Contains(lower, word) })
}

// firstSentence gives the start of Markdown text, past any headings and introduction, as one short line.
func firstSentence(details string) string {
	var words []string
	for line := range strings.Lines(details) {
		fields := strings.Fields(line)
		if len(fields) > 0 && fields[0][0] != '#' {
			words = append(words, fields...)
		} else if len(words) > 0 {
			break
		}
	}
	sentence := strings.Join(words, " ")
	if first, rest, found := strings.Cut(sentence, ". "); found && introduces(first) {
		sentence = rest
	}
	if end := strings.Index(sentence, ". "); end >= 0 {
		sentence = sentence[:end+1]
	}
	if runes := []rune(sentence); len(runes) > maxSummary {
		return strings.TrimSpace(string(runes[:maxSummary-1])) + "…"
	}
	return sentence
}
