package policy

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/model"
)

// deniedID is the id of a denied package's finding.
const deniedID = "DENIED-PACKAGE"

const maxDeniedPaths = 5

// Selector picks packages. An empty field picks all.
type Selector struct {
	// Package is a name in which * stands for any text.
	Package   string          `yaml:"package,omitempty"`
	Version   string          `yaml:"version,omitempty"`
	Ecosystem model.Ecosystem `yaml:"ecosystem,omitempty"`
}

func (s *Selector) picks(r model.Release) bool {
	switch {
	case s.Ecosystem != "" && s.Ecosystem != r.Ecosystem, s.Version != "" && !sameVersion(s.Version, r.Version):
		return false
	case s.Package == "":
		return true
	}
	// A slash in a name is no boundary.
	spell := func(name string) string {
		return strings.ReplaceAll(strings.ToLower(r.Ecosystem.Normalize(name)), "/", " ")
	}
	return doublestar.MatchUnvalidated(spell(s.Package), spell(r.Name))
}

// sameVersion overlooks Go's "v", which other tools leave out.
func sameVersion(a, b string) bool {
	return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v")
}

type denial struct {
	Selector
	reason string
	from   *origin
	line   int
}

// Denied gives a finding for each package that the policy denies.
func (p *Policy) Denied(lockfiles []model.Lockfile) []model.Finding {
	var findings []model.Finding
	for _, lockfile := range lockfiles {
		var tracer *model.Tracer
		for i := range lockfile.Packages {
			pkg := &lockfile.Packages[i]
			rule := p.denialOf(lockfile.Release(pkg))
			if rule == nil || pkg.Source == model.Local {
				continue
			}
			if tracer == nil {
				tracer = model.NewTracer(lockfile.Packages)
			}
			f := model.Finding{
				ID: deniedID, Kind: model.Denied, Severity: model.High, Sources: []string{"policy"}, New: true,
				Summary:   fmt.Sprintf("Denied by %s:%d: %s", rule.from.shown, rule.line, rule.reason),
				Ecosystem: lockfile.Ecosystem, Lockfile: lockfile.Path, Resolved: lockfile.Resolved, File: pkg.File, Line: pkg.Line,
				Package: pkg.Name, Version: pkg.Version, Direct: pkg.Direct, Scope: pkg.Scope, Marker: pkg.Marker,
				Usage: model.Usage{Level: model.UnknownUsage}, Triage: model.Triage{Verdict: model.Untriaged},
			}
			f.Paths, f.Workspaces = tracer.Explain(i, maxDeniedPaths)
			findings = append(findings, f)
		}
	}
	return findings
}

func (p *Policy) denialOf(release model.Release) *denial {
	for i := range p.denials {
		if p.denials[i].picks(release) {
			return &p.denials[i]
		}
	}
	return nil
}
