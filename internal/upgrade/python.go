package upgrade

import (
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/version"
)

// maxPyMoves bounds the search, in which one move can force another.
const maxPyMoves = 2000

// pySearch looks for versions that clear the findings and accept each other, since Python installs
// one version of each package. Versions only ever rise.
type pySearch struct {
	*project
	*pyFiles
	// locked holds each package's node: the highest, where the lockfile forks by Python version.
	locked  map[string]int
	forked  map[string]bool
	parents map[string][]string
	moved   map[string]string
	// trail holds what each move has changed, so that it can be taken back.
	trail []pyMove
	moves int
	asks  map[[2]string]map[string]string
}

type pyMove struct{ name, from string }

func planPython(p *project) []step {
	defer func(own *model.Lockfile) { p.lockfile = own }(p.lockfile) // addLayerPins widens it for this round.
	if p.pythonFiles == nil {
		p.pythonFiles = p.readPyFiles()
	}
	s := &pySearch{
		project: p, pyFiles: p.pythonFiles, locked: map[string]int{}, forked: map[string]bool{},
		parents: map[string][]string{}, moved: map[string]string{}, asks: map[[2]string]map[string]string{},
	}
	s.index(s.addLayerPins())
	// A lower copy is there for a Python that the higher one has left behind.
	flaws := slices.DeleteFunc(slices.Clone(p.flawed), func(f *flawed) bool { return s.locked[f.Name] != f.node })
	// The second pass is for what the first has pushed onto a version with advisories.
	for range 2 {
		for _, f := range flaws {
			s.fix(f)
		}
	}
	byName := map[string]*flawed{}
	for _, f := range flaws {
		byName[f.Name] = f
	}
	var steps []step
	for _, names := range s.groups() {
		if made, ok := s.stepFor(names, byName); ok {
			if len(s.unbuilt) > 0 {
				made.warn("Not checked against " + model.Enumerate(s.unbuilt) + ", whose requirements only a build would tell.")
			}
			steps = append(steps, made)
		}
	}
	return steps
}

// index finds who may need whom: from the lockfile's edges or, where it has none, from the registry.
func (s *pySearch) index(unlinked []string) {
	packages := s.lockfile.Packages
	for node := range packages {
		pkg := &packages[node]
		held, seen := s.locked[pkg.Name]
		if s.forked[pkg.Name] = seen; pkg.Source == model.Registry && (!seen || version.Compare(model.PyPI, pkg.Version, packages[held].Version) > 0) {
			s.locked[pkg.Name] = node
		}
		for _, edge := range pkg.Dependencies {
			if child := packages[edge.To].Name; pkg.Source == model.Registry {
				s.parents[child] = append(s.parents[child], pkg.Name)
			}
		}
	}
	if s.registry == nil {
		return
	}
	if len(s.parents) == 0 {
		unlinked = slices.Sorted(maps.Keys(s.locked))
	}
	names := slices.Clone(unlinked)
	for _, f := range s.flawed {
		names = append(names, s.parents[f.Name]...)
	}
	s.prefetch(names)
	names = slices.DeleteFunc(names, func(name string) bool { return s.published(name) == nil })
	parallel.Limit(maxRequests, len(names), func(i int) {
		// The client remembers each answer, and asked reports the failures.
		_, _ = s.registry.Requirements(s.ctx, s.release(names[i], s.old(names[i])))
	})
	for _, name := range unlinked {
		for child := range s.asked(name, s.old(name)) {
			s.parents[child] = append(s.parents[child], name)
		}
	}
}

func (s *pySearch) old(name string) string { return s.lockfile.Packages[s.locked[name]].Version }

func (s *pySearch) now(name string) string {
	if to, moved := s.moved[name]; moved {
		return to
	}
	return s.old(name)
}

// asked gives the ranges that a version sets on the other locked packages.
func (s *pySearch) asked(name, v string) map[string]string {
	key := [2]string{name, v}
	if ranges, known := s.asks[key]; known {
		return ranges
	}
	ranges := map[string]string{}
	s.asks[key] = ranges
	requirements, ok := s.requirements(name, v)
	refuted := s.refutedMarkers(name)
	for _, r := range requirements {
		child := model.PyPI.Normalize(r.Name)
		_, locked := s.locked[child]
		unused := strings.Contains(r.Marker, "extra") && !slices.Contains(s.parents[child], name)
		if locked && child != name && !unused && s.markerHolds(r.Marker) && !refuted[r.Marker] {
			ranges[child] = strings.Trim(ranges[child]+","+r.Range, ",")
		}
	}
	if !ok && v == s.old(name) {
		for _, edge := range s.lockfile.Packages[s.locked[name]].Dependencies {
			if child := &s.lockfile.Packages[edge.To]; child.Source == model.Registry {
				ranges[child.Name] = edge.Range
			}
		}
	}
	return ranges
}

// refutedMarkers gives the markers of a package that cannot hold, since the lockfile breaks a range that
// they set. So an extra that pins the oldest supported versions is known to be off.
func (s *pySearch) refutedMarkers(name string) map[string]bool {
	refuted := map[string]bool{}
	requirements, _ := s.requirements(name, s.old(name))
	for _, r := range requirements {
		child := model.PyPI.Normalize(r.Name)
		if _, locked := s.locked[child]; locked && r.Marker != "" && !pyAllows(r.Range, s.old(child)) {
			refuted[r.Marker] = true
		}
	}
	return refuted
}

