package revision

import (
	"io/fs"
	"slices"

	"github.com/org/agent-audit/internal/sandbox"
)

// Changed lists, sorted, the files that head adds, edits or removes, of those that wanted picks. It asks the store
// for nothing. On disk, untracked files count as added, apart from those in installed folders such as node_modules.
func (t *Tree) Changed(head fs.FS, wanted func(name string) bool) ([]string, error) {
	var changed []string
	for name, n := range t.nodes {
		if !n.mode.IsDir() && wanted(name) && !t.keptIn(head, n) {
			changed = append(changed, name)
		}
	}
	err := fs.WalkDir(head, ".", func(name string, entry fs.DirEntry, err error) error {
		old := t.nodes[name]
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (old == nil && sandbox.IsInstalled(entry.Name()) || old != nil && old.submodule):
			return fs.SkipDir
		case !entry.IsDir() && (old == nil || old.mode.IsDir()) && entry.Name() != ".git" && wanted(name):
			changed = append(changed, name)
		}
		return nil
	})
	slices.Sort(changed)
	return changed, err
}

func (t *Tree) keptIn(head fs.FS, n *node) bool {
	if commit, ok := head.(*Tree); ok {
		other := commit.nodes[n.path]
		return other != nil && other.hash == n.hash && other.mode == n.mode
	}
	_, same := t.sameIn(head, n)
	return same
}
