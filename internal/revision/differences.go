package revision

import "slices"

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
