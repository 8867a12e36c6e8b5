package report

import (
	"io"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const (
	// How many entries are seen without a click.
	htmlSteps = 4
	htmlRows  = 10
)

// htmlPage is the frame that one result and a fleet share.
type htmlPage struct {
	document
	name, scanned  string
	status         model.Status
	word, sentence string
	advice         string
	warnings       []fact
	results        []*htmlResult
	sections       []htmlSection
}

type htmlSection struct {
	id, title, about string
	write            func()
}

// htmlResult is one result on a page. Its name is empty unless the page has several.
type htmlResult struct {
	*model.Result
	name, anchor string
	plan         *plan
	change       change
}

func newHTMLResult(r *model.Result, name, anchor string) *htmlResult {
	return &htmlResult{Result: r, name: name, anchor: anchor, plan: newPlan(r), change: newChange(r)}
}

func writeHTML(w io.Writer, result *model.Result, _ Options) error {
	r := newHTMLResult(result, "", "")
	p := &htmlPage{
		document: newDocument(w), name: projectName(result), status: r.Status, results: []*htmlResult{r},
		advice: recommendation(result, r.plan), warnings: warnings(result, Plain, Plain),
	}
	p.word, p.sentence = verdict(result)
	if !r.Run.Time.IsZero() {
		p.scanned = r.Run.Time.UTC().Format("2006-01-02 15:04 UTC")
	}
	if isQuiet(result) {
		return p.write()
	}
	p.addProblems(r.Problems)
	if len(r.plan.steps) > 0 {
		p.add("plan", "Plan", r.plan.headline, func() { p.steps(r) })
	}
	if r.Base != nil && len(r.Base.Changes)+len(r.change.fixed)+len(r.change.unchecked) > 0 {
		p.add("change", "This change", changeCounts(r.Base.Changes), func() { p.comparison(r) })
	}
	p.addFindings()
	if unchecked := r.change.stillUnchecked; len(unchecked) > 0 {
		p.add("unchecked", "Not checked", "no advisory can be matched to these", func() { htmlList(p, uncheckedColumns, unchecked, uncheckedCells) })
	}
	if outdated := sortedOutdated(result); len(outdated) > 0 {
		p.add("outdated", "Outdated", outdatedCounts(result), func() { htmlList(p, outdatedColumns, outdated, outdatedCells) })
	}
	p.add("audit", "This audit", release(toolName, r.Run.Version), func() { p.audit(r) })
	return p.write()
}

func (p *htmlPage) add(id, title, about string, write func()) {
	p.sections = append(p.sections, htmlSection{id, title, about, write})
}

func (p *htmlPage) addProblems(problems []model.Problem) {
	if len(problems) > 0 {
		p.add("problems", "Problems", "these make the audit incomplete", func() { htmlShortened(p.document, "Further problems", problems, htmlRows, p.messages) })
	}
}

func (p *htmlPage) write() error {
	p.head(p.word + ": " + p.name + " · " + toolName)
	p.put(`<body><header><div><b>{}</b><span class="project">{}</span><nav aria-label="Sections">`, toolName, p.name)
	for _, s := range p.sections {
		p.put(`<a href="#{}">{}</a>`, s.id, s.title)
	}
	p.put("</nav></div></header>\n<main>")
	p.opening()
	for _, s := range p.sections {
		p.put(`<section id="{}"><h2>{} <small>{}</small></h2><div class="card">`, s.id, s.title, s.about)
		s.write()
		p.put("</div></section>\n")
	}
	p.put("</main></body></html>\n")
	return p.out.Flush()
}

func (p *htmlPage) opening() {
	p.put(`<section id="verdict" class="{}"><div><h1><strong>{}:</strong> {}</h1>`, strings.ToLower(statusWord(p.status)), p.word, p.sentence)
	p.putIf(`<p>{}</p>`, p.advice)
	for _, f := range p.warnings {
		p.put(`<p class="warning"><b>{}:</b> {}</p>`, f.label, f.value)
	}
	var open findings
	var dependencies, files int
	for _, r := range p.results {
		open, dependencies, files = append(open, current(r.Result)...), dependencies+r.Summary.Dependencies, files+len(r.Lockfiles)
	}
	p.put(`<p class="faint">{}</p></div>`, dotted(count(dependencies, "package")+" in "+count(files, "file"), p.scanned))
	p.chart(open)
	p.put("</section>\n")
}

func (p *htmlPage) comparison(r *htmlResult) {
	if len(r.change.unchecked) > 0 {
		p.put(`<h3 class="line warning">{}</h3>`, newUncheckedTitle)
		htmlTable(p.document, uncheckedColumns, r.change.unchecked, uncheckedCells)
	}
	htmlDetails(p.document, fixedTitle, "Package | File | Severity | Advisory | Summary", r.change.fixed, func(f *model.Finding) []string {
		return []string{release(f.Package, f.Version), f.Lockfile, rating(f), f.ID, f.Summary}
	})
	htmlDetails(p.document, changesTitle, "Package | Change | Version | File | Notes", r.change.dependencies, func(d model.DependencyChange) []string {
		return []string{d.Package, movement(d), versions(d, Plain), d.Lockfile, traits(d, Plain)}
	})
}

func (p *htmlPage) audit(r *htmlResult) {
	p.facts(allFacts(r.Result, Plain, Plain))
	p.laterSteps(r)
	htmlDetails(p.document, "Files", "File | Ecosystem | Packages | Note", r.Lockfiles, func(l model.Lockfile) []string {
		note := ""
		if l.Resolved {
			note = resolvedLabel
		}
		return []string{l.Path, string(l.Ecosystem), number(len(l.Packages)), note}
	})
	if len(r.Notes) > 0 {
		p.fold("Notes", len(r.Notes), func() { p.messages(r.Notes) })
	}
}

func (p *htmlPage) facts(facts []fact) {
	p.put(`<dl class="line">`)
	for _, f := range facts {
		if f.warning {
			p.put(`<dt>{}</dt><dd class="warning">{}</dd>`, f.label, f.value)
		} else {
			p.put(`<dt>{}</dt><dd>{}</dd>`, f.label, f.value)
		}
	}
	p.put("</dl>\n")
}

func (p *htmlPage) messages(all []model.Problem) {
	for _, m := range all {
		p.put(`<p class="line">`)
		if m.Path != "" {
			p.put(`<code>{}</code>: `, place(m.Path, m.Line))
		}
		p.put("{}</p>\n", m.Message)
	}
}

// htmlList writes a table whose first rows are in the open.
func htmlList[T any](p *htmlPage, columns string, items []T, cells func(T) []string) {
	htmlShortened(p.document, "More", items, htmlRows, func(items []T) { htmlTable(p.document, columns, items, cells) })
}

func uncheckedCells(u model.Unchecked) []string {
	return []string{release(u.Package, u.Version), u.Lockfile, whyUnchecked(u)}
}

const outdatedColumns = "Package | Latest | Bump | File | Note"

func outdatedCells(o model.Outdated) []string {
	return []string{release(o.Package, o.Current), o.Latest, o.Bump, o.Lockfile, dotted(givenUp(o), o.Deprecated)}
}
