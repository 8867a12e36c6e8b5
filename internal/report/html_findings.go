package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// findingList is the findings that need the same attention, by package.
type findingList struct {
	id, title string
	packages  []flawedPackage
}

type flawedPackage struct {
	findings
	result *htmlResult
}

// place names the lockfile, after its repository on a page that has several.
func (p flawedPackage) place() string {
	return path.Join(p.result.name, p.findings[0].Lockfile)
}

func findingLists(results []*htmlResult) []findingList {
	lists := []findingList{
		{id: "main", title: "To act on"}, {id: "not-called", title: "Not called by this project"}, {id: "notices", title: "Notices"},
		{id: "examples", title: "Examples, fixtures and docs"}, {id: "existing", title: "Already in the base"}, {id: "ignored", title: "Ignored"},
	}
	for _, r := range results {
		s := split(r.Result)
		for i, part := range []findings{s.main, s.notCalled, s.notices, s.examples, s.existing, s.ignored} {
			for _, same := range part.byPackage() {
				lists[i].packages = append(lists[i].packages, flawedPackage{same, r})
			}
		}
	}
	for _, list := range lists {
		slices.SortStableFunc(list.packages, func(a, b flawedPackage) int {
			return cmp.Or(min(b.blocking(), 1)-min(a.blocking(), 1), model.ComparePriority(a.findings[0], b.findings[0]))
		})
	}
	return slices.DeleteFunc(lists, func(l findingList) bool { return len(l.packages) == 0 })
}

// htmlFindings writes each advisory's text once, however many findings share it.
type htmlFindings struct {
	*htmlPage
	advisories map[string]model.Advisory
	// quoted numbers the advisories whose text is on the page.
	quoted map[string]int
}

func (p *htmlPage) addFindings() {
	h := htmlFindings{p, map[string]model.Advisory{}, map[string]int{}}
	var all findings
	for _, r := range p.results {
		all = append(all, prioritized(r.Result)...)
		maps.Copy(h.advisories, advisoriesByID(r.Result))
	}
	if len(all) == 0 {
		return
	}
	p.add("findings", "Findings", "by package, worst first", func() {
		lists := findingLists(p.results)
		h.filters(all, lists)
		for _, list := range lists {
			p.put(`<div class="list" data-list="{}"><h3>{}</h3>`, list.id, list.title)
			for _, flawed := range list.packages {
				h.flawed(flawed)
			}
			p.put("</div>\n")
		}
		p.put(`<button type="button" id="more" hidden>Show more</button>`)
	})
}

func (h htmlFindings) filters(all findings, lists []findingList) {
	h.put(`<form id="filters" role="search" autocomplete="off"><input type="search" name="words" aria-label="Search findings" aria-keyshortcuts="/" placeholder="Package, advisory or path" spellcheck="false">`)
	for _, same := range all.byRating() {
		word := rating(same[0])
		h.put(`<label class="{}"><input type="checkbox" name="rating" value="{}">{} <span class="count">{}</span></label>`, word, word, word, number(len(same)))
	}
	h.put(`<select name="list" aria-label="Kind of finding"><option value="">All findings</option><option value="blocking">Blocking</option>`)
	var places []string
	for _, list := range lists {
		h.put(`<option value="{}">{}</option>`, list.id, list.title)
		for _, flawed := range list.packages {
			places = append(places, Plain(flawed.place()))
		}
	}
	h.put(`</select><select name="place" aria-label="File"><option value="">All files</option>`)
	for _, place := range sortedSet(places) {
		h.put(`<option value="{}">{}</option>`, place, place)
	}
	h.put(`</select><p><span id="shown" role="status"></span> <button type="button" id="clear" hidden>Clear filters</button></p></form>`)
}

func (h htmlFindings) flawed(p flawedPackage) {
	first, r := p.findings[0], p.result
	h.put(`<div class="package" data-place="{}"><div class="about"><h4>{} <span>{}</span></h4>`, p.place(), first.Package, first.Version)
	about := dotted(p.place(), origin(first, Plain), p.imports(Plain))
	if first.Resolved {
		about = dotted(about, resolvedLabel)
	}
	h.put(` <p class="faint">{}</p> `, about)
	if steps, _ := r.plan.stepsFor(p.findings); len(steps) > 0 {
		h.put(`<a class="remedy" href="#{}">{}</a>`, r.stepAnchor(steps[0]), r.plan.remedy(p.findings, Plain))
	} else {
		h.put(`<span class="remedy">{}</span>`, r.plan.remedy(p.findings, Plain))
	}
	h.put("</div>\n")
	for _, f := range p.findings {
		h.finding(r, f)
	}
	h.put("</div>\n")
}

