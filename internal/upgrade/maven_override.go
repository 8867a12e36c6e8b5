package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// override manages what no bump reaches.
func (s *mavenSearch) override() {
	type site struct {
		file       string
		line       int
		hasSection bool
	}
	sites, bySite := map[string]site{}, map[site][]*flawed{}
	for _, module := range modulesOf(s.open) {
		file, line, hasSection := s.maven.ManagedAt(module)
		sites[module] = site{file, line, hasSection}
	}
	for _, f := range s.open {
		bySite[sites[moduleOf(f)]] = append(bySite[sites[moduleOf(f)]], f)
	}
	// Overrides take artifacts out of step, so the sets are told from the graphs before any.
	before := maps.Clone(s.graphs)
	for _, at := range slices.SortedFunc(maps.Keys(bySite), func(a, b site) int { return cmp.Compare(a.file, b.file) }) {
		for _, group := range groupByName(bySite[at]) {
			name := group[0].Name
			from := s.lowest(group)
			highest, _ := standing(s.graphs, name)
			_, inTrain := standing(before, name)
			t, ok := s.commonTarget(group, func(v string) bool {
				return sameMavenSeries(from, v) && isPlainCoordinate(name+v) && version.Compare(model.Maven, v, highest) >= 0 &&
					(!inTrain || !version.Breaking(model.Maven, from, v))
			})
			if ok && at.line > 0 {
				made := s.newStep(model.Override, name, from, t.version, t.clears)
				if inTrain && version.Bump(model.Maven, from, t.version) == "minor" {
					made.Breaking = true
					made.warn("This is another minor series: give the artifacts that are released with it the same version.")
				} else if inTrain {
					made.warn("The artifacts that are released with it may need the same version.")
				}
				s.keep(made, s.managedEdit(at.file, at.line, at.hasSection, name, t.version))
			}
		}
	}
}

// lowest gives the oldest version that the edits so far leave of some copies of a package.
func (s *mavenSearch) lowest(group []*flawed) string {
	var versions []string
	for _, f := range group {
		v, graph := f.Version, s.graphs[moduleOf(f)]
		if node := nodeNamed(graph, f.Name); node >= 0 {
			v = graph.Packages[node].Version
		}
		versions = append(versions, v)
	}
	return slices.MinFunc(versions, func(a, b string) int { return version.Compare(model.Maven, a, b) })
}

// standing gives the highest version of a package in any module, and tells whether others of its group are
// released in step with it. One of those forced to another major version would not work with the rest.
func standing(graphs map[string]*model.Lockfile, name string) (highest string, inTrain bool) {
	group, _, _ := strings.Cut(name, ":")
	for _, graph := range graphs {
		if node := nodeNamed(graph, name); node >= 0 {
			v := graph.Packages[node].Version
			if highest == "" || version.Compare(model.Maven, v, highest) > 0 {
				highest = v
			}
			inTrain = inTrain || slices.ContainsFunc(graph.Packages, func(p model.Package) bool {
				return p.Name != name && p.Version == v && strings.HasPrefix(p.Name, group+":")
			})
		}
	}
	return highest, inTrain
}
