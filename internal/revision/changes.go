package revision

import (
	"io/fs"
	"slices"

	"github.com/org/agent-audit/internal/sandbox"
)

// Differences lists, sorted, the files and the submodules that two commits do not have alike, in whatever folder.
func (t *Tree) Differences(other *Tree) (files, submodules []string) {
	for _, pair := range [][2]*Tree{{t, other}, {other, t}} {
		for name, n := range pair[0].nodes {
			switch twin := pair[1].nodes[name]; {
			case n.hash == "", twin != nil && twin.hash == n.hash && twin.mode == n.mode:
			case n.submodule:
				submodules = append(submodules, name)
			case !n.mode.IsDir():
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	slices.Sort(submodules)
	return slices.Compact(files), slices.Compact(submodules)
}

// Changed lists, sorted, the files that a folder on disk adds, edits or removes, of those that wanted picks. It asks
// the store for nothing. It enters no submodule and no new installed folder, such as node_modules: only
// Differences can tell what was committed there.
func (t *Tree) Changed(disk fs.FS, wanted func(name string) bool) ([]string, error) {
	var changed []string
	for name, n := range t.nodes {
		if !n.mode.IsDir() && wanted(name) {
			if _, same := n.sameIn(disk); !same {
				changed = append(changed, name)
			}
		}
	}
	err := fs.WalkDir(disk, ".", func(name string, entry fs.DirEntry, err error) error {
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
