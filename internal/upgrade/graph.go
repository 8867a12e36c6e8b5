package upgrade

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/version"
)

// graph is a lockfile that may hold several versions of a package, as npm's and Cargo's do.
// A flawed version stays for as long as one range holds on to it.
type graph struct {
	*project
	packages   []model.Package
	tracer     *model.Tracer
	ranges     map[string]func(string) bool
	needs      map[[2]string][]registry.Requirement
	newests    map[[2]string]string
	hasMalware bool
}

func newGraph(p *project) *graph {
	return &graph{
		project: p, packages: p.lockfile.Packages, tracer: model.NewTracer(p.lockfile.Packages),
		ranges: map[string]func(string) bool{}, needs: map[[2]string][]registry.Requirement{}, newests: map[[2]string]string{},
		hasMalware: slices.ContainsFunc(p.flawed, (*flawed).isMalware),
	}
}

// copies gives the nodes of a name, newest first. The lockfile's packages are sorted by name.
func (g *graph) copies(name string) []int {
	var nodes []int
	node, _ := slices.BinarySearchFunc(g.packages, name, func(p model.Package, name string) int { return strings.Compare(p.Name, name) })
	for ; node < len(g.packages) && g.packages[node].Name == name; node++ {
		nodes = append(nodes, node)
	}
	slices.SortFunc(nodes, func(a, b int) int { return g.compare(g.packages[b].Version, g.packages[a].Version) })
	return nodes
}

func (g *graph) compare(a, b string) int {
	return version.Compare(g.lockfile.Ecosystem, a, b)
}

// allowing reads a range. What is no range, such as an address, allows nothing.
func (g *graph) allowing(spec string) func(string) bool {
	allows := g.ranges[spec]
	if allows == nil {
		_, text := splitAlias(spec)
		if text == "latest" || text == "" {
			text = "*"
		}
		parsed, _ := version.ParseRange(g.lockfile.Ecosystem, text)
		allows = parsed.Allows
		g.ranges[spec] = allows
	}
	return allows
}

// splitAlias takes the "npm:name@" off a range that installs a package under another name.
func splitAlias(spec string) (prefix, text string) {
	// Yarn's readers have dropped the "npm:" of an edge.
	text = strings.TrimPrefix(spec, "npm:")
	if at := strings.LastIndexByte(text, '@'); at > 0 && !strings.Contains(text, ":") {
		return strings.TrimSuffix(spec, text[at+1:]), text[at+1:]
	}
	return "", text
}

// newest gives the version that resolving a range afresh would pick, or "" if that is not known.
func (g *graph) newest(name, spec string) string {
	if g.registry == nil {
		return ""
	}
	key := [2]string{name, spec}
	found, known := g.newests[key]
	if listing := g.published(name); !known && listing != nil {
		allows := g.allowing(spec)
		if g.lockfile.Ecosystem == model.NPM && listing.Latest != "" && allows(listing.Latest) {
			found = listing.Latest
		}
		for _, v := range slices.Backward(listing.Versions) {
			if found != "" {
				break
			}
			if !v.Yanked && allows(v.Version) && version.Stable(g.lockfile.Ecosystem, v.Version) {
				found = v.Version
			}
		}
		g.newests[key] = found
	}
	return found
}

// needsOf is requirements, read once. It is nil when they are not known.
func (g *graph) needsOf(name, v string) []registry.Requirement {
	if g.registry == nil {
		return nil
	}
	key := [2]string{name, v}
	needs, known := g.needs[key]
	if !known {
		if list, ok := g.requirements(name, v); ok {
			needs = append([]registry.Requirement{}, list...)
		}
		g.needs[key] = needs
	}
	return needs
}

// need gives what a locked package asks of one of its dependencies. With no Range, that is not known.
func (g *graph) need(from int, edge model.Edge) registry.Requirement {
	parent, child := &g.packages[from], &g.packages[edge.To]
	if parent.Source == model.Registry && (edge.Range == "" || child.Direct) {
		for _, need := range g.needsOf(parent.Name, parent.Version) {
			if need.Name == child.Name && g.allowing(need.Range)(child.Version) {
				return need
			}
		}
	}
	return registry.Requirement{Name: child.Name, Range: edge.Range}
}

// holders gives the packages that need a node themselves, each with what it asks for.
func (g *graph) holders(node int) []holder {
	var holders []holder
	for _, from := range g.tracer.Dependents(node) {
		edges := g.packages[from].Dependencies
		holders = append(holders, holder{from, g.need(from, edges[slices.IndexFunc(edges, func(e model.Edge) bool { return e.To == node })])})
	}
	return holders
}

type holder struct {
	node int
	registry.Requirement
}

// isRoot reports whether a package is there whatever the others need.
func (g *graph) isRoot(node int) bool {
	return g.packages[node].Direct || len(g.tracer.Dependents(node)) == 0
}

// editable gives the declarations of a node that a bump changes. A peer range is a promise to the project's own users.
func (g *graph) editable(node int) []model.Declaration {
	p := &g.packages[node]
	var declarations []model.Declaration
	for _, d := range p.Declarations {
		switch d.Group {
		case "peerDependencies", "configDependencies", "packageManagerDependencies":
		default:
			if p.Source == model.Registry && d.Range != "" && g.allowing(d.Range)(p.Version) {
				declarations = append(declarations, d)
			}
		}
	}
	return declarations
}

// peerConflicts names the packages that would not go with another version of a direct dependency.
func (g *graph) peerConflicts(node int, to string) []string {
	if g.lockfile.Ecosystem != model.NPM {
		return nil
	}
	var names []string
	for _, h := range g.holders(node) {
		if h.Peer && !g.allowing(h.Range)(to) {
			names = append(names, g.packages[h.node].Name)
		}
	}
	for _, need := range g.needsOf(g.packages[node].Name, to) {
		if need.Peer && slices.ContainsFunc(g.copies(need.Name), func(peer int) bool {
			return g.packages[peer].Direct && g.packages[peer].Source == model.Registry && !g.allowing(need.Range)(g.packages[peer].Version)
		}) {
			names = append(names, need.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
