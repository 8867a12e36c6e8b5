package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// byRating groups findings by the word that rates them, worst first.
func (fs findings) byRating() [][]*model.Finding {
	position := func(f *model.Finding) int {
		return cmp.Or(map[string]int{string(model.Malware): 9, string(model.Notice): -1}[rating(f)], model.Severity(rating(f)).Rank())
	}
	groups := groupBy(fs, rating)
	slices.SortFunc(groups, func(a, b []*model.Finding) int { return position(b[0]) - position(a[0]) })
	return groups
}

// chart draws with SVG attributes, since the page's policy allows no style attribute.
func (p *htmlPage) chart(open findings) {
	if len(open) == 0 {
		return
	}
	groups := open.byRating()
	most := len(slices.MaxFunc(groups, func(a, b []*model.Finding) int { return len(a) - len(b) }))
	width := func(n int) string {
		return fmt.Sprintf("%.1f%%", max(100*float64(n)/float64(most), float64(min(n, 1))))
	}
	p.put(`<table id="chart" aria-label="Findings by severity"><thead><tr><td></td><td></td><th>Findings</th><th>Blocking</th></tr></thead><tbody>`)
	for _, same := range groups {
		word, blocking := rating(same[0]), findings(same).blocking()
		p.put(`<tr class="{}"><th scope="row">{}</th><td><svg aria-hidden="true"><rect width="{}"/><rect width="{}"/></svg></td><td>{}</td><td>{}</td></tr>`,
			word, word, width(len(same)), width(blocking), number(len(same)), number(blocking))
	}
	p.put(`</tbody></table>`)
}
