package cli

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/sandbox"
)

// change is a head whose dependency inputs differ from its base's.
type change struct {
	head, base side
	// former holds the base's graphs and gaps.
	former         *model.Result
	lineage        *policy.Lineage
	isFalseExample func(file string) bool
	oldGaps        map[model.Problem]bool
	// unread holds the files, by their paths in the head and the base, that have a gap which the base lacked.
	unread map[string]bool
}

// compare tells the new findings from the existing ones, and finds the fixed ones and the changed hashes.
func (a *auditRun) compare(ctx context.Context, source advisory.Source, c *change, result *model.Result) {
	matches := audit.Match(ctx, source, c.lineage.Altered(), a.withheld())
	if !slices.ContainsFunc(result.Problems, func(p model.Problem) bool { return p.Path == "" }) {
		for _, problem := range matches.Problems {
			result.Problems = append(result.Problems, model.Problem{Message: "for the base: " + problem.Message})
		}
	}
	policy.AddTampering(result, c.lineage.ChangedHashes())
	former := slices.Concat(matches.Findings, policy.Misdirected(c.former.Lockfiles), a.policy.Denied(c.former.Lockfiles))
	c.lineage.Compare(result, former, c.unread)
	result.Notes = append(result.Notes, c.blindSpots(result.Findings)...)
	a.doubtCalls(result.Findings)
}

// doubtCalls withdraws govulncheck's not-called from new findings when the change itself brings code that could
// call the flaw unseen.
func (a *auditRun) doubtCalls(findings []model.Finding) {
	excused := func(f model.Finding) bool { return f.New && f.Usage.Level == model.NotCalled }
	if !slices.ContainsFunc(findings, excused) {
		return
	}
	changed, err := a.changedFiles(func(name string) bool {
		return slices.Contains([]string{".go", ".s", ".syso"}, strings.ToLower(path.Ext(name)))
	})
	var reason string
	if err != nil {
		reason = fmt.Sprintf("the changed files cannot be listed: %v", sandbox.Cause(err))
	} else if at := slices.IndexFunc(changed, a.evadesAnalysis); at >= 0 {
		reason = fmt.Sprintf("the change edits %s, whose calls govulncheck cannot be relied on to see", changed[at])
	}
	for i := range findings {
		if reason != "" && excused(findings[i]) {
			findings[i].Usage = model.Usage{Level: model.UnknownUsage, Reason: reason}
		}
	}
}

func (a *auditRun) evadesAnalysis(name string) bool {
	text, err := sandbox.ReadText(a.head, name)
	if err != nil {
		return false // It was removed. The analysis refuses a module with a file that cannot be read.
	}
	source, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	if err != nil || path.Ext(name) != ".go" || bytes.Contains(text, []byte("//go:build ignore")) || bytes.Contains(text, []byte("+build ignore")) {
		return true
	}
	// A vendored copy may differ from the module, and `go run` takes files that "./..." passes over.
	setAside := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "vendor" || part == "testdata" || part[0] == '_' || part[0] == '.'
	})
	// Templates call methods by name, and go:linkname needs unsafe.
	return setAside || slices.ContainsFunc(source.Imports, func(spec *ast.ImportSpec) bool {
		imported, _ := strconv.Unquote(spec.Path.Value)
		return slices.Contains([]string{"unsafe", "reflect", "plugin", "C", "text/template", "html/template"}, imported)
	})
}
