package upgrade

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// jsManager holds one package manager's words. Its commands run no script and, where the
// manager can, change the manifests and the lockfile alone.
type jsManager struct {
	program, add, update string
	// flags go with every command, and addFlags with add.
	flags, addFlags string
	// overrides leads to them in package.json.
	overrides []string
}

func jsManagerFor(manager model.Manager) jsManager {
	switch manager {
	case model.ManagerPNPM:
		return jsManager{"pnpm", "add", "update --recursive --no-save", "--lockfile-only --config.ignore-scripts=true", "--ignore-workspace-root-check", []string{"pnpm", "overrides"}}
	case model.ManagerYarn:
		return jsManager{"yarn", "add", "", "--ignore-scripts --ignore-engines", "-W", []string{"resolutions"}}
	case model.ManagerBerry:
		return jsManager{"yarn", "add", "up --recursive", "--mode=update-lockfile", "", []string{"resolutions"}}
	case model.ManagerBun:
		return jsManager{"bun", "add", "", "--lockfile-only --ignore-scripts", "", []string{"overrides"}}
	}
	return jsManager{"npm", "install", "update", "--package-lock-only --ignore-scripts", "", []string{"overrides"}}
}

type jsDialect struct {
	*graph
	manager jsManager
	// manifest is the root's package.json, which top holds.
	manifest string
	top      *document.Node
	// pnpm is set if overrides go there, and not in package.json.
	pnpm *pnpmSettings
	// forcing is set by a bump with a peer conflict: npm would refuse it, and each command after it.
	forcing bool
}

func planJavaScript(p *project) []step {
	js := &jsDialect{graph: newGraph(p), manager: jsManagerFor(p.lockfile.Manager), manifest: path.Join(path.Dir(p.lockfile.Path), "package.json")}
	js.top = p.readManifest(js.manifest, document.JSON).root
	if p.lockfile.Manager == model.ManagerPNPM {
		js.adaptToPNPM()
	}
	steps := planGraph(js.graph, js)
	if js.forcing && p.lockfile.Manager == model.ManagerNPM {
		js.manager.flags += " --force"
		steps = planGraph(js.graph, js)
	}
	return steps
}

func (js *jsDialect) run(verb string, names ...string) []string {
	return operands(strings.Fields(js.manager.program+" "+verb+" "+js.manager.flags), names...)
}

func (js *jsDialect) install() []string {
	if js.lockfile.Manager == model.ManagerPNPM {
		return js.run("install --no-frozen-lockfile")
	}
	return js.run("install")
}

func (js *jsDialect) refresh(s *step, moves []model.Change) {
	s.Command = js.command(js.refreshing(changedNames(moves))...)
}

// refreshing gives the commands that resolve some packages afresh, at any depth and under any alias.
func (js *jsDialect) refreshing(packages []string) [][]string {
	names := slices.Clone(packages)
	for _, name := range packages {
		for _, node := range js.copies(name) {
			for _, d := range js.packages[node].Declarations {
				if d.Alias != "" {
					names = union(names, []string{d.Alias})
				}
			}
		}
	}
	if js.lockfile.Manager == model.ManagerPNPM {
		return js.refreshingPNPM(packages, names)
	}
	if js.manager.update != "" {
		return [][]string{js.run(js.manager.update, names...)}
	}
	// Yarn 1 and Bun have no command for a package that the project does not ask for itself,
	// but they resolve again what their lockfile lacks.
	for i, name := range names {
		names[i] = sedPattern(name)
	}
	choice := "(" + strings.Join(names, "|") + ")"
	script := `/^"?([^ ]+@npm:)?` + choice + `@/,/^[[:space:]]*$/d`
	if js.lockfile.Manager == model.ManagerBun {
		script = `/^ +"[^"]+": \["` + choice + `@/d`
	}
	return append(sedInPlace(path.Base(js.lockfile.Path), script), js.install())
}

// jsRequest is a declaration with the range that it should have.
type jsRequest struct {
	model.Declaration
	name, spec string
}

