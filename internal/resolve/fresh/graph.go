package fresh

import (
	"cmp"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// lockfile places the package manager's answer in the project's own manifest.
func (p *project) lockfile() model.Lockfile {
	var graph model.Graph
	byName := p.byName()
	for _, found := range p.packages {
		graph.Add(model.Package{
			Name: found.Name, Version: found.Version, Source: found.Source, Marker: found.Marker,
			Dependencies: slices.Clone(found.Dependencies),
		})
	}
	var direct []int
	declare := func(node int, request model.Request) {
		if graph.Declare(node, request.Declaration); graph.Nodes[node].Line == 0 {
			graph.Nodes[node].Line, graph.Nodes[node].File = max(request.Line, 1), p.fileOf(request)
			direct = append(direct, node)
		}
	}
	unanswered := slices.Clone(p.apart)
	for _, request := range p.solved {
		nodes := p.answers(request, byName[request.Name])
		for _, node := range nodes {
			declare(node, request)
		}
		if len(nodes) == 0 {
			unanswered = append(unanswered, request)
		}
	}
	for _, request := range unanswered {
		stated := model.Package{Name: request.Name, Source: request.Source, Marker: request.Marker}
		if request.Source == model.Registry {
			if stated.Version = p.tool.pin(request); stated.Version == "" {
				continue
			}
		}
		declare(graph.Add(stated), request)
	}
	spreadLines(&graph, direct)
	return model.Lockfile{
		Path: p.Path, Ecosystem: p.Ecosystem, Manager: p.Manager, Resolved: len(p.solved) > 0, Packages: graph.Packages(p.Ecosystem),
	}
}

func (p *project) byName() map[string][]int {
	nodes := map[string][]int{}
	for i := range p.packages {
		nodes[p.packages[i].Name] = append(nodes[p.packages[i].Name], i)
	}
	return nodes
}

// answers picks the packages that a request got, among those of its name.
func (p *project) answers(request model.Request, namesakes []int) []int {
	if p.Ecosystem != model.PyPI {
		namesakes = slices.DeleteFunc(slices.Clone(namesakes), func(node int) bool { return !p.packages[node].Direct })
	}
	wanted := request.Range
	if p.Ecosystem == model.NPM {
		wanted = npmRange(request)
	}
	allowed, err := version.ParseRange(p.Ecosystem, wanted)
	matching := slices.DeleteFunc(slices.Clone(namesakes), func(node int) bool { return err == nil && !allowed.Allows(p.packages[node].Version) })
	if len(matching) == 0 && request.Marker == "" {
		matching = namesakes // An override, or a pre-release for want of another.
	}
	// Python may get one version for each system. The others get the highest.
	if p.Ecosystem == model.PyPI || len(matching) < 2 {
		return matching
	}
	return []int{slices.MaxFunc(matching, func(a, b int) int {
		return cmp.Or(version.Compare(p.Ecosystem, p.packages[a].Version, p.packages[b].Version), b-a)
	})}
}

// spreadLines gives each indirect package the line of the nearest direct one that brings it in.
// Production goes first, so that a package's line agrees with its scope.
func spreadLines(graph *model.Graph, direct []int) {
	seen := make([]bool, len(graph.Nodes))
	for _, dev := range []bool{false, true} {
		queue := slices.DeleteFunc(slices.Clone(direct), func(node int) bool { return graph.Nodes[node].Declarations[0].Dev != dev })
		for ; len(queue) > 0; queue = queue[1:] {
			from := &graph.Nodes[queue[0]]
			for _, edge := range from.Dependencies {
				if to := &graph.Nodes[edge.To]; !seen[edge.To] {
					seen[edge.To], queue = true, append(queue, edge.To)
					if to.Line == 0 {
						to.Line, to.File = from.Line, from.File
					}
				}
			}
		}
	}
	for i := range graph.Nodes {
		graph.Nodes[i].Line = max(graph.Nodes[i].Line, 1)
	}
}
