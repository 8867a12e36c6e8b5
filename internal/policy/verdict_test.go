package policy

import (
	"testing"

	"github.com/org/agent-audit/internal/model"
)

func TestWhenAVerdictPassesTheGate(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Policy, *model.Finding)
		blocks bool
	}{
		"opted in":        {func(*Policy, *model.Finding) {}, false},
		"by default":      {func(p *Policy, _ *model.Finding) { p.PassNotAffected = false }, true},
		"introduced":      {func(p *Policy, _ *model.Finding) { p.PullRequest = true }, true},
		"uncertain":       {func(_ *Policy, f *model.Finding) { f.Triage.Verdict = model.Uncertain }, true},
		"malware":         {func(_ *Policy, f *model.Finding) { f.Kind = model.Malware }, true},
		"tampering":       {func(_ *Policy, f *model.Finding) { f.Kind = model.Tampering }, true},
		"known exploited": {func(_ *Policy, f *model.Finding) { f.Exploited = true }, true},
	} {
		p := Policy{FailOn: "high", PassNotAffected: true}
		findings := []model.Finding{{Kind: model.Vulnerability, Severity: model.High, New: true, Triage: model.Triage{Verdict: model.NotAffected}}}
		c.change(&p, &findings[0])
		if p.Gate(findings); findings[0].Blocking != c.blocks {
			t.Errorf("%s: blocking is %v", name, findings[0].Blocking)
		}
	}
}
