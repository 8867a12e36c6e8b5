package policy

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// lineage says which of the base's lockfiles each of the head's carries on.
type lineage struct {
	base, head []model.Lockfile
	isExample  func(file string) bool
	// origins holds, by the path of a head's lockfile, the base's files of the same project.
	origins map[string][]*model.Lockfile
	// heirs is the reverse.
	heirs map[string][]*model.Lockfile
	// formerPath holds the path that a head's lockfile had in the base, if it was there.
	formerPath map[string]string
}

// project is a folder's files of one ecosystem, whichever package manager wrote them.
type project struct {
	dir       string
	ecosystem model.Ecosystem
}

func projectOf(l *model.Lockfile) project { return project{path.Dir(l.Path), l.Ecosystem} }

// trace relates two sets of lockfiles. A project is the same if it has stayed in its folder or has moved.
func (p *Policy) trace(base, head []model.Lockfile) *lineage {
	l := &lineage{
		base: base, head: head, isExample: p.isExample,
		origins: map[string][]*model.Lockfile{}, heirs: map[string][]*model.Lockfile{}, formerPath: map[string]string{},
	}
	projects, paths := map[project][]*model.Lockfile{}, map[string]bool{}
	for i := range head {
		projects[projectOf(&head[i])], paths[head[i].Path] = append(projects[projectOf(&head[i])], &head[i]), true
	}
	var gone []*model.Lockfile
	for i := range base {
		old := &base[i]
		for _, heir := range projects[projectOf(old)] {
			l.link(old, heir)
		}
		if paths[old.Path] {
			l.formerPath[old.Path] = old.Path
		} else {
			gone = append(gone, old)
		}
	}
	l.followMoves(gone)
	return l
}

func (l *lineage) link(old, heir *model.Lockfile) {
	if !slices.Contains(l.heirs[old.Path], heir) {
		l.origins[heir.Path], l.heirs[old.Path] = append(l.origins[heir.Path], old), append(l.heirs[old.Path], heir)
	}
}

// followMoves gives each file that is gone one heir, so that a second copy of it is a new project.
func (l *lineage) followMoves(gone []*model.Lockfile) {
	if len(gone) == 0 {
		return
	}
	holders := map[model.Release][]int{}
	for i := range l.head {
		for _, key := range traits(&l.head[i]) {
			holders[key] = append(holders[key], i)
		}
	}
	for _, old := range gone {
		own, shared := traits(old), make([]int, len(l.head))
		for _, key := range own {
			for _, i := range holders[key] {
				shared[i]++
			}
		}
		var best *model.Lockfile
		bestScore := 0
		for i := range l.head {
			// Sharing every name and no version gives half of the traits.
			if heir := &l.head[i]; shared[i]*2 >= len(own) && shared[i] > 0 && l.mayInherit(old, heir) {
				if score := 4*shared[i] + l.likeness(old, heir); score > bestScore {
					best, bestScore = heir, score
				}
			}
		}
		if best != nil {
			if l.link(old, best); l.formerPath[best.Path] == "" {
				l.formerPath[best.Path] = old.Path
			}
		}
	}
}

// mayInherit holds for a new file, and for one that may have taken a project below it into its workspace.
func (l *lineage) mayInherit(old, heir *model.Lockfile) bool {
	dir := path.Dir(heir.Path)
	return l.formerPath[heir.Path] != heir.Path || isWithin(dir, old.Path) && !l.isExample(old.Path)
}

// likeness breaks ties between heirs.
func (l *lineage) likeness(old, heir *model.Lockfile) (points int) {
	if l.formerPath[heir.Path] == "" {
		points += 2
	}
	if path.Base(path.Dir(old.Path)) == path.Base(path.Dir(heir.Path)) {
		points++
	}
	return points
}

func isWithin(dir, file string) bool {
	return dir == "." || strings.HasPrefix(file, dir+"/")
}

// traits are a lockfile's names and its releases.
func traits(l *model.Lockfile) []model.Release {
	var keys []model.Release
	for i := range l.Packages {
		p := &l.Packages[i]
		if i == 0 || l.Packages[i-1].Name != p.Name {
			keys = append(keys, model.Release{Ecosystem: l.Ecosystem, Name: p.Name})
		}
		if p.Version != "" {
			keys = append(keys, l.Release(p))
		}
	}
	return keys
}

// falseExamples tells the head's files that count as the project's own even in an example folder:
// those that the change has just moved there, and those that a real project installs by path.
func (l *lineage) falseExamples() func(file string) bool {
	installed := map[string]bool{}
	for i := range l.head {
		lockfile := &l.head[i]
		for j := range lockfile.Packages {
			if p := &lockfile.Packages[j]; p.Source == model.Local && p.URL != "" && !l.isExample(lockfile.Path) {
				installed[path.Join(path.Dir(lockfile.Path), localPath(p.URL))] = true
			}
		}
	}
	return func(file string) bool {
		return l.isExample(file) && (installed[path.Dir(file)] ||
			slices.ContainsFunc(l.origins[file], func(old *model.Lockfile) bool { return !l.isExample(old.Path) }))
	}
}

// formerPathOf gives the path that a file of the head had in the base.
func (l *lineage) formerPathOf(file string) string {
	return cmp.Or(l.formerPath[file], file)
}

func (l *lineage) isUnaltered(old model.Lockfile) bool {
	return slices.ContainsFunc(l.heirs[old.Path], func(heir *model.Lockfile) bool {
		return heir.Path == old.Path && slices.EqualFunc(old.Packages, heir.Packages, func(a, b model.Package) bool {
			return a.Name == b.Name && a.Version == b.Version && a.Source == b.Source
		})
	})
}

// named gives a lockfile's packages of one name, which lie together in its sorted list.
func named(l *model.Lockfile, name string) []model.Package {
	from, _ := slices.BinarySearchFunc(l.Packages, name, func(p model.Package, name string) int { return strings.Compare(p.Name, name) })
	to := from
	for to < len(l.Packages) && l.Packages[to].Name == name {
		to++
	}
	return l.Packages[from:to]
}

// before yields the packages of a name in the base's files that a head's lockfile carries on.
func (l *lineage) before(lockfile, name string) iter.Seq[*model.Package] {
	return func(yield func(*model.Package) bool) {
		for _, old := range l.origins[lockfile] {
			packages := named(old, name)
			for i := range packages {
				if !yield(&packages[i]) {
					return
				}
			}
		}
	}
}

func localPath(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "file:"), "link:")
}
