package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func severityCounts(counts map[model.Severity]int) string {
	var parts []string
	for _, severity := range model.Severities {
		if counts[severity] > 0 {
			parts = append(parts, number(counts[severity])+" "+string(severity))
		}
	}
	return strings.Join(parts, ", ")
}

// tally counts findings by severity, and those that block.
func (fs findings) tally() string {
	if blocking := fs.blocking(); blocking > 0 {
		return fs.ratings() + "; " + number(blocking) + " blocking"
	}
	return fs.ratings()
}

// ratings counts findings by severity, and malware as such.
func (fs findings) ratings() string {
	counts, malware := map[model.Severity]int{}, 0
	for _, f := range fs {
		if f.Kind == model.Malware {
			malware++
		} else {
			counts[f.Severity]++
		}
	}
	if malware > 0 {
		return strings.TrimSuffix(number(malware)+" malware, "+severityCounts(counts), ", ")
	}
	return severityCounts(counts)
}

// folded describes packages that a limit left out.
func folded(packages []findings) string {
	all := slices.Concat(packages...)
	return fmt.Sprintf("%s with %s (%s)", count(len(packages), "more package"), count(len(all), "finding"), all.tally())
}

// rating is the one word that says how bad a finding is. It never comes from outside text.
func rating(f *model.Finding) string {
	switch {
	case f.Kind == model.Malware:
		return string(model.Malware)
	case f.Kind == model.Notice:
		return string(model.Notice)
	case f.Severity.Rank() == 0:
		return string(model.Unrated)
	}
	return string(f.Severity)
}

// signals gives what is known of a finding beyond its advisory.
func signals(f *model.Finding, quote quoter) []string {
	var all []string
	if f.Exploited {
		all = append(all, "known exploited")
	}
	switch {
	case f.EPSS >= 0.001:
		all = append(all, fmt.Sprintf("EPSS %.1f%%", 100*f.EPSS))
	case f.EPSS > 0:
		all = append(all, "EPSS under 0.1%")
	}
	switch usage := f.Usage; {
	case usage.Level == model.Called && len(usage.Evidence) > 0:
		all = append(all, "called at "+quote(place(usage.Evidence[0].Path, usage.Evidence[0].Line)))
	case usage.Level == model.Called:
		all = append(all, "called")
	case usage.Level == model.NotCalled:
		all = append(all, "not called")
	case len(usage.Symbols) > 0:
		all = append(all, quote(usage.Symbols[0].Quote)+" appears at "+cite(usage.Symbols[0], quote))
	}
	if wasLeft(f) {
		all = append(all, "not triaged")
	}
	if by := (findings{f}).reporters(quote); by != "" {
		all = append(all, by)
	}
	return all
}

// notable gives what sets a finding apart from most, so that few findings need a second line.
func notable(f *model.Finding) []string {
	brief := *f
	if brief.EPSS < 0.1 {
		brief.EPSS = 0
	}
	if slices.Contains(brief.Sources, osvSource) {
		brief.Sources = nil
	}
	return signals(&brief, Plain)
}

// reporters names the sources of the findings, unless OSV is the only one.
func (fs findings) reporters(quote quoter) string {
	var sources []string
	for _, f := range fs {
		for _, source := range f.Sources {
			if !slices.Contains(sources, source) {
				sources = append(sources, source)
			}
		}
	}
	if len(fs.where(hasAdvisory)) == 0 || len(sources) == 0 || slices.Equal(sources, []string{osvSource}) {
		return ""
	}
	return "from " + some(sources, 5, quote)
}

// origin says how a package gets into the project, and under which conditions.
func origin(f *model.Finding, quote quoter) string {
	text := route(f, quote)
	if n := len(f.Workspaces); n > 2 {
		text += " via " + count(n, "workspace")
	} else if n > 0 {
		text += " via " + some(f.Workspaces, n, quote)
	}
	if len(f.Paths) > 1 && !f.Direct {
		text += ", and other paths"
	}
	if f.Scope == model.Dev {
		text += " · dev"
	}
	if f.Marker != "" {
		text += " · only if " + quote(f.Marker)
	}
	return text
}

func route(f *model.Finding, quote quoter) string {
	steps := shortestPath(f)
	switch {
	case f.Direct:
		return "direct dependency"
	case len(steps) == 0:
		return "transitive dependency"
	}
	for i, step := range steps {
		if step != ellipsis {
			steps[i] = quote(step)
		}
	}
	return strings.Join(steps, " › ")
}

// shortestPath leads from a direct dependency to a transitive one; the middle of a long path is left out.
func shortestPath(f *model.Finding) []string {
	if f.Direct || len(f.Paths) == 0 || len(f.Paths[0]) < 2 {
		return nil
	}
	path := f.Paths[0]
	if len(path) > 5 {
		return slices.Concat(path[:2], []string{ellipsis}, path[len(path)-2:])
	}
	return slices.Clone(path)
}

// advisoryURL builds the address itself, since an advisory's own links are untrusted.
// It is empty when the finding has no page.
func advisoryURL(f *model.Finding) string {
	const idCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-"
	if !hasAdvisory(f) || f.ID == "" || len(f.ID) > 64 || strings.Trim(f.ID, idCharacters) != "" {
		return ""
	}
	return "https://osv.dev/vulnerability/" + f.ID
}
