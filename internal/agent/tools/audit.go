package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/model"
)

const maxPaths = 10

type graphInput struct {
	Package string `json:"package,omitzero" jsonschema_description:"NAME or NAME@VERSION"`
}

type advisoryInput struct {
	ID string `json:"id"`
}

type nativeInput struct {
	Package string `json:"package" jsonschema_description:"NAME or NAME@VERSION"`
}

func (b *Box) auditTools() []agent.Tool {
	return []agent.Tool{
		agent.NewTool("dependency_graph", "Show what brings a package in and what it needs; with no package, the direct dependencies.", b.graph),
		agent.NewTool("advisory", "Give the full text of an advisory of this audit.", b.advisory),
		agent.NewTool("native_results", "Show which audit tools report a package's findings, and what is known of calls to it.", b.native),
	}
}

func (b *Box) graph(_ context.Context, in graphInput) (agent.Output, error) {
	var p page
	if in.Package == "" {
		for _, lockfile := range b.Result.Lockfiles {
			p.add("%s", oneLine(lockfile.Path))
			for i := range lockfile.Packages {
				if pkg := &lockfile.Packages[i]; pkg.Direct {
					p.add(" %s %s", pkg.Label(), pkg.Scope)
				}
			}
		}
	}
	for _, m := range b.members(in.Package) {
		packages, tracer := m.lockfile.Packages, model.NewTracer(m.lockfile.Packages)
		p.add("%s in %s: scope %s, direct %t", m.pkg().Label(), oneLine(m.lockfile.Path), m.pkg().Scope, m.pkg().Direct)
		paths, _ := tracer.Explain(m.index, maxPaths)
		for _, path := range paths {
			if len(path) > 1 {
				p.add(" path: %s", strings.Join(path, " > "))
			}
		}
		var dependents, needs []string
		for _, dependent := range tracer.Dependents(m.index) {
			dependents = append(dependents, packages[dependent].Label())
		}
		for _, edge := range m.pkg().Dependencies {
			needs = append(needs, packages[edge.To].Label())
		}
		p.add(" needed by: %s", cmp.Or(strings.Join(dependents, " "), "none recorded"))
		p.add(" needs: %s", cmp.Or(strings.Join(needs, " "), "none recorded"))
	}
	return p.output("Not in the audited graph.", "ask for one package and version."), nil
}

func (b *Box) advisory(_ context.Context, in advisoryInput) (agent.Output, error) {
	var p page
	id := ""
	for i := range b.Result.Findings {
		f := &b.Result.Findings[i]
		if !slices.ContainsFunc(f.IDs(), func(known string) bool { return strings.EqualFold(known, in.ID) }) {
			continue
		}
		if id == "" {
			id = f.ID
			p.add("%s (%s): %s", strings.Join(f.IDs(), " "), f.Severity, f.Summary)
		}
		p.add("affects %s@%s in %s, fixed in %s", f.Package, f.Version, oneLine(f.Lockfile), cmp.Or(f.Fixed, "no version"))
		for _, symbols := range f.Symbols {
			p.add(" symbols of %s: %s", symbols.Import, strings.Join(symbols.Names, " "))
		}
	}
	if id == "" {
		return agent.Output{}, errors.New("no finding of this audit has that id")
	}
	for _, advisory := range b.Result.Advisories {
		if advisory.ID == id {
			p.add("%s", strings.TrimSpace(advisory.CVSS+" "+strings.Join(advisory.CWEs, " ")+"\n"+guard.Clip(advisory.Details, maxPageSize*3/4)))
		}
	}
	return p.output("", "the advisory is long."), nil
}

func (b *Box) native(_ context.Context, in nativeInput) (agent.Output, error) {
	var p page
	for i := range b.Result.Findings {
		f := &b.Result.Findings[i]
		if pkg := (model.Package{Name: f.Package, Version: f.Version}); !pkg.Answers(f.Ecosystem, in.Package) {
			continue
		}
		p.add("%s in %s@%s (%s): reported by %s; usage %s", f.ID, f.Package, f.Version, oneLine(f.Lockfile),
			strings.Join(f.Sources, ", "), strings.TrimSpace(string(f.Usage.Level)+" "+f.Usage.Reason))
		// Quotes are left to read_file, since they have not passed the guard.
		for _, evidence := range f.Usage.Evidence {
			p.add(" %s:%d", oneLine(evidence.Path), evidence.Line)
		}
	}
	return p.output("The package has no finding.", "name a version."), nil
}
