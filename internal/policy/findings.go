package policy

import (
	"github.com/org/agent-audit/internal/model"
)

const maxPaths = 5

// rule is a kind of finding that no advisory describes.
type rule struct {
	id     string
	kind   model.Kind
	source string
}

// find gives a finding for each package of which accuse has something to say.
func (r rule) find(lockfiles []model.Lockfile, accuse func(*model.Lockfile, *model.Package) string) (findings []model.Finding) {
	for i := range lockfiles {
		l := &lockfiles[i]
		var tracer *model.Tracer
		for j := range l.Packages {
			summary := accuse(l, &l.Packages[j])
			if summary == "" {
				continue
			}
			if tracer == nil {
				tracer = model.NewTracer(l.Packages)
			}
			f := l.FindingIn(&l.Packages[j])
			f.ID, f.Kind, f.Summary, f.Severity, f.Sources = r.id, r.kind, summary, model.High, []string{r.source}
			f.Paths, f.Workspaces = tracer.Explain(j, maxPaths)
			findings = append(findings, f)
		}
	}
	return findings
}
