package report

import (
	"io"
	"strconv"
	"strings"
)

func writeFleetHTML(w io.Writer, v *fleetView, _ Options) error {
	p := &htmlPage{document: newDocument(w), name: count(len(v.Repositories), "result"), status: v.Status}
	p.word, p.sentence = v.verdict()
	p.warnings = onlyWarnings(v.facts())
	for i, repo := range v.Repositories {
		p.results = append(p.results, newHTMLResult(repo.result, repo.Name, "result-"+strconv.Itoa(i+1)+"-"))
	}
	p.addProblems(v.allProblems())
	if len(v.Repositories) > 0 {
		p.add("repositories", repositoriesTitle, "open one for its plan and checks", func() {
			for i, repo := range v.Repositories {
				p.repository(repo, p.results[i])
			}
		})
	}
	if len(v.Upgrades) > 0 {
		p.add("upgrades", "Upgrades", "those that clear most first", func() {
			htmlList(p, "Upgrade | Ecosystem | Clears | In", v.Upgrades, func(u *fleetUpgrade) []string {
				return []string{u.title(Plain), string(u.Ecosystem), u.members.tally(), some(u.Repositories, fleetNames, Plain)}
			})
		})
	}
	if len(v.Flaws) > 0 {
		p.add("flaws", "Flaws", "and where they are", func() {
			htmlList(p, "Advisory | Severity | Package | Summary | In", v.Flaws, func(f *fleetFlaw) []string {
				return []string{f.ID, rating(f.worst), f.packages(Plain), f.Summary, some(f.Repositories, fleetNames, Plain)}
			})
		})
	}
	p.addFindings()
	p.add("audit", "Totals", "", func() { p.facts(v.facts()) })
	return p.write()
}

func (p *htmlPage) repository(repo repository, r *htmlResult) {
	word := statusWord(r.Status)
	p.put(`<details class="fold repository"><summary><strong class="{}">{}</strong> <b>{}</b> <span class="faint">{}</span></summary><div class="card">`,
		strings.ToLower(word), word, r.name, dotted(repo.sentence(), repo.scanned()))
	p.put(`<p class="line">{}</p>`, recommendation(r.Result, r.plan))
	p.steps(r)
	p.comparison(r)
	htmlDetails(p.document, "Not checked", uncheckedColumns, r.change.stillUnchecked, uncheckedCells)
	htmlDetails(p.document, "Outdated", outdatedColumns, sortedOutdated(r.Result), outdatedCells)
	p.audit(r)
	p.put("</div></details>\n")
}
