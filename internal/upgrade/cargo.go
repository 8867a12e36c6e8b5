package upgrade

import (
	"cmp"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// cargoDialect has no overrides: a patch must meet the very requirement that holds the flawed version.
type cargoDialect struct{ *graph }

func planCargo(p *project) []step {
	g := newGraph(p)
	return planGraph(g, cargoDialect{g})
}

func (cargoDialect) overrides(*flawed) (possible, present bool) { return false, false }

func (c cargoDialect) refresh(s *step, moves []model.Change) {
	var specs []string
	for _, move := range moves {
		specs = append(specs, move.Package+"@"+move.From)
	}
	// Without --recursive, Cargo stops at the newest version that the other locked crates allow.
	s.Command, s.leads = c.command(operands([]string{"cargo", "update", "--recursive"}, model.Distinct(specs)...)), true
}

func (c cargoDialect) change(s *step, j *job) {
	var edits []rewrite
	for _, b := range j.bumps {
		for _, d := range c.editable(b.node) {
			found := false
			for _, entry := range c.entries(d, c.packages[b.node].Name) {
				if edit, ok := c.readManifest(d.Manifest, document.TOML).replace(d.Manifest, entry.Line("version"), d.Range, c.rangeFor(d.Range, b)); ok {
					edits, found = union(edits, []rewrite{{edit, cmp.Or(d.Alias, c.packages[b.node].Name)}}), true
				}
			}
			if !found {
				s.warn("First ask for " + c.packages[b.node].Name + " " + b.to + " in " + d.Manifest + ".")
			}
		}
	}
	commands := c.replacing(s, edits)
	switch {
	case c.lockfile.Resolved:
	case len(j.moves) == 0:
		commands = append(commands, []string{"cargo", "update", "--workspace"})
	default:
		// Cargo fails on the name of a version that an earlier step has moved, so none is named.
		commands = append(commands, []string{"cargo", "update"})
		s.warn("The command also refreshes the other crates within their ranges.")
	}
	s.Command = c.command(commands...)
}

// entries finds a declaration in its manifest.
func (c cargoDialect) entries(d model.Declaration, name string) []*document.Node {
	root := c.readManifest(d.Manifest, document.TOML).root
	var entries []*document.Node
	for _, table := range append([]*document.Node{root, root.Get("workspace")}, root.Children("target")...) {
		for _, section := range table.Children() {
			entry := section.Get(cmp.Or(d.Alias, name))
			if strings.HasSuffix(section.Key, "dependencies") && cmp.Or(entry.Text(), entry.Text("version")) == d.Range {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (c cargoDialect) remove(s *step, node int) {
	var commands [][]string
	seen := map[string]bool{}
	for _, d := range c.packages[node].Declarations {
		words := []string{"cargo", "remove"}
		if d.Workspace != "" {
			words = append(words, "--package="+d.Workspace)
		}
		if kind, _, found := strings.Cut(d.Group, "-"); found {
			words = append(words, "--"+kind)
		}
		name := cmp.Or(d.Alias, c.packages[node].Name)
		for _, target := range c.readManifest(d.Manifest, document.TOML).root.Children("target") {
			if target.Get(d.Group, name) != nil && !seen[d.Manifest+d.Group+target.Key] {
				seen[d.Manifest+d.Group+target.Key], words = true, append(words, "--target="+target.Key)
				break
			}
		}
		commands = append(commands, operands(words, name))
	}
	s.Command = c.command(commands...)
}