func (h htmlFindings) finding(r *htmlResult, f *model.Finding) {
	h.put(`<details class="finding" data-rating="{}"`, rating(f))
	if s := r.plan.stepOf[f]; s != nil {
		h.put(` data-step="{}"`, r.stepAnchor(s))
	}
	if f.Blocking {
		h.put(` data-blocking`)
	}
	h.put(`><summary><b class="{}">{}</b> <span>{}`, rating(f), rating(f), cmp.Or(f.Summary, "No summary"))
	for _, note := range notable(f) {
		h.put(` <span class="tag">{}</span>`, note)
	}
	if isJudged(f) {
		h.put(` <span class="tag">model: {}</span>`, strings.ReplaceAll(string(f.Triage.Verdict), "-", " "))
	}
	h.put(`</span> <code>{}</code> `, f.ID)
	if f.Blocking {
		h.put(`<i>blocks</i>`)
	}
	h.put(`</summary><dl>`)
	h.identity(f)
	h.evidence(f)
	if w := f.Ignored; w != nil {
		h.put(`<dt>Ignored</dt><dd>{} <span class="faint">{}</span></dd>`, w.Reason, waiverPlace(w, Plain))
	}
	h.advisoryText(f.ID)
	if entry := ignoreEntries(&model.Result{Run: r.Run, Findings: []model.Finding{*f}}); entry != nil {
		h.put(`<dt>To ignore it</dt><dd>`)
		h.snippet(entry)
		h.put(`</dd>`)
	}
	h.put("</dl></details>\n")
}

func (h htmlFindings) identity(f *model.Finding) {
	a := h.advisories[f.ID]
	h.put(`<dt>Advisory</dt><dd class="searched">`)
	if address := advisoryURL(f); address != "" {
		h.put(`<a href="{}">{}</a>`, address, f.ID)
	} else {
		h.put(`{}`, f.ID)
	}
	about := slices.Concat(f.Aliases, a.CWEs)
	if !a.Published.IsZero() {
		about = append(about, "published "+a.Published.UTC().Format(time.DateOnly))
	}
	h.putIf(` · {}`, dotted(about...))
	h.put(`</dd>`)
	if f.Score > 0 {
		h.put(`<dt>CVSS</dt><dd>{} <code class="faint">{}</code></dd>`, fmt.Sprintf("%.1f", f.Score), a.CVSS)
	}
	if all := signals(f, Plain); !slices.Equal(all, notable(f)) {
		h.put(`<dt>Signals</dt><dd>{}</dd>`, dotted(all...))
	}
	h.put(`<dt>Fix</dt><dd>{}</dd><dt>Stated in</dt><dd><code>{}</code></dd>`, new(plan).remedy(findings{f}, Plain), place(f.Path(), f.Line))
}

func (h htmlFindings) evidence(f *model.Finding) {
	if slices.ContainsFunc(f.Paths, func(path []string) bool { return len(path) > 1 }) {
		h.put(`<dt>Paths</dt><dd class="searched">`)
		for _, path := range f.Paths {
			h.put(`<p><code>{}</code> </p>`, strings.Join(path, " › "))
		}
		h.put(`</dd>`)
	}
	h.putIf(`<dt>Workspaces</dt><dd class="searched">{}</dd>`, strings.Join(f.Workspaces, ", "))
	if use := f.Usage; use.Level != "" && (use.Level != model.UnknownUsage || use.Reason != "") {
		level := strings.ReplaceAll(string(use.Level), "-", " ")
		if len(use.Through) > 0 {
			level += ", through " + strings.Join(use.Through, ", ")
		}
		h.put(`<dt>Usage</dt><dd>{}`, dotted(level, use.Reason))
		h.quotes(slices.Concat(use.Evidence, use.Symbols))
		h.put(`</dd>`)
	}
	if t := &f.Triage; t.Judged() {
		h.put(`<dt>Model's view</dt><dd><b>{}.</b> {} <span class="faint">By {}, which can be wrong.</span>`, opinion(t), t.Reason, cmp.Or(t.Model, "a model"))
		h.quotes(t.Evidence)
		h.put(`</dd>`)
	} else {
		h.putIf(`<dt>Not triaged</dt><dd>{}</dd>`, t.Reason)
	}
}

func (h htmlFindings) quotes(all []model.Evidence) {
	for _, e := range all {
		h.put(`<p><code><span class="faint">{}</span> {}</code></p>`, cite(e, Plain), e.Quote)
	}
}
