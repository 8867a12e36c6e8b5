// Package usage finds where a project's own source imports its dependencies. It reads, and never runs, that source.
package usage

import (
	"context"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const maxEvidence = 5

// Source is the tree whose code is searched.
type Source struct {
	Tree *sandbox.Tree
	// Excluded tells the files and folders to leave out. It may be nil.
	Excluded func(path string) bool
	// ListFiles asks for each usage's Files, which can be as long as the source for every finding.
	ListFiles bool
}

// Annotate gives each finding its usage. Lockfiles are all that the tree has, own packages included.
// A finding that govulncheck has settled keeps its level and evidence.
func (s Source) Annotate(ctx context.Context, lockfiles []model.Lockfile, findings []model.Finding) {
	if len(findings) == 0 {
		return
	}
	survey := newSurvey(s, lockfiles, findings)
	survey.walk(ctx)
	survey.read(ctx)
	if ctx.Err() != nil {
		return
	}
	symbols := symbolSearch{survey: survey}
	for i := range findings {
		f := &findings[i]
		g := survey.graphs[f.Lockfile]
		if g == nil {
			continue
		}
		f.Usage = merge(f.Usage, g.usage(f))
		symbols.add(g, f)
	}
	symbols.run(ctx)
}

// merge joins what govulncheck said with what the source shows.
func merge(analysed, found model.Usage) model.Usage {
	if analysed.Level == model.Called || analysed.Level == model.NotCalled {
		analysed.Files = found.Files
		return analysed
	}
	if analysed.Reason != "" && !strings.HasPrefix(found.Reason, analysed.Reason) {
		found.Reason = strings.TrimSuffix(analysed.Reason+"; "+found.Reason, "; ")
	}
	return found
}
