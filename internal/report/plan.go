package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// plan joins a result's upgrades to its findings, and holds the words that the formats use for them.
type plan struct {
	// steps clear what the report dwells on, and later ones only what is ignored or in the base too.
	steps, later []*step
	headline     string
	stepOf       map[*model.Finding]*step
	// caveats are those that several steps share.
	caveats []string
	// manyFiles is set when a step must say which lockfile it is for.
	manyFiles bool
}

type step struct {
	*model.Upgrade
	number int
	clears findings
	// caveat is what concerns this step alone.
	caveat string
}

func newPlan(r *model.Result) *plan {
	p := &plan{stepOf: map[*model.Finding]*step{}, manyFiles: len(r.Lockfiles) > 1}
	fixing, clearing := map[[2]string][]*step{}, map[*step][]string{}
	for i := range r.Upgrades {
		s := &step{Upgrade: &r.Upgrades[i], number: i + 1}
		p.steps, clearing[s] = append(p.steps, s), slices.Sorted(slices.Values(s.Clears))
		for _, label := range s.Fixes {
			for _, lockfile := range s.lockfiles() {
				key := [2]string{lockfile, label}
				fixing[key] = append(fixing[key], s)
			}
		}
	}
	for _, f := range prioritized(r) {
		for _, s := range fixing[[2]string{f.Lockfile, f.Package + "@" + f.Version}] {
			if _, clears := slices.BinarySearch(clearing[s], f.ID); clears {
				s.clears, p.stepOf[f] = append(s.clears, f), cmp.Or(p.stepOf[f], s)
			}
		}
	}
	p.order(r)
	p.shareCaveats()
	return p
}

// lockfiles names the files whose findings the step clears.
func (s *step) lockfiles() []string {
	if len(s.Modules) > 0 {
		return s.Modules
	}
	return []string{s.Lockfile}
}

// order numbers the steps, those for current findings first, and sums those up.
func (p *plan) order(r *model.Result) {
	open := current(r)
	needed, left := p.stepsFor(open)
	if len(open) < len(r.Findings) {
		all := p.steps
		p.steps = nil
		isNeeded := map[*step]bool{}
		for _, s := range needed {
			isNeeded[s] = true
		}
		for _, s := range all {
			if isNeeded[s] {
				p.steps = append(p.steps, s)
			} else {
				p.later = append(p.later, s)
			}
		}
	}
	for i, s := range slices.Concat(p.steps, p.later) {
		s.number = i + 1
	}
	p.headline = fmt.Sprintf("%s %s %s of %s", count(len(p.steps), "step"), verb(len(p.steps), "clear"), number(len(open)-len(left)), count(len(open), findingNoun(r)))
}

// shareCaveats takes each sentence that several steps have out of them, to be said once.
func (p *plan) shareCaveats() {
	type warning struct {
		sentence string
		step     *step
	}
	var all []warning
	for _, s := range p.steps {
		for sentence := range strings.SplitAfterSeq(Plain(s.Caveat), ". ") {
			if sentence = strings.TrimSpace(sentence); sentence != "" {
				all = append(all, warning{sentence, s})
			}
		}
	}
	position := map[string]int{}
	for _, same := range groupBy(all, func(w warning) string { return w.sentence }) {
		var steps []*step
		for _, w := range same {
			steps = append(steps, w.step)
		}
		if steps = slices.Compact(steps); len(steps) == 1 {
			steps[0].caveat = strings.TrimSpace(steps[0].caveat + " " + same[0].sentence)
			continue
		}
		lead := "For " + stepNumbers(steps) + ":"
		if len(steps) == len(p.steps) {
			lead = "All steps:"
		}
		if _, seen := position[lead]; !seen {
			position[lead], p.caveats = len(p.caveats), append(p.caveats, lead)
		}
		p.caveats[position[lead]] += " " + same[0].sentence
	}
}

// stepsFor gives the steps that clear any of the findings, in their order, and the findings that none does.
func (p *plan) stepsFor(fs findings) (steps []*step, left findings) {
	for _, f := range fs {
		if s := p.stepOf[f]; s != nil {
			steps = append(steps, s)
		} else {
			left = append(left, f)
		}
	}
	slices.SortFunc(steps, func(a, b *step) int { return a.number - b.number })
	return slices.Compact(steps), left
}

// remedy says what to do about one package's findings.
func (p *plan) remedy(fs findings, quote quoter) string {
	steps, left := p.stepsFor(fs)
	target, fixed := fs.fix()
	cured := left.where(func(f *model.Finding) bool { return cure(f) != "" })
	var text string
	switch {
	case len(steps) == 1:
		text, fixed = stepNumbers(steps)+": "+steps[0].action(fs[0].Package, quote), len(fs)-len(left)
	case len(steps) > 1:
		text, fixed = stepNumbers(steps), len(fs)-len(left)
	case len(cured) > 0:
		return cure(cured[0])
	case fixed == 0:
		return "no known fix"
	default:
		text = "fixed in " + quote(target)
	}
	if fixed < len(fs) && !fs.hasMalware() {
		text += fmt.Sprintf(" (%s of %s)", number(fixed), number(len(fs)))
	}
	if len(cured) > 0 && !fs.hasMalware() {
		text += "; " + cure(cured[0])
	}
	return text
}
