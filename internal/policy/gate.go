// Package policy decides which findings count and which of them block.
package policy

import "github.com/org/agent-audit/internal/model"

// NoThreshold is the threshold at which nothing blocks.
const NoThreshold = "none"

// Thresholds lists the values of --fail-on.
var Thresholds = []string{"critical", "high", "medium", "low", NoThreshold}

// Policy holds the rules of the gate.
type Policy struct {
	FailOn string
	// PassNotAffected lets a model's not-affected verdict pass the gate.
	PassNotAffected bool
	// PullRequest says that a proposed change is audited, whose author brought in what is new.
	PullRequest bool
}

// Gate marks the findings that block.
func (p *Policy) Gate(findings []model.Finding) {
	for i := range findings {
		findings[i].Blocking = p.blocks(&findings[i])
	}
}

func (p *Policy) blocks(f *model.Finding) bool {
	switch {
	case p.FailOn == NoThreshold, !f.New, f.Kind == model.Notice, p.passesOnVerdict(f):
		return false
	case f.Kind != model.Malware && (f.Scope == model.Example || f.Usage.Level == model.NotCalled):
		return false
	}
	return f.GateSeverity().Rank() >= model.Severity(p.FailOn).Rank()
}

// passesOnVerdict never holds for what a pull request introduces: its author also wrote what the model read.
func (p *Policy) passesOnVerdict(f *model.Finding) bool {
	return p.PassNotAffected && f.Triage.Verdict == model.NotAffected &&
		f.Kind == model.Vulnerability && !f.Exploited && (!p.PullRequest || !f.New)
}

// MarkExamples gives the example scope to the packages of projects in example folders.
func (p *Policy) MarkExamples(lockfiles []model.Lockfile) {
	for _, lockfile := range lockfiles {
		if model.IsExample(lockfile.Path) {
			for i := range lockfile.Packages {
				lockfile.Packages[i].Scope = model.Example
			}
		}
	}
}

// ExcuseExamples turns the problems of example projects into notes.
func (p *Policy) ExcuseExamples(result *model.Result) {
	var problems []model.Problem
	for _, problem := range result.Problems {
		if model.IsExample(problem.Path) {
			result.Notes = append(result.Notes, problem)
		} else {
			problems = append(problems, problem)
		}
	}
	result.Problems, result.Notes = model.SortProblems(problems), model.SortProblems(result.Notes)
}
