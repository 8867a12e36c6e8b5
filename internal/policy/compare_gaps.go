package policy

import (
	"crypto/sha256"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// hiddenProjects finds the base's dependency files that the head still has, in a folder that is no longer read.
// Their flaws would otherwise pass as fixed.
func (c *Change) hiddenProjects(head fs.FS) (problems []model.Problem) {
	read := map[string]bool{}
	for name := range c.head.Inputs {
		read[path.Dir(name)] = true
	}
	for _, lockfile := range c.base.Result.Lockfiles {
		if _, err := fs.Lstat(head, lockfile.Path); err == nil && !read[path.Dir(lockfile.Path)] {
			problems = append(problems, model.Problem{Path: lockfile.Path,
				Message: "is no longer audited: the change makes a folder above it a link, or look like an installed environment"})
		}
	}
	return problems
}

// sortGaps tells the head's problems that the base had from those that it lacked.
func (c *Change) sortGaps(result *model.Result) {
	// A gap is known by its file's path or, if the file moved, by its content. Lines shift.
	type gap struct {
		path    string
		content [sha256.Size]byte
		message string
	}
	wording := func(p model.Problem) string { return strings.ReplaceAll(p.Message, path.Dir(p.Path)+"/", "") }
	had := map[gap]bool{}
	for _, p := range c.base.Result.Problems {
		had[gap{path: p.Path, message: wording(p)}] = true
		if _, stayed := c.head.Inputs[p.Path]; !stayed {
			had[gap{content: c.base.Inputs[p.Path], message: wording(p)}] = true
		}
	}
	c.oldGaps, c.unread = map[model.Problem]bool{}, map[string]bool{}
	for _, p := range result.Problems {
		formerPath := c.lineage.formerPathOf(p.Path)
		content, isFile := c.head.Inputs[p.Path]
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
func (c *Change) widens(file, formerPath string, graphs []model.Lockfile) bool {
	at := slices.IndexFunc(graphs, func(l model.Lockfile) bool { return l.Path == file })
	requests, isManifest := c.head.requests(file)
	if !isManifest {
		return at < 0 && c.head.Inputs[file] != c.base.Inputs[formerPath]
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
func (s *Side) requests(file string) (requests []model.Request, found bool) {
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
func (c *Change) blindSpots(findings []model.Finding) (notes []model.Problem) {
	hasNew := map[string]bool{}
	for i := range findings {
		if f := &findings[i]; f.New {
			hasNew[c.lineage.formerPathOf(f.Lockfile)] = true
		}
	}
	for gap := range c.oldGaps {
		delete(hasNew, c.lineage.formerPathOf(gap.Path))
	}
	for _, gap := range c.base.Result.Problems {
		if hasNew[gap.Path] {
			delete(hasNew, gap.Path)
			notes = append(notes, model.Problem{Path: gap.Path, Message: "its findings may be older than this change, because in the base: " + gap.Message})
		}
	}
	return notes
}

// ExcuseExamples is the policy's, but for edited files that only pose as examples.
func (c *Change) ExcuseExamples(result *model.Result) {
	excuse(result, func(file string) bool {
		poses := c.isFalseExample(file) && c.head.Inputs[file] != c.base.Inputs[c.lineage.formerPathOf(file)]
		return c.policy.Excuses(file) && !poses
	})
}

// ExcuseOldGaps turns the problems that the base had too into notes.
func (c *Change) ExcuseOldGaps(result *model.Result) {
	result.Problems = slices.DeleteFunc(result.Problems, func(gap model.Problem) bool {
		if c.oldGaps[gap] {
			result.Notes = append(result.Notes, OldGap(gap))
		}
		return c.oldGaps[gap]
	})
	result.Notes = model.SortProblems(result.Notes)
}

// OldGap words a problem that the base has too.
func OldGap(gap model.Problem) model.Problem {
	gap.Message += " (as in the base)"
	return gap
}
