package policy

import (
	"io/fs"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/revision"
)

// Side is the head or the base of a change.
type Side struct {
	// Inputs are the files that were read, and Manifests those of them that have no lockfile.
	Inputs    revision.Inputs
	Manifests []model.Manifest
	// Result holds the graphs and the problems.
	Result *model.Result
}

// Change is a head whose dependency inputs differ from its base's.
type Change struct {
	policy         *Policy
	head, base     Side
	lineage        *lineage
	isFalseExample func(file string) bool
	oldGaps        map[model.Problem]bool
	// unread holds the files, by their paths in the head and the base, that have a gap which the base lacked.
	unread map[string]bool
}

// Relate ties the head's projects to the base's. It marks the examples of both, and adds a problem to the
// head's result for each project that its tree hides.
func (p *Policy) Relate(head, base Side, headTree fs.FS) *Change {
	c := &Change{policy: p, head: head, base: base, lineage: p.trace(base.Result.Lockfiles, head.Result.Lockfiles)}
	c.isFalseExample = c.lineage.falseExamples()
	p.markExamplesBut(head.Result.Lockfiles, c.isFalseExample)
	p.markExamplesBut(base.Result.Lockfiles, p.trace(nil, base.Result.Lockfiles).falseExamples())
	head.Result.Problems = append(head.Result.Problems, c.hiddenProjects(headTree)...)
	c.sortGaps(head.Result)
	return c
}

func (p *Policy) markExamplesBut(lockfiles []model.Lockfile, spared func(file string) bool) {
	p.MarkExamples(slices.DeleteFunc(slices.Clone(lockfiles), func(l model.Lockfile) bool { return spared(l.Path) }))
}

// Altered gives the base's lockfiles that the head does not have as they were. Only they can hold a fixed flaw.
func (c *Change) Altered() []model.Lockfile {
	return slices.DeleteFunc(slices.Clone(c.lineage.base), c.lineage.isUnaltered)
}

// Compare tells the result's new findings from the existing ones, and finds the fixed ones and the changed hashes.
// matched are the findings of the Altered lockfiles.
func (c *Change) Compare(result *model.Result, matched []model.Finding) {
	AddTampering(result, c.lineage.changedHashes())
	former := slices.Concat(matched, Misdirected(c.lineage.base), c.policy.Denied(c.lineage.base))
	c.lineage.compare(result, former, c.unread)
	result.Notes = append(result.Notes, c.blindSpots(result.Findings)...)
}
