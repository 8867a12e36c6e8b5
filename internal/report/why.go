package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// Why is the answer to who brings a package in.
type Why struct {
	Query    string          `json:"query"`
	Packages []WhyPackage    `json:"packages"`
	Problems []model.Problem `json:"problems"`
}

// WhyPackage is one version of the package in one lockfile.
type WhyPackage struct {
	Lockfile   string      `json:"lockfile"`
	File       string      `json:"file,omitzero"`
	Line       int         `json:"line"`
	Package    string      `json:"package"`
	Version    string      `json:"version"`
	Scope      model.Scope `json:"scope"`
	Direct     bool        `json:"direct"`
	Resolved   bool        `json:"resolved,omitzero"`
	Paths      [][]string  `json:"paths"`
	MorePaths  bool        `json:"more_paths,omitzero"`
	Workspaces []string    `json:"workspaces,omitempty"`
	Usage      model.Usage `json:"usage"`
}

const maxWhyPaths = 20

// Trace explains each of a lockfile's packages that the query names.
func Trace(lockfile model.Lockfile, query string) []WhyPackage {
	var answers []WhyPackage
	var tracer *model.Tracer
	for i := range lockfile.Packages {
		p := &lockfile.Packages[i]
		if !p.Answers(lockfile.Ecosystem, query) {
			continue
		}
		if tracer == nil {
			tracer = model.NewTracer(lockfile.Packages)
		}
		answer := WhyPackage{
			Lockfile: lockfile.Path, File: p.File, Line: p.Line, Package: p.Name, Version: p.Version,
			Scope: p.Scope, Direct: p.Direct, Resolved: lockfile.Resolved,
		}
		answer.Paths, answer.Workspaces = tracer.Explain(i, maxWhyPaths+1)
		if answer.MorePaths = len(answer.Paths) > maxWhyPaths; answer.MorePaths {
			answer.Paths = slices.Clip(answer.Paths[:maxWhyPaths])
		}
		answers = append(answers, answer)
	}
	return answers
}

// Write renders the answer as "json" or as text.
func (y *Why) Write(w io.Writer, format string, opts Options) error {
	if format == "json" {
		return encode(w, y)
	}
	t := newTerminal(w, opts)
	for i := range y.Packages {
		y.Packages[i].write(&t)
	}
	if len(y.Packages) == 0 {
		t.flow(span{}, span{normal, y.Query + " is not among the dependencies that were read."})
	}
	if len(y.Problems) > 0 {
		t.gap()
		t.line(span{caution, "Not read"})
	}
	for _, problem := range y.Problems {
		t.problem(problem)
	}
	return t.out.Flush()
}

func (p *WhyPackage) write(t *terminal) {
	about := place(cmp.Or(p.File, p.Lockfile), p.Line) + " · " + string(p.Scope)
	if p.Resolved {
		about += " · " + resolvedLabel
	}
	t.gap()
	t.pair(0, span{bold, release(p.Package, p.Version)}, span{faint, about})
	for _, path := range p.Paths {
		text := strings.Join(path, " › ")
		switch {
		case len(path) == 1 && p.Direct:
			text = "direct dependency"
		case len(path) == 1:
			text = "the file does not say what needs it"
		}
		t.flow(span{faint, "  - "}, span{normal, text})
	}
	if p.MorePaths {
		t.line(span{faint, "  … and longer paths"})
	}
	if len(p.Workspaces) > 0 {
		t.flow(spaces(2), span{faint, "asked for by " + some(p.Workspaces, 10, Plain)})
	}
	p.writeUsage(t)
}

func (p *WhyPackage) writeUsage(t *terminal) {
	usage := p.Usage
	var text string
	switch usage.Level {
	case model.Imported:
		text = "imported"
	case model.Indirect:
		text = "used through " + some(usage.Through, 5, Plain) + ", imported"
	case model.NotImported:
		t.flow(spaces(2), span{faint, "no import of it, or of what brings it in, was found"})
		return
	default:
		t.flow(spaces(2), span{faint, "use unknown: " + usage.Reason})
		return
	}
	if usage.TestsOnly {
		text += " only by tests,"
	}
	t.flow(spaces(2), span{normal, text + " at"})
	for _, at := range usage.Evidence {
		t.flow(spaces(4), span{normal, place(at.Path, at.Line)})
	}
}
