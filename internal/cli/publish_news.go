package cli

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// needsAttention leaves out what is ignored or set aside. A finding below the threshold still counts.
func needsAttention(f model.Finding) bool {
	return f.Blocking || f.Ignored == nil && f.Scope != model.Example && f.Kind != model.Notice && f.Usage.Level != model.NotCalled
}

// hasNews reports whether a pull request deserves a comment.
func hasNews(r *model.Result) bool {
	return r.Status != model.Pass ||
		slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.New && needsAttention(f) }) ||
		slices.ContainsFunc(r.Unchecked, func(u model.Unchecked) bool { return u.New && u.Reason != model.ReasonLocal }) ||
		r.Base != nil && len(r.Base.Fixed)+len(r.Base.EditedPolicy) > 0
}

// digest changes when a result says something new. It leaves out what moves by itself from run to
// run: times, costs, EPSS scores and the order they give, newer releases, and a model's wording.
func digest(r *model.Result) string {
	facts := []string{string(r.Status), r.Run.FailOn}
	add := func(parts ...any) { facts = append(facts, shortHash(parts...)) }
	for i := range r.Findings {
		f := &r.Findings[i]
		add(f.ID, f.Lockfile, f.Package, f.Version, f.Scope, f.Severity, f.Exploited, f.Fixed, f.New, f.Blocking, f.Ignored != nil, f.Triage.Verdict)
	}
	for _, problem := range r.Problems {
		add(problem)
	}
	for _, unchecked := range r.Unchecked {
		add(unchecked)
	}
	if r.Base != nil {
		add(r.Base.Changes, r.Base.EditedPolicy, r.Base.PolicyError)
		for i := range r.Base.Fixed {
			f := &r.Base.Fixed[i]
			add(f.ID, f.Lockfile, f.Package, f.Version)
		}
	}
	slices.Sort(facts)
	return shortHash(facts)
}

func shortHash(parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%#v\n", part)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
