package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const findingColumns = "Severity | Advisory | Package | Summary | Fixed in | Notes"

// markdownReport holds the lists of a page, which is drawn again until it fits.
type markdownReport struct {
	page
	sections
	result                      *model.Result
	plan                        *plan
	change                      change
	packages, unfixedPackages   []findings
	exampleFiles, existingFiles [][]findings
	judged                      findings
	outdated                    []model.Outdated
	ignores                     []string
	opening, closing            string
}

func writeMarkdown(w io.Writer, r *model.Result, opts Options) error {
	m := &markdownReport{result: r, opening: markdownOpening(r)}
	if isQuiet(r) {
		return m.fit(w, opts, func() { m.WriteString(m.opening) })
	}
	m.sections, m.plan, m.change = split(r), newPlan(r), newChange(r)
	m.packages, m.unfixedPackages = m.main.byPackage(), m.unfixed(m.plan)
	m.exampleFiles, m.existingFiles = byLockfile(m.examples.byPackage()), byLockfile(m.existing.byPackage())
	m.judged, m.outdated, m.ignores = m.main.where(isJudged), sortedOutdated(r), ignoreEntries(r)
	m.closing = markdownClosing(r, m.plan)
	return m.fit(w, opts, m.draw)
}

func (m *markdownReport) draw() {
	p := &m.page
	m.WriteString(m.opening)
	m.problems(m.result.Problems)
	m.steps()
	if len(m.change.unchecked) > 0 {
		m.heading(newUncheckedTitle)
		m.header(uncheckedColumns)
		markdownList(p, m.change.unchecked, m.unchecked)
	}
	m.diagram()
	markdownSection(p, "No known fix", m.unfixedPackages, m.unfixedPackage)
	m.overview()
	m.ignoreOffer()
	markdownDetails(p, "Verdicts of a model, which can be wrong", "Verdict | Advisory | Package | Reason | Evidence", m.judged, m.triage)
	markdownDetails(p, "Findings one by one", findingColumns, m.main, m.finding)
	markdownDetails(p, "Not called by this project, not blocking", findingColumns, m.notCalled, m.finding)
	markdownDetails(p, "Notices, not blocking", findingColumns, m.notices, m.finding)
	if title := "Examples, fixtures and docs, not blocking"; len(m.examples) <= examplesListed {
		markdownDetails(p, title, findingColumns, m.examples, m.finding)
	} else {
		markdownDetails(p, title, fileColumns, m.exampleFiles, m.countedFile)
	}
	m.comparison()
	markdownDetails(p, "Ignored", "Severity | Advisory | Package | Reason | Stated in", m.ignored, m.ignoredFinding)
	markdownDetails(p, "Outdated", "Package | Latest | Bump | File | Note", m.outdated, m.outdatedPackage)
	markdownDetails(p, "Not checked", uncheckedColumns, m.change.stillUnchecked, m.unchecked)
	markdownSection(p, "Notes", m.result.Notes, m.message)
	m.WriteString(m.closing)
}

func markdownVerdict(status model.Status, word, sentence string) string {
	icon := "⚠️"
	switch status {
	case model.Pass:
		icon = "✅"
	case model.Fail:
		icon = "❌"
	}
	return fmt.Sprintf("%s %s %s: %s\n", icon, toolName, strings.ToLower(word), strings.TrimSuffix(sentence, "."))
}

func markdownOpening(r *model.Result) string {
	word, sentence := verdict(r)
	var text strings.Builder
	if !isQuiet(r) {
		text.WriteString("## ")
	}
	text.WriteString(markdownVerdict(r.Status, word, sentence))
	for _, f := range warnings(r, code, explain) {
		fmt.Fprintf(&text, "\n⚠️ **%s:** %s\n", f.label, f.value)
	}
	return text.String()
}

// markdownClosing leaves out the warnings, since the page opens with them.
func markdownClosing(r *model.Result, p *plan) string {
	facts := slices.DeleteFunc(allFacts(r, code, explain), func(f fact) bool { return f.warning })
	return "\n### Summary\n\n" + recommendation(r, p) + "\n\n" + markdownFacts(facts)
}

func markdownFacts(facts []fact) string {
	var text strings.Builder
	for _, f := range facts {
		fmt.Fprintf(&text, "- **%s:** %s\n", f.label, f.value)
	}
	return text.String()
}

// overview gives a row per package, the worst in the open.
func (m *markdownReport) overview() {
	shown, cut := head(m.packages, m.limit)
	open, further := head(shown, markdownOpen)
	m.packageTables(open)
	if len(further) > 0 {
		m.details("Further packages", len(further), func() { m.packageTables(further) })
	}
	if len(cut) > 0 {
		m.omitted(folded(cut))
	}
}

func (m *markdownReport) packageTables(all []findings) {
	for _, packages := range byLockfile(all) {
		first := packages[0][0]
		m.entry(&first.Lockfile, func() {
			heading := "Findings in " + code(first.Lockfile)
			if first.Resolved {
				heading += " (" + resolvedLabel + ")"
			}
			m.heading(heading)
			m.header("Worst | Package | Findings | Fix | Path")
		})
		for _, p := range packages {
			m.entry(p[0], func() {
				m.row(badge(p[0]), code(release(p[0].Package, p[0].Version)), p.besideBadge(), m.plan.remedy(p, code), dotted(origin(p[0], code), p.imports(code)))
			})
		}
	}
}

// besideBadge counts what blocks only when the badge does not say it of all.
func (fs findings) besideBadge() string {
	if fs.blocking() == len(fs) {
		return fs.ratings()
	}
	return fs.tally()
}

func badge(f *model.Finding) string {
	if f.Blocking {
		return "❌&nbsp;**" + rating(f) + "**"
	}
	return rating(f)
}

func markdownPlace(f *model.Finding) string {
	return code(release(f.Package, f.Version)) + " in " + code(place(f.Path(), f.Line))
}

func (p *page) finding(f *model.Finding) {
	p.row(badge(f), advisoryLink(f), markdownPlace(f), prose(f.Summary, summaryLength), cmp.Or(code(f.Fixed), "none"), strings.Join(signals(f, code), " · "))
}

const fileColumns = "File | Packages | Findings"

func (p *page) countedFile(packages []findings) {
	p.row(code(packages[0][0].Lockfile), number(len(packages)), slices.Concat(packages...).tally())
}

const uncheckedColumns = "Package | File | Reason"

func (p *page) unchecked(u model.Unchecked) {
	p.row(code(release(u.Package, u.Version)), code(u.Lockfile), explain(whyUnchecked(u)))
}

func (p *page) problems(all []model.Problem) {
	if len(all) > 0 {
		p.heading(problemsTitle)
		markdownList(p, all, p.message)
	}
}

func (p *page) message(problem model.Problem) {
	text := explain(problem.Message)
	if problem.Path != "" {
		text = code(place(problem.Path, problem.Line)) + ": " + text
	}
	p.WriteString("- " + text + "\n")
}

func (m *markdownReport) unfixedPackage(p findings) {
	fmt.Fprintf(m, "- %s in %s: %s\n", code(release(p[0].Package, p[0].Version)), code(p[0].Lockfile), p.tally())
}

func (m *markdownReport) outdatedPackage(o model.Outdated) {
	note := givenUp(o)
	if o.Deprecated != "" {
		note += ": " + prose(o.Deprecated, summaryLength)
	}
	m.row(code(release(o.Package, o.Current)), code(o.Latest), cmp.Or(explain(o.Bump), "none"), code(o.Lockfile), note)
}
