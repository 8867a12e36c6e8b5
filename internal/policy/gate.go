package policy

import (
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// Gate marks the findings that block.
func (p *Policy) Gate(findings []model.Finding) {
	for i := range findings {
		findings[i].Blocking = p.blocks(&findings[i])
	}
}

func (p *Policy) blocks(f *model.Finding) bool {
	if p.FailOn == NoThreshold || !f.New || f.Ignored != nil {
		return false
	}
	reaches := p.severity(f).Rank() >= model.Severity(p.FailOn).Rank()
	counts := f.Scope != model.Example || p.gates(model.Example)
	switch f.Kind {
	case model.Malware:
		return true
	case model.Denied:
		return counts
	case model.Tampering:
		return counts && reaches
	case model.Notice:
		// Most notices have no rating to compare.
		reaches = p.blockNotices
	}
	return reaches && p.gates(f.Scope) && !p.passesOnVerdict(f) &&
		(f.Fixed != "" || !p.onlyFixable) && (f.Usage.Level != model.NotCalled || p.blockNotCalled)
}

// gates reports whether flaws in a scope can block. A package of unknown scope may well ship.
func (p *Policy) gates(scope model.Scope) bool {
	switch {
	case p.scopes == nil:
		return scope != model.Example
	case scope == model.UnknownScope:
		return p.gates(model.Prod) || p.gates(model.Dev)
	}
	return slices.Contains(p.scopes, scope)
}

func (p *Policy) severity(f *model.Finding) model.Severity {
	rated := *f
	rated.Exploited = f.Exploited && !p.exploitedAsRated
	if f.Severity == model.Unrated && p.unrated != "" {
		rated.Severity = p.unrated
	}
	return rated.GateSeverity()
}

// passesOnVerdict never holds for what a pull request introduces: its author also wrote what the model read.
func (p *Policy) passesOnVerdict(f *model.Finding) bool {
	return p.PassNotAffected && f.Triage.Verdict == model.NotAffected &&
		f.Kind == model.Vulnerability && !f.Exploited && (!p.PullRequest || !f.New)
}