func (js *jsDialect) change(s *step, j *job) {
	var requests []jsRequest
	for _, b := range j.bumps {
		js.forcing = js.forcing || len(b.conflicts) > 0
		for _, d := range js.editable(b.node) {
			requests = append(requests, jsRequest{d, cmp.Or(d.Alias, js.packages[b.node].Name), js.rangeFor(d.Range, b)})
		}
	}
	moves := slices.Clip(j.moves)
	for _, o := range j.overrides {
		// npm does not always see that a new override puts the lockfile out of date.
		if js.lockfile.Manager == model.ManagerNPM && !js.lockfile.Resolved {
			moves = append(moves, model.Change{Package: o.f.Name})
		}
	}
	var commands [][]string
	if add := js.adding(requests); add != nil && len(j.overrides) == 0 {
		commands = append(commands, add)
	} else {
		commands = joinSettings(append(js.setting(s, requests), js.overriding(j.overrides)...))
		// npm's update also follows the edited manifests.
		if !js.lockfile.Resolved && (len(moves) == 0 || js.lockfile.Manager != model.ManagerNPM) {
			commands = append(commands, js.install())
		}
	}
	if len(moves) > 0 {
		commands = append(commands, js.refreshing(changedNames(moves))...)
	}
	s.Command = js.command(commands...)
}

// adding gives the manager's own command for the usual case: one plain request of the root project.
func (js *jsDialect) adding(requests []jsRequest) []string {
	if len(requests) != 1 || js.lockfile.Resolved {
		return nil
	}
	r := requests[0]
	if r.Manifest != js.manifest || r.Workspace != "" || js.top.Text(r.Group, r.name) != r.Range || r.Group == "optionalDependencies" {
		return nil
	}
	verb := js.manager.add + " " + js.manager.addFlags
	if r.Dev {
		verb += " -D"
	}
	if _, text := splitAlias(r.spec); text[0] != '^' && text[0] != '~' {
		verb += " -E"
	}
	return js.run(verb, r.name+"@"+r.spec)
}

// setting writes ranges where they are stated: in a package.json or in a catalog.
func (js *jsDialect) setting(s *step, requests []jsRequest) [][]string {
	var edits []rewrite
	var manifests []string
	settings := map[string][]string{}
	for _, r := range requests {
		if found := js.catalogEdits(r); len(found) > 0 {
			edits = union(edits, found)
			continue
		}
		manifests = union(manifests, []string{r.Manifest})
		settings[r.Manifest] = union(settings[r.Manifest], []string{r.Group + "[" + r.name + "]=" + r.spec})
	}
	commands := js.replacing(s, edits)
	// An override may add lines to the same file.
	s.leads = s.Edit != nil
	for _, manifest := range manifests {
		commands = append(commands, js.editing(manifest, "set", settings[manifest]...))
	}
	return commands
}

// editing uses npm whatever the manager: it comes with Node, and Yarn has no such command.
func (js *jsDialect) editing(manifest, verb string, settings ...string) []string {
	words := []string{"npm", "pkg", verb}
	if manifest != js.manifest {
		words = append(words, "--prefix="+js.relative(path.Dir(manifest)))
	}
	return append(words, settings...)
}

func (js *jsDialect) catalogEdits(r jsRequest) []rewrite {
	var file manifestText
	var holders []*document.Node
	switch {
	case path.Base(r.Manifest) != "package.json":
		file = js.readManifest(r.Manifest, document.YAML)
		holders = file.root.Children()
	case r.Manifest == js.manifest && js.top.Text(r.Group, r.name) != r.Range:
		file = js.readManifest(r.Manifest, document.JSON)
		holders = []*document.Node{file.root, file.root.Get("workspaces")}
	}
	var edits []rewrite
	for _, holder := range holders {
		for _, catalog := range append([]*document.Node{holder.Get("catalog")}, holder.Children("catalogs")...) {
			if catalog.Text(r.name) != r.Range {
				continue
			}
			if edit, ok := file.replace(r.Manifest, catalog.Line(r.name), r.Range, r.spec); ok {
				edits = append(edits, rewrite{edit, r.name})
			}
		}
	}
	return edits
}

func (js *jsDialect) remove(s *step, node int) {
	var commands [][]string
	for _, d := range js.packages[node].Declarations {
		name := cmp.Or(d.Alias, js.packages[node].Name)
		switch {
		case path.Base(d.Manifest) != "package.json" || d.Manifest == js.manifest && d.Workspace != "":
			s.warn("First take " + name + " out of the catalog, and out of each package.json that names it.")
		default:
			commands = append(commands, js.editing(d.Manifest, "delete", d.Group+"["+name+"]"))
		}
	}
	if !js.lockfile.Resolved {
		commands = append(commands, js.install())
	}
	s.Command = js.command(commands...)
}
