package lockfiles

import (
	"path"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func isRequirements(file string) bool {
	base := path.Base(file)
	return strings.HasPrefix(base, "requirements") && strings.HasSuffix(base, ".txt")
}

func readRequirements(s *scan, files []string) {
	each(readPins)(s, files)
}

// readPins reads the name==version lines of a requirements file, and pip-compile's "via" comments as edges.
func readPins(f *file) error {
	var graph model.Graph
	nodes, via := map[string]int{}, map[int][]string{}
	last, inVia := -1, false
	for number, line := range f.lines() {
		line, comment, _ := strings.Cut(line, "#")
		if line = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), `\`)); line != "" && !strings.HasPrefix(line, "--") {
			requirement, marker, _ := strings.Cut(line, ";")
			name, pinned, _ := strings.Cut(requirement, "==")
			name, _, _ = strings.Cut(strings.TrimSpace(name), "[")
			pinned, _, _ = strings.Cut(strings.TrimSpace(pinned), " ")
			if !startsLikeVersion(pinned) || strings.ContainsAny(name+pinned, "<>~!*, ") {
				f.problem(f.path, number, "%q is not pinned to one version", line)
				continue
			}
			name = model.PyPI.Normalize(name)
			last, inVia = graph.Add(model.Package{Name: name, Version: pinned, Marker: strings.TrimSpace(marker), Line: number}), false
			nodes[name] = last
		}
		parents, opens := strings.CutPrefix(strings.TrimSpace(comment), "via")
		if inVia = opens || inVia && strings.HasPrefix(comment, "   "); inVia && parents != "" {
			via[last] = append(via[last], strings.Split(strings.TrimSpace(parents), ", ")...)
		}
	}
	declaration := model.Declaration{Manifest: f.path, Dev: strings.Contains(path.Base(f.path), "dev") || strings.Contains(path.Base(f.path), "test")}
	for node := range graph.Nodes {
		direct := len(via[node]) == 0
		for _, parent := range via[node] {
			if from, found := nodes[model.PyPI.Normalize(parent)]; found {
				graph.Link(from, node, "")
			} else {
				direct = true
			}
		}
		if direct {
			graph.Declare(node, declaration)
		}
	}
	f.emit(f.path, model.PyPI, model.ManagerPip, &graph)
	return nil
}
