package lockfiles

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

// members finds the manifests of a workspace rooted at dir. A pattern names folders; one that starts
// with "!" takes folders away again.
func (s *scan) members(dir, manifest string, patterns []string) []string {
	var found []string
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if tooComplex(pattern) {
			s.problem(path.Join(dir, manifest), 0, "the workspace pattern %.60q is too complex", pattern)
			continue
		}
		pattern = path.Join(globQuoter().Replace(dir), pattern, manifest)
		if negated {
			found = slices.DeleteFunc(found, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
		} else if sandbox.IsInside(pattern) {
			// A malformed pattern matches nothing, and what it meant is then reported as uncovered.
			matches, _ := doublestar.Glob(withoutInstalled{s.fsys}, pattern, doublestar.WithNoFollow())
			found = append(found, matches...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(name string) bool { return name == path.Join(dir, manifest) })
}

func globQuoter() *strings.Replacer {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
}

// withoutInstalled keeps wildcards out of node_modules and its like.
type withoutInstalled struct{ fs.FS }

// Stat spares a glob the opening of each file.
func (w withoutInstalled) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }

func (w withoutInstalled) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return sandbox.IsInstalled(entry.Name()) }), err
}

// matchesMember reports whether a workspace pattern names a folder that need not be on disk.
func matchesMember(patterns []string, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return !tooComplex(pattern) && doublestar.MatchUnvalidated(path.Clean(pattern), dir)
	})
}

// tooComplex guards matching, whose work multiplies with each set of alternatives and each "**".
func tooComplex(pattern string) bool {
	return strings.Count(pattern, "{")+strings.Count(pattern, "**") > 4 || strings.Count(pattern, ",") > 64
}

// readEach reads the members of a workspace on all cores, and keeps their order.
func readEach[T any](names []string, read func(name string) T) []T {
	results := make([]T, len(names))
	parallel.Each(len(names), func(i int) { results[i] = read(names[i]) })
	return results
}
