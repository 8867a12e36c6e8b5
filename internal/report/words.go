package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// The phrases that the formats share. Each takes the format's way to quote untrusted text,
// or leaves escaping to its caller.

const (
	resolvedLabel = "resolved, not locked"
	osvSource     = "osv"
	problemsTitle = "Problems that make this audit incomplete"
	ellipsis      = "…"
	seeJSON       = "--format json lists everything."
)

// quoter makes a name from the result safe in one format.
type quoter func(string) string

// verdict gives the outcome as a word and a sentence. Only model.Pass reads as clean.
func verdict(r *model.Result) (word, sentence string) {
	open := len(current(r))
	switch {
	case r.Status == model.Fail && r.Base != nil:
		return "Failed", changeVerdict(r)
	case r.Status == model.Fail:
		return "Failed", blockingShare(r) + ignoredShare(r) + "."
	case r.Status != model.Pass && open == 0:
		return "Incomplete", count(len(r.Problems), "problem") + " left part unaudited, so flaws may be missing."
	case r.Status != model.Pass:
		return "Incomplete", count(len(r.Problems), "problem") + " left part unaudited; so far " + blockingShare(r) + "."
	case r.Base != nil:
		return "Passed", changeVerdict(r)
	case open > 0:
		return "Passed", count(open, "finding") + ", none blocking" + ignoredShare(r) + "."
	case len(r.Findings) > 0:
		return "Passed", "no findings but " + number(len(r.Findings)) + " ignored."
	case len(r.Lockfiles) == 0:
		return "Passed", "no dependency files found, so there was nothing to audit."
	case len(foreign(r)) > 0:
		return "Passed", "no known vulnerabilities, but " + count(len(foreign(r)), "package") + " could not be checked."
	}
	return "Passed", "no known vulnerabilities."
}

func findingNoun(r *model.Result) string {
	if r.Base != nil {
		return "new finding"
	}
	return "finding"
}

func blockingShare(r *model.Result) string {
	return fmt.Sprintf("%s of %s %s", number(r.Summary.Blocking), count(len(current(r)), findingNoun(r)), verb(r.Summary.Blocking, "block"))
}

func ignoredShare(r *model.Result) string {
	if n := len(prioritized(r).where(func(f *model.Finding) bool { return isIgnored(f) && !isExisting(r, f) })); n > 0 {
		return "; " + number(n) + " more ignored"
	}
	return ""
}

func uncheckedCounts(r *model.Result) string {
	var parts []string
	others := len(foreign(r))
	if others > 0 {
		parts = append(parts, count(others, "outside package"))
	}
	if local := len(r.Unchecked) - others; local > 0 {
		parts = append(parts, count(local, "local package"))
	}
	return strings.Join(parts, ", ")
}

func age(updated, now time.Time) string {
	if updated.IsZero() {
		return "age unknown"
	}
	date := "as of " + updated.UTC().Format(time.DateOnly)
	switch hours := int(now.Sub(updated).Hours()); {
	case hours < 0:
		return date
	case hours == 0:
		return date + " (under an hour old)"
	case hours < 48:
		return date + " (" + count(hours, "hour") + " old)"
	default:
		return date + " (" + count(hours/24, "day") + " old)"
	}
}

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

// whyUnchecked gives the reason, and warns when the package may be a fork of a flawed one.
func whyUnchecked(u model.Unchecked) string {
	if len(u.Namesakes) == 0 {
		return u.Reason
	}
	return u.Reason + "; the registry's package of this name and version has " + some(u.Namesakes, 3, Plain)
}

func release(name, version string) string {
	return strings.TrimSpace(name + " " + version)
}

// place gives file:line, or the file alone when the line is not known.
func place(file string, line int) string {
	if line <= 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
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

// some lists up to limit names and counts the rest.
func some(names []string, limit int, quote quoter) string {
	shown, rest := head(names, limit)
	quoted := make([]string, len(shown))
	for i, name := range shown {
		quoted[i] = quote(name)
	}
	if len(rest) > 0 {
		return strings.Join(quoted, ", ") + " and " + number(len(rest)) + " more"
	}
	return strings.Join(quoted, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func verb(n int, stem string) string {
	if n == 1 {
		return stem + "s"
	}
	return stem
}

func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}
