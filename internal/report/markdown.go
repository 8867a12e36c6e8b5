package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const findingColumns = "Severity | Advisory | Package | Summary | Fixed in | Notes"

// markdownReport renders a result with every list cut to one length. The verdict and the totals
// are never cut, and no element is ever left open, so any length gives a true and valid page.
type markdownReport struct {
	bytes.Buffer
	sections
	result          *model.Result
	plan            *plan
	packages        []findings
	unfixedPackages []findings
	outdated        []model.Outdated
	closing         string
	exampleFiles    [][]findings
	foreign         []model.Unchecked
	limit           int
	maxBytes        int
}

func writeMarkdown(w io.Writer, r *model.Result, opts Options) error {
	s, p := split(r), newPlan(r)
	m := markdownReport{
		result: r, sections: s, packages: s.main.byPackage(),
		plan: p, unfixedPackages: s.unfixed(p), outdated: sortedOutdated(r), closing: markdownClosing(r, p),
		exampleFiles: byLockfile(s.examples.byPackage()), foreign: foreign(r), maxBytes: cmp.Or(opts.MaxBytes, 1_000_000),
	}
	longest := max(len(r.Findings), len(r.Problems), len(r.Notes), len(m.foreign), len(p.steps), len(p.caveats), len(r.Outdated))
	if !m.render(longest) {
		tooLong := sort.Search(longest, func(limit int) bool { return !m.render(limit) })
		if tooLong == 0 {
			return fmt.Errorf("%d bytes cannot hold the Markdown report's verdict and totals", m.maxBytes)
		}
		m.render(tooLong - 1)
	}
	_, err := m.WriteTo(w)
	return err
}

// render reports whether the page fits with limit entries per list.
func (m *markdownReport) render(limit int) bool {
	m.Reset()
	m.limit = limit
	m.opening()
	if problems := m.result.Problems; len(problems) > 0 {
		m.WriteString("\n### Problems that make this audit incomplete\n\n")
		markdownList(m, problems, m.message)
	}
	m.steps()
	if len(m.unfixedPackages) > 0 {
		m.WriteString("\n### No known fix\n\n")
		markdownList(m, m.unfixedPackages, m.unfixedPackage)
	}
	m.overview()
	markdownDetails(m, "Verdicts of a model, which can be wrong", "Verdict | Advisory | Package | Reason | Evidence", m.main.where(isJudged), m.triage)
	markdownDetails(m, "Findings one by one", findingColumns, m.main, m.finding)
	markdownDetails(m, "Not called by this project, not blocking", findingColumns, m.notCalled, m.finding)
	markdownDetails(m, "Notices, not blocking", findingColumns, m.notices, m.finding)
	if title := "Examples, fixtures and docs, not blocking"; len(m.examples) <= examplesListed {
		markdownDetails(m, title, findingColumns, m.examples, m.finding)
	} else {
		markdownDetails(m, title, "File | Packages | Findings", m.exampleFiles, m.exampleFile)
	}
	markdownDetails(m, "Outdated", "Package | Latest | Bump | File | Note", m.outdated, m.outdatedPackage)
	markdownDetails(m, "Not checked", "Package | File | Reason", m.foreign, m.unchecked)
	if notes := m.result.Notes; len(notes) > 0 {
		m.WriteString("\n### Notes\n\n")
		markdownList(m, notes, m.message)
	}
	m.WriteString(m.closing)
	return !m.full()
}

func (m *markdownReport) full() bool {
	return m.Len() > m.maxBytes
}

func (m *markdownReport) opening() {
	icon := "⚠️"
	switch m.result.Status {
	case model.Pass:
		icon = "✅"
	case model.Fail:
		icon = "❌"
	}
	word, sentence := verdict(m.result)
	fmt.Fprintf(m, "## %s %s %s: %s\n", icon, toolName, strings.ToLower(word), strings.TrimSuffix(sentence, "."))
	for _, f := range layerFacts(m.result, code, explain) {
		if f.warning {
			fmt.Fprintf(m, "\n⚠️ **%s:** %s\n", f.label, f.value)
		}
	}
}

// markdownClosing leaves out the layers that failed, since the page opens with them.
func markdownClosing(r *model.Result, p *plan) string {
	var text strings.Builder
	text.WriteString("\n### Summary\n\n" + recommendation(r, p) + "\n\n")
	for _, f := range append(layerFacts(r, code, explain), totals(r, code, explain)...) {
		if !f.warning {
			fmt.Fprintf(&text, "- **%s:** %s\n", f.label, f.value)
		}
	}
	return text.String()
}

// overview gives a table per lockfile, with a row per package.
func (m *markdownReport) overview() {
	shown, rest := head(m.packages, m.limit)
	for _, packages := range byLockfile(shown) {
		first := packages[0][0]
		heading := code(first.Lockfile)
		if first.Resolved {
			heading += " (" + resolvedLabel + ")"
		}
		fmt.Fprintf(m, "\n### %s\n\n", heading)
		m.header("Worst | Package | Findings | Fix | Path")
		for _, p := range packages {
			if m.full() {
				return
			}
			m.row(badge(p[0]), code(release(p[0].Package, p[0].Version)), p.tally(), m.plan.remedy(p, code), dotted(origin(p[0], code), p.imports(code)))
		}
	}
	if len(rest) > 0 {
		m.omitted(folded(rest))
	}
}

func badge(f *model.Finding) string {
	if f.Blocking {
		return "❌&nbsp;**" + rating(f) + "**"
	}
	return rating(f)
}

func (m *markdownReport) finding(f *model.Finding) {
	where := code(release(f.Package, f.Version)) + " in " + code(place(f.Path(), f.Line))
	m.row(badge(f), advisoryLink(f), where, prose(f.Summary, summaryLength), cmp.Or(code(f.Fixed), "none"), strings.Join(signals(f, code), " · "))
}

func (m *markdownReport) exampleFile(packages []findings) {
	m.row(code(packages[0][0].Lockfile), number(len(packages)), slices.Concat(packages...).tally())
}

func (m *markdownReport) unchecked(u model.Unchecked) {
	m.row(code(release(u.Package, u.Version)), code(u.Lockfile), explain(whyUnchecked(u)))
}

func (m *markdownReport) message(p model.Problem) {
	text := explain(p.Message)
	if p.Path != "" {
		text = code(place(p.Path, p.Line)) + ": " + text
	}
	m.WriteString("- " + text + "\n")
}

// markdownDetails writes a folded table, or nothing when it has no rows.
func markdownDetails[T any](m *markdownReport, title, columns string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(m, "\n<details><summary>%s (%s)</summary>\n\n", title, number(len(items)))
	m.header(columns)
	markdownList(m, items, write)
	m.WriteString("\n</details>\n")
}

func markdownList[T any](m *markdownReport, items []T, write func(T)) {
	shown, rest := head(items, m.limit)
	for _, item := range shown {
		if m.full() {
			return
		}
		write(item)
	}
	if len(rest) > 0 {
		m.omitted(number(len(rest)) + " more")
	}
}

func (m *markdownReport) omitted(what string) {
	fmt.Fprintf(m, "\n_Left out to fit: %s; %s_\n", what, seeJSON)
}

func (m *markdownReport) header(columns string) {
	m.row(columns)
	m.WriteString(strings.Repeat("|---", strings.Count(columns, "|")+1) + "|\n")
}

func (m *markdownReport) row(cells ...string) {
	m.WriteString("| " + strings.Join(cells, " | ") + " |\n")
}
