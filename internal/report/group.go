package report

import (
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// examplesListed is how many findings in examples are named; more are only counted, per file.
const examplesListed = 10

// findings is a list of findings, worst first.
type findings []*model.Finding

// sections sorts a result's findings by the attention that they need.
type sections struct {
	main, notCalled, notices, examples, existing, ignored findings
}

func split(r *model.Result) sections {
	var s sections
	for _, f := range prioritized(r) {
		switch {
		case isIgnored(f):
			s.ignored = append(s.ignored, f)
		case isExisting(r, f):
			s.existing = append(s.existing, f)
		case !isAside(f):
			s.main = append(s.main, f)
		case f.Scope == model.Example:
			s.examples = append(s.examples, f)
		case f.Kind == model.Notice:
			s.notices = append(s.notices, f)
		default:
			s.notCalled = append(s.notCalled, f)
		}
	}
	return s
}

// prioritized puts what blocks first, so that no limit cuts it in favour of what does not.
func prioritized(r *model.Result) findings {
	all := make(findings, 0, len(r.Findings))
	for _, blocking := range []bool{true, false} {
		for i := range r.Findings {
			if r.Findings[i].Blocking == blocking {
				all = append(all, &r.Findings[i])
			}
		}
	}
	return all
}

// current gives the findings that a report dwells on: those that are neither ignored nor in the base too.
func current(r *model.Result) findings {
	return prioritized(r).where(func(f *model.Finding) bool { return !isIgnored(f) && !isExisting(r, f) })
}

func unignored(r *model.Result) findings {
	return prioritized(r).where(func(f *model.Finding) bool { return !isIgnored(f) })
}

func isIgnored(f *model.Finding) bool {
	return f.Ignored != nil
}

func isExisting(r *model.Result, f *model.Finding) bool {
	return r.Base != nil && !f.New && !f.Blocking
}

// isAside reports whether a finding is listed apart from those that call for action.
func isAside(f *model.Finding) bool {
	return !f.Blocking && f.Kind != model.Malware && (f.Kind == model.Notice || f.Scope == model.Example || f.Usage.Level == model.NotCalled)
}

func lacksFix(f *model.Finding) bool {
	return f.Fixed == "" && cure(f) == ""
}

// cure says what to do about a finding that is no matter of versions. It is empty for the others.
func cure(f *model.Finding) string {
	switch f.Kind {
	case model.Malware:
		return "remove it"
	case model.Tampering:
		return "restore its lockfile entry, or find out why it changed"
	case model.Denied:
		return "remove it, as the policy denies it"
	}
	return ""
}

// hasAdvisory tells the findings that a database describes from those that the audit makes itself.
func hasAdvisory(f *model.Finding) bool {
	return f.Kind != model.Tampering && f.Kind != model.Denied
}

// unfixed gives the findings that call for action and that no version fixes, by package.
func (s sections) unfixed(p *plan) []findings {
	_, left := p.stepsFor(s.main)
	return left.where(lacksFix).byPackage()
}

func (fs findings) where(keep func(*model.Finding) bool) (kept findings) {
	for _, f := range fs {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// byPackage gives the findings of each package version in each lockfile.
func (fs findings) byPackage() []findings {
	var packages []findings
	for _, group := range groupBy(fs, func(f *model.Finding) [3]string { return [3]string{f.Lockfile, f.Package, f.Version} }) {
		packages = append(packages, group)
	}
	return packages
}

func byLockfile(packages []findings) [][]findings {
	return groupBy(packages, func(p findings) string { return p[0].Lockfile })
}

func (fs findings) blocking() int {
	n := 0
	for _, f := range fs {
		if f.Blocking {
			n++
		}
	}
	return n
}

// fix gives the highest fixed version among one package's findings, and how many have one.
func (fs findings) fix() (target string, cleared int) {
	for _, f := range fs {
		if f.Fixed == "" {
			continue
		}
		cleared++
		if target == "" || version.Compare(f.Ecosystem, f.Fixed, target) > 0 {
			target = f.Fixed
		}
	}
	return target, cleared
}

func (fs findings) hasMalware() bool {
	return slices.ContainsFunc(fs, func(f *model.Finding) bool { return f.Kind == model.Malware })
}

// foreign gives the unchecked packages that are not the project's own.
func foreign(r *model.Result) []model.Unchecked {
	return slices.DeleteFunc(slices.Clone(r.Unchecked), func(u model.Unchecked) bool { return u.Reason == model.ReasonLocal })
}

func advisoriesByID(r *model.Result) map[string]model.Advisory {
	all := make(map[string]model.Advisory, len(r.Advisories))
	for _, a := range r.Advisories {
		all[a.ID] = a
	}
	return all
}
