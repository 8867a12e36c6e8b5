package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

const (
	upgradesTitle     = "Upgrades that clear most"
	flawsTitle        = "Flaws, and where they are"
	repositoriesTitle = "Repositories"
	// How many names one entry gives before it counts the rest.
	fleetNames       = 8
	textRepositories = 50
)

func (v *fleetView) verdict() (word, sentence string) {
	counts := map[model.Status]int{}
	for _, repo := range v.Repositories {
		counts[repo.Status]++
	}
	sentence = fmt.Sprintf("of %s, %s failed, %s incomplete, %s passed", count(len(v.Repositories), "result"),
		number(counts[model.Fail]), number(counts[model.Incomplete]), number(counts[model.Pass]))
	if len(v.Problems) > 0 {
		sentence += "; " + count(len(v.Problems), "file") + " could not be read"
	}
	return statusWord(v.Status), sentence + "."
}

func (v *fleetView) facts() []fact {
	sum := v.Summary
	facts := []fact{{label: "Dependencies", value: number(sum.Dependencies) + " (" + number(sum.Direct) + " direct)"}}
	if sum.Findings > 0 {
		facts = append(facts, fact{label: "Findings", value: fmt.Sprintf("%s (%s); %s blocking, %s ignored",
			number(sum.Findings), severityCounts(sum.Severities), number(sum.Blocking), number(sum.Ignored))})
	}
	var unchecked, failed int
	for _, r := range v.Results {
		unchecked += len(foreign(r))
		if r.LayerFailed() {
			failed++
		}
	}
	if unchecked > 0 {
		facts = append(facts, fact{label: "Not checked", value: count(unchecked, "outside package")})
	}
	if failed > 0 {
		facts = append(facts, fact{label: "Check failed", value: "in " + count(failed, "result") + "; each one's own report says which", warning: true})
	}
	return facts
}

// allProblems gives the unread files, then what left each repository incomplete.
func (v *fleetView) allProblems() []model.Problem {
	all := slices.Clone(v.Problems)
	for _, repo := range v.Repositories {
		for _, p := range repo.result.Problems {
			p.Path = strings.TrimSuffix(repo.Name+"/"+p.Path, "/")
			all = append(all, p)
		}
	}
	return all
}

func (u *fleetUpgrade) title(quote quoter) string {
	if len(u.To) == 0 {
		return "Remove " + quote(u.Package)
	}
	return quote(u.Package) + " → " + some(u.To, 3, quote)
}

func (f *fleetFlaw) packages(quote quoter) string {
	var names []string
	for _, p := range f.Places {
		names = append(names, release(p.Package, p.Version))
	}
	return some(model.Distinct(names), 3, quote)
}

func (r repository) scanned() string {
	if r.result.Run.Time.IsZero() {
		return ""
	}
	return r.result.Run.Time.UTC().Format(time.DateOnly)
}

func (r repository) sentence() string {
	_, sentence := verdict(r.result)
	return strings.TrimSuffix(sentence, ".")
}

func writeFleetMarkdown(w io.Writer, v *fleetView, opts Options) error {
	word, sentence := v.verdict()
	opening := "## " + markdownVerdict(v.Status, word, sentence) + "\n" + markdownFacts(v.facts())
	p, problems := &page{}, v.allProblems()
	return p.fit(w, opts, func() {
		p.WriteString(opening)
		markdownSection(p, problemsTitle, problems, p.message)
		markdownTable(p, upgradesTitle, "Upgrade | Ecosystem | Clears | In", v.Upgrades, func(u *fleetUpgrade) {
			p.row(u.title(code), explain(string(u.Ecosystem)), u.members.tally(), some(u.Repositories, fleetNames, code))
		})
		markdownTable(p, repositoriesTitle, "Repository | Status | Findings | Scanned", v.Repositories, func(r repository) {
			p.row(code(r.Name), statusWord(r.Status), r.sentence(), r.scanned())
		})
		markdownTable(p, flawsTitle, "Severity | Advisory | Package | Summary | In", v.Flaws, func(f *fleetFlaw) {
			shown := *f.worst
			shown.Blocking = f.Blocking > 0
			p.row(badge(&shown), advisoryLink(f.worst), f.packages(code), prose(f.Summary, summaryLength), some(f.Repositories, fleetNames, code))
		})
	})
}

// markdownTable writes a table whose first rows are in the open, or nothing when it has none.
func markdownTable[T any](p *page, title, columns string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	open, further := head(items, min(p.limit, markdownOpen))
	p.heading(title)
	p.header(columns)
	markdownList(p, open, write)
	if len(open) == markdownOpen {
		markdownDetails(p, "More", columns, further, write)
	} else if len(further) > 0 {
		p.omitted(number(len(further)) + " more")
	}
}

func writeFleetText(w io.Writer, v *fleetView, opts Options) error {
	t := &textReport{terminal: newTerminal(w, opts)}
	textList(t, span{bold, upgradesTitle}, v.Upgrades, textSteps, func(u *fleetUpgrade) {
		t.pair(2, span{green, u.title(Plain)}, span{faint, string(u.Ecosystem) + " · clears " + u.members.tally()})
		t.flow(spaces(6), span{normal, "in " + some(u.Repositories, fleetNames, Plain)})
	})
	textList(t, span{bold, flawsTitle}, v.Flaws, textSteps, func(f *fleetFlaw) {
		t.findingRow(f.worst, f.Blocking > 0)
		t.flow(spaces(15), span{faint, f.packages(Plain) + " in " + some(f.Repositories, fleetNames, Plain)})
	})
	textList(t, span{bold, repositoriesTitle}, v.Repositories, textRepositories, func(r repository) {
		t.pair(2, span{normal, fmt.Sprintf("%-11s%s", statusWord(r.Status), r.Name)}, span{faint, dotted(r.sentence(), r.scanned())})
	})
	textList(t, span{caution, problemsTitle}, v.allProblems(), textProblems, t.problem)
	word, sentence := v.verdict()
	t.verdict(v.Status, word, sentence)
	t.facts(v.facts())
	return t.out.Flush()
}
