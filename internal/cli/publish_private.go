package cli

import (
	"slices"

	"github.com/org/agent-audit/internal/model"
)

const withheldReach = "The grounds go only to code scanning, as this repository may be public."

func (p *publisher) showsReach() bool {
	return p.event.Private || p.cfg.publishReach
}

// forEveryone gives the result for all but code scanning. Where anyone can read it, a model's account
// of how a flaw can be reached would be a guide to an attack.
func (p *publisher) forEveryone(result *model.Result) *model.Result {
	if p.showsReach() {
		return result
	}
	shown := *result
	shown.Findings = slices.Clone(result.Findings)
	for i := range shown.Findings {
		if t := &shown.Findings[i].Triage; t.Verdict == model.Affected || t.Verdict == model.Uncertain {
			t.Reason, t.Evidence = withheldReach, nil
		}
	}
	return &shown
}
