package upgrade

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// unplanned says why findings that have a fix get no step, in one note for each lockfile and reason.
func unplanned(projects []*project, steps []step) []model.Problem {
	cleared := map[*model.Finding]bool{}
	for _, s := range steps {
		for _, finding := range s.clears {
			cleared[finding] = true
		}
	}
	var notes []model.Problem
	for _, p := range projects {
		labels := map[string][]string{}
		for _, f := range p.flawed {
			left := slices.DeleteFunc(slices.Clone(f.findings), func(finding *model.Finding) bool { return cleared[finding] })
			if len(left) == 0 {
				continue
			}
			label := f.Name + " " + f.Version
			if len(left) < len(f.findings) {
				label = "some findings of " + label
			}
			reason := p.obstacle(f, left)
			labels[reason] = append(labels[reason], label)
		}
		for reason, list := range labels {
			slices.Sort(list)
			notes = append(notes, model.Problem{Path: p.lockfile.Path, Message: "the plan has no step for " + strings.Join(slices.Compact(list), ", ") + ": " + reason})
		}
	}
	return model.SortProblems(notes)
}

func (p *project) obstacle(f *flawed, left []*model.Finding) string {
	if reason := p.obstacles[f]; reason != "" {
		return reason
	}
	_, fixable := p.smallest(&flawed{Package: f.Package, node: f.node, findings: left}, anyVersion)
	switch listed := p.published(f.Name) != nil; {
	case !fixable && listed:
		return "the registry has no stable release with the fix"
	case !fixable:
		return "the advisories name no stable release with the fix"
	case p.lockfile.Ecosystem == model.PyPI:
		return "no fixed version was found that suits the project's Python versions and its other packages"
	}
	return "no change was found that moves it to a fixed version"
}

// held says what keeps a flawed version that can be neither bumped away nor overridden.
func (w *walk) held() string {
	var names []string
	for _, h := range w.holders(w.f.node) {
		if !w.edge(w.f.node, h.Requirement).open {
			names = union(names, []string{w.packages[h.node].Name})
		}
	}
	if len(names) == 0 {
		return "the range that holds it could not be edited"
	}
	reason := "the fix, " + w.goal.version + ", is outside what is asked for by " + model.Enumerate(names)
	if w.registry == nil {
		return reason + "; only a scan with the registry can tell whether newer dependents take it"
	}
	return reason + ", and no upgrade of the direct dependencies changes that"
}