// pyAllows takes a range that it cannot read for no limit.
func pyAllows(text, v string) bool {
	allowed, err := version.ParseRange(model.PyPI, text)
	return text == "" || err != nil || allowed.Allows(v)
}

func (s *pySearch) accepts(parent, child, v string) bool {
	return pyAllows(s.asked(parent, s.now(parent))[child], v)
}

// installable gives the versions from the present one up that run on the project's Python.
func (s *pySearch) installable(name string) []string {
	listing := s.published(name)
	return slices.DeleteFunc(s.candidates(name, s.old(name)), func(v string) bool {
		return version.Compare(model.PyPI, v, s.now(name)) < 0 || !isPlainCoordinate(v) ||
			listing != nil && s.python != "" && !s.forked[name] && !pyAllows(listing.Find(v).Runtime, s.python)
	})
}

// fix takes a package to its best version or, if what needs it cannot follow, to the best that this accepts.
func (s *pySearch) fix(f *flawed) {
	versions := s.installable(f.Name)
	for _, within := range []bool{false, true} {
		t, ok := s.smallest(f, func(v string) bool {
			return slices.Contains(versions, v) &&
				(!within || !slices.ContainsFunc(s.parents[f.Name], func(parent string) bool { return !s.accepts(parent, f.Name, v) }))
		})
		s.trail = s.trail[:0]
		if !ok || t.version == s.now(f.Name) || s.move(f.Name, t.version) {
			return
		}
		for _, undone := range slices.Backward(s.trail) {
			if s.moved[undone.name] = undone.from; undone.from == "" {
				delete(s.moved, undone.name)
			}
		}
	}
}

// move raises a package, and whatever must rise with it.
func (s *pySearch) move(name, to string) bool {
	if s.moves++; s.moves > maxPyMoves || !isPlainCoordinate(name) || strings.HasPrefix(name, "-") {
		return false
	}
	s.trail = append(s.trail, pyMove{name, s.moved[name]})
	s.moved[name] = to
	for _, parent := range s.parents[name] {
		if s.accepts(parent, name, s.now(name)) {
			continue
		}
		// Caps rise with the parent's version, so the first that lifts this one can be found by halving.
		versions, wanted := s.installable(parent), s.installable(name)
		first := sort.Search(len(versions), func(i int) bool {
			return slices.ContainsFunc(wanted, func(v string) bool { return pyAllows(s.asked(parent, versions[i])[name], v) })
		})
		if !s.moveToFirst(parent, versions[first:]) {
			return false
		}
	}
	ranges := s.asked(name, to)
	for _, child := range slices.Sorted(maps.Keys(ranges)) {
		if !slices.Contains(s.parents[child], name) {
			s.parents[child] = append(s.parents[child], name)
		}
		if s.now(name) == to && !pyAllows(ranges[child], s.now(child)) &&
			!s.moveToFirst(child, slices.DeleteFunc(s.installable(child), func(v string) bool { return !pyAllows(ranges[child], v) })) {
			return false
		}
	}
	return true
}

// moveToFirst prefers a version without advisories.
func (s *pySearch) moveToFirst(name string, versions []string) bool {
	if len(versions) == 0 {
		return false
	}
	clean := slices.IndexFunc(versions, func(v string) bool { return len(s.known.against(s.release(name, v))) == 0 })
	s.assume(name, versions[max(clean, 0)])
	return s.move(name, versions[max(clean, 0)])
}

// groups gathers the moves that cannot be made without each other.
func (s *pySearch) groups() (groups [][]string) {
	names := slices.Sorted(maps.Keys(s.moved))
	// Pipenv locks everything anew, whatever it is asked for.
	if s.lockfile.Manager == model.ManagerPipenv && len(names) > 0 {
		return [][]string{names}
	}
	bonds, grouped := s.bonds(names), map[string]bool{}
	for _, first := range names {
		if grouped[first] {
			continue
		}
		grouped[first] = true
		group := []string{first}
		for i := 0; i < len(group); i++ { //nolint:intrange // The group grows on the way.
			for _, other := range slices.Sorted(slices.Values(bonds[group[i]])) {
				if !grouped[other] {
					grouped[other], group = true, append(group, other)
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// bonds gives, for each moved package, those that it cannot move without or that cannot move without it.
func (s *pySearch) bonds(names []string) map[string][]string {
	bonds := map[string][]string{}
	bind := func(a, b string) { bonds[a], bonds[b] = append(bonds[a], b), append(bonds[b], a) }
	for _, name := range names {
		for child, text := range s.asked(name, s.now(name)) {
			if s.moved[child] != "" && !pyAllows(text, s.old(child)) {
				bind(name, child)
			}
		}
		for child, text := range s.asked(name, s.old(name)) {
			if s.moved[child] != "" && !pyAllows(text, s.now(child)) {
				bind(name, child)
			}
		}
		// pip-compile gives up on a cap that it could lift, and offline the caps are not known.
		for _, parent := range s.parents[name] {
			if s.moved[parent] != "" && s.registry == nil && s.lockfile.Manager == model.ManagerPipTools {
				bind(name, parent)
			}
		}
	}
	return bonds
}
