package cli

import (
	"crypto/sha256"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
)

// hiddenProjects finds the base's dependency files that the head still has, in a folder that is no longer read.
// Their flaws would otherwise pass as fixed.
func (c *change) hiddenProjects(head fs.FS) (problems []model.Problem) {
	read := map[string]bool{}
	for name := range c.head.inputs {
		read[path.Dir(name)] = true
	}
	for _, lockfile := range c.former.Lockfiles {
		if _, err := fs.Lstat(head, lockfile.Path); err == nil && !read[path.Dir(lockfile.Path)] {
			problems = append(problems, model.Problem{Path: lockfile.Path,
				Message: "is no longer audited: the change makes a folder above it a link, or look like an installed environment"})
		}
	}
	return problems
}

// sortGaps tells the head's problems that the base had from those that it lacked.
func (c *change) sortGaps(result *model.Result) {
	// A gap is known by its file's path or, if the file moved, by its content. Lines shift.
	type gap struct {
		path    string
		content [sha256.Size]byte
		message string
	}
	wording := func(p model.Problem) string { return strings.ReplaceAll(p.Message, path.Dir(p.Path)+"/", "") }
	had := map[gap]bool{}
	for _, p := range c.former.Problems {
		had[gap{path: p.Path, message: wording(p)}] = true
		if _, stayed := c.head.inputs[p.Path]; !stayed {
			had[gap{content: c.base.inputs[p.Path], message: wording(p)}] = true
		}
	}
	c.oldGaps, c.unread = map[model.Problem]bool{}, map[string]bool{}
	for _, p := range result.Problems {
		formerPath := c.lineage.FormerPath(p.Path)
		content, isFile := c.head.inputs[p.Path]
		if isFile && had[gap{content: content, message: wording(p)}] ||
			had[gap{path: formerPath, message: wording(p)}] && !c.widens(p.Path, formerPath, result.Lockfiles) {
			c.oldGaps[p] = true
		} else {
			c.unread[p.Path], c.unread[formerPath] = true, true
		}
	}
}

// widens reports whether the change puts something into a gap: it edits a file of which nothing
// can be read, or asks for a version that could not be resolved.
func (c *change) widens(file, formerPath string, graphs []model.Lockfile) bool {
	at := slices.IndexFunc(graphs, func(l model.Lockfile) bool { return l.Path == file })
	requests, isManifest := c.head.requests(file)
	if !isManifest {
		return at < 0 && c.head.inputs[file] != c.base.inputs[formerPath]
	}
	asked, answered := map[[2]string]bool{}, map[string]bool{}
	before, _ := c.base.requests(formerPath)
	for _, r := range before {
		asked[[2]string{r.Name, r.Range}] = true
	}
	if at >= 0 {
		for _, p := range graphs[at].Packages {
			answered[p.Name] = answered[p.Name] || p.Version != ""
		}
	}
	return slices.ContainsFunc(requests, func(r model.Request) bool {
		return r.Source == model.Registry && !asked[[2]string{r.Name, r.Range}] && !answered[r.Name]
	})
}

// requests gives what a file asks for without a lockfile.
func (s *side) requests(file string) (requests []model.Request, found bool) {
	for _, manifest := range s.Manifests {
		for _, request := range manifest.Requests {
			if manifest.Path == file || request.Manifest == file {
				requests = append(requests, request)
			}
		}
	}
	return requests, requests != nil
}

// blindSpots names the files whose findings may be new only because the base's version could not be read.
func (c *change) blindSpots(findings []model.Finding) (notes []model.Problem) {
	hasNew := map[string]bool{}
	for i := range findings {
		if f := &findings[i]; f.New {
			hasNew[c.lineage.FormerPath(f.Lockfile)] = true
		}
	}
	for gap := range c.oldGaps {
		delete(hasNew, c.lineage.FormerPath(gap.Path))
	}
	for _, gap := range c.former.Problems {
		if hasNew[gap.Path] {
			delete(hasNew, gap.Path)
			notes = append(notes, model.Problem{Path: gap.Path, Message: "its findings may be older than this change, because in the base: " + gap.Message})
		}
	}
	return notes
}

// excuseExamples is the policy's ExcuseExamples, but for edited files that only pose as examples. c may be nil.
func (c *change) excuseExamples(p *policy.Policy, result *model.Result) {
	var kept []model.Problem
	result.Problems = slices.DeleteFunc(result.Problems, func(gap model.Problem) bool {
		poses := c != nil && c.isFalseExample(gap.Path) && c.head.inputs[gap.Path] != c.base.inputs[c.lineage.FormerPath(gap.Path)]
		if poses {
			kept = append(kept, gap)
		}
		return poses
	})
	p.ExcuseExamples(result)
	result.Problems = model.SortProblems(append(result.Problems, kept...))
}

// excuseOldGaps turns the problems that the base had too into notes. c may be nil.
func (c *change) excuseOldGaps(result *model.Result) {
	if c == nil {
		return
	}
	result.Problems = slices.DeleteFunc(result.Problems, func(gap model.Problem) bool {
		if c.oldGaps[gap] {
			result.Notes = append(result.Notes, oldGap(gap))
		}
		return c.oldGaps[gap]
	})
	result.Notes = model.SortProblems(result.Notes)
}

func oldGap(gap model.Problem) model.Problem {
	gap.Message += " (as in the base)"
	return gap
}
