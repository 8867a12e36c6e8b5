package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// recommendation says what to do next. It holds no text from outside.
func recommendation(r *model.Result, p *plan) string {
	var advice []string
	// Malware in the base is no less urgent.
	all := unignored(r)
	if all.hasMalware() {
		advice = append(advice, "Remove the malware first, and replace the secrets of every machine that installed it.")
	}
	blocking := all.where(func(f *model.Finding) bool { return f.Blocking })
	steps, left := p.stepsFor(blocking)
	if len(steps) > 0 {
		share := "all that blocks"
		if len(left) > 0 {
			share = number(len(blocking)-len(left)) + " of " + count(len(blocking), "blocking finding")
		}
		advice = append(advice, "Take "+stepNumbers(steps)+" to clear "+share+".")
	} else if len(p.steps) > 0 {
		steps = p.steps
		advice = append(advice, "Take "+stepNumbers(steps)+" when it suits you.")
	}
	if breaking := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !s.Breaking }); len(breaking) > 3 {
		advice = append(advice, number(len(breaking))+" of those steps are breaking: read their release notes.")
	} else if len(breaking) > 0 {
		advice = append(advice, "Read the release notes for "+stepNumbers(breaking)+".")
	}
	if n := len(left.where(func(f *model.Finding) bool { return f.Kind == model.Tampering })); n > 0 {
		advice = append(advice, "Install nothing from this change until its "+count(n, "altered download")+" can be explained.")
	}
	if n := len(left.where(func(f *model.Finding) bool { return f.Kind == model.Denied }).byPackage()); n > 0 {
		advice = append(advice, "Remove "+count(n, "package")+" that the policy denies.")
	}
	left = left.where(func(f *model.Finding) bool { return cure(f) == "" })
	unfixed := len(left.where(lacksFix))
	if byHand := len(left) - unfixed; byHand > 0 {
		advice = append(advice, "Upgrade by hand for "+count(byHand, "blocking finding")+" with a fix but no step.")
	}
	if unfixed > 0 {
		advice = append(advice, "For "+count(unfixed, "blocking finding")+" with no fix, look for a workaround or another package.")
	}
	if n := len(newChange(r).unchecked); n > 0 {
		advice = append(advice, "Review the source of "+count(n, "new package")+" that cannot be checked.")
	}
	if n := countGivenUp(r); n > 0 && len(blocking) == 0 && r.Base == nil {
		advice = append(advice, "Move off "+count(n, "deprecated or yanked package")+".")
	}
	if len(r.Problems) > 0 {
		advice = append(advice, "Solve the problems and scan again.")
	} else if r.LayerFailed() {
		advice = append(advice, "A check failed, so its part may be missing.")
	}
	return cmp.Or(strings.Join(advice, " "), "Nothing needs doing now.")
}
