package upgrade

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/version"
)

// step is an upgrade in the making. Plan derives Clears, Fixes, Findings and Severity from clears.
type step struct {
	model.Upgrade
	clears []*model.Finding
	// leads puts the step before the others of its lockfile, removals aside, because it names a version or line that they may move.
	leads bool
	// pinnedIn are the included files whose own step may make this one needless.
	pinnedIn []string
}

// newStep describes a change of one package. The caller adds the command or edit.
func (p *project) newStep(method model.Method, name, from, to string, clears []*model.Finding) step {
	ecosystem := p.lockfile.Ecosystem
	return step{clears: clears, Upgrade: model.Upgrade{
		Lockfile: p.lockfile.Path, Ecosystem: ecosystem, Method: method, Package: name, From: from, To: to,
		Breaking: from != "" && to != "" && version.Breaking(ecosystem, from, to) && !isDated(from),
	}}
}

// isDated tells a version that starts with a year, like certifi's. A new year says nothing about compatibility.
func isDated(v string) bool {
	year, _, _ := strings.Cut(v, ".")
	return len(year) == 4 && strings.HasPrefix(year, "20")
}

// stepTo describes the move of a flawed package to a target, with what is in doubt about that.
func (p *project) stepTo(method model.Method, f *flawed, t target) step {
	s := p.newStep(method, f.Name, f.Version, t.version, t.clears)
	if p.published(f.Name) == nil {
		s.warn(unlistedCaveat)
	}
	if len(t.left) > 0 {
		ids := make([]string, len(t.left))
		for i, record := range t.left {
			ids[i] = record.ID
		}
		slices.Sort(ids)
		s.warn(f.Name + " " + t.version + " still has " + model.Enumerate(ids) + ".")
	}
	return s
}

const unlistedCaveat = "Not checked against the registry: the version comes from the advisories."

// warn adds a sentence to the caveat, once.
func (s *step) warn(sentence string) {
	if !strings.Contains(s.Caveat, sentence) {
		s.Caveat = strings.TrimSpace(s.Caveat + " " + sentence)
	}
}

// command joins commands, each a list of words, into one line that runs in the lockfile's folder.
func (p *project) command(commands ...[]string) string {
	return commandIn(path.Dir(p.lockfile.Path), commands...)
}

// commandIn leaves the user's shell where it was, ready for the next step.
func commandIn(dir string, commands ...[]string) string {
	var lines []string
	for _, words := range commands {
		quoted := make([]string, len(words))
		for i, word := range words {
			quoted[i] = ShellQuote(word)
		}
		lines = append(lines, strings.Join(quoted, " "))
	}
	line := strings.Join(lines, " && ")
	if dir == "." || line == "" {
		return line
	}
	return "(cd " + ShellQuote("./"+dir) + " && " + line + ")"
}

// ShellQuote makes any text one word of a POSIX shell.
func ShellQuote(word string) string {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("@%+=:,./_-", r)
	}
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// conclude sorts the steps, worst first, and counts what each clears.
func conclude(steps []step) []model.Upgrade {
	steps = slices.DeleteFunc(steps, func(s step) bool { return len(s.clears) == 0 })
	order := make([]*step, len(steps))
	parallel.Each(len(steps), func(i int) {
		order[i] = &steps[i]
		order[i].count()
	})
	slices.SortStableFunc(order, func(a, b *step) int {
		x, y := a.clears[0], b.clears[0]
		return cmp.Or(urgency(y)-urgency(x), b.Severity.Rank()-a.Severity.Rank(), b.Findings-a.Findings, model.ComparePriority(x, y))
	})
	leaders := map[string][]*step{}
	for _, s := range order {
		if s.leads && s.Method == model.Refresh {
			leaders[s.Lockfile] = slices.Insert(leaders[s.Lockfile], 0, s)
		} else if s.leads {
			leaders[s.Lockfile] = append(leaders[s.Lockfile], s)
		}
	}
	upgrades := make([]model.Upgrade, 0, len(steps))
	for _, s := range order {
		if s.Method == model.Remove {
			upgrades = append(upgrades, s.Upgrade)
			continue
		}
		for _, leader := range leaders[s.Lockfile] {
			upgrades = append(upgrades, leader.Upgrade)
		}
		if delete(leaders, s.Lockfile); !s.leads {
			upgrades = append(upgrades, s.Upgrade)
		}
	}
	return upgrades
}

func urgency(f *model.Finding) int {
	switch {
	case f.Kind == model.Malware:
		return 2
	case f.Exploited:
		return 1
	}
	return 0
}

func (s *step) count() {
	s.clears = slices.Compact(slices.SortedFunc(slices.Values(s.clears), model.ComparePriority))
	s.Findings = len(s.clears)
	listed := map[string]bool{}
	for _, f := range s.clears {
		if f.Severity.Rank() > s.Severity.Rank() {
			s.Severity = f.Severity
		}
		if !listed[f.ID] {
			listed[f.ID], s.Clears = true, append(s.Clears, f.ID)
		}
		if label := f.Package + "@" + f.Version; !listed[label] {
			listed[label], s.Fixes = true, append(s.Fixes, label)
		}
	}
}
