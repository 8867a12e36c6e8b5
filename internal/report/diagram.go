package report

import (
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const (
	diagramPackages = 5
	diagramLabel    = 60
)

// diagram draws how the worst packages get in. It is left out when the project asks for each of them itself.
func (m *markdownReport) diagram() {
	worst, _ := head(m.packages, min(m.limit, diagramPackages))
	chart := flowchart{nodes: map[string]int{}, edges: map[[2]int]bool{}}
	indirect := false
	for _, p := range worst {
		chart.add(p[0])
		indirect = indirect || len(shortestPath(p[0])) > 1
	}
	if indirect {
		m.heading("How the worst packages get in")
		m.WriteString("```mermaid\nflowchart LR\n" + chart.String() + "  classDef flawed stroke:red,stroke-width:2px\n```\n")
	}
}

type flowchart struct {
	strings.Builder
	nodes map[string]int
	edges map[[2]int]bool
}

// add draws the way from a finding's lockfile to its package.
func (c *flowchart) add(f *model.Finding) {
	from := c.node(f.Lockfile, f.Lockfile)
	steps := shortestPath(f)
	if len(steps) == 0 {
		steps = []string{f.Package + "@" + f.Version}
	}
	for _, step := range steps {
		identity := f.Lockfile + "\n" + step
		if step == ellipsis {
			identity += f.Package + "@" + f.Version
		}
		to := c.node(identity, step)
		if !c.edges[[2]int{from, to}] {
			c.edges[[2]int{from, to}] = true
			fmt.Fprintf(c, "  n%d --> n%d\n", from, to)
		}
		from = to
	}
	fmt.Fprintf(c, "  class n%d flawed\n", from)
}

func (c *flowchart) node(identity, label string) int {
	id, seen := c.nodes[identity]
	if !seen {
		id, c.nodes[identity] = len(c.nodes), len(c.nodes)
		fmt.Fprintf(c, "  n%d[\"%s\"]\n", id, mermaidLabel(label))
	}
	return id
}

// mermaidLabel writes all but letters and digits as Mermaid's entities, because Mermaid reads
// Markdown, HTML, icons and directives even between quotes.
func mermaidLabel(text string) string {
	var label strings.Builder
	for _, r := range strings.TrimSpace(Plain(clip(text, diagramLabel))) {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			label.WriteRune(r)
		} else {
			fmt.Fprintf(&label, "#%d;", r)
		}
	}
	if label.Len() == 0 {
		return "unnamed"
	}
	return label.String()
}
