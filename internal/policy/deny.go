package policy

import (
	"fmt"

	"github.com/org/agent-audit/internal/model"
)

type denial struct {
	Selector
	reason string
	from   *origin
	line   int
}

// Denied gives a finding for each package that the policy denies.
func (p *Policy) Denied(lockfiles []model.Lockfile) []model.Finding {
	return rule{"DENIED-PACKAGE", model.Denied, "policy"}.find(lockfiles, func(l *model.Lockfile, pkg *model.Package) string {
		d := p.denialOf(l.Release(pkg))
		if d == nil || pkg.Source == model.Local {
			return ""
		}
		return fmt.Sprintf("Denied by %s:%d: %s", d.from.shown, d.line, d.reason)
	})
}

func (p *Policy) denialOf(release model.Release) *denial {
	for i := range p.denials {
		if p.denials[i].picks(release) {
			return &p.denials[i]
		}
	}
	return nil
}
