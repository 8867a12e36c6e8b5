package upgrade

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

func (js *jsDialect) overrides(f *flawed) (possible, present bool) {
	// Bun forces one version on every copy, which would be a downgrade for a newer one.
	possible = js.top != nil && (js.lockfile.Manager != model.ManagerBun || js.copies(f.Name)[0] == f.node)
	// Only a workspace's root can override, and a member without a lockfile is planned by itself.
	if js.lockfile.Resolved && slices.ContainsFunc(js.packages, func(p model.Package) bool { return len(p.Declarations) > 0 && p.Declarations[0].Workspace != "" }) {
		return false, false
	}
	if js.pnpm != nil {
		return possible, len(js.holding(js.pnpm.overrides.Children(), f)) > 0
	}
	return possible, len(js.presentOverrides(f)) > 0
}

// presentOverrides gives the paths in package.json of the overrides that hold a package at its flawed version.
func (js *jsDialect) presentOverrides(f *flawed) []string {
	var paths []string
	sections := [][]string{js.manager.overrides}
	if js.lockfile.Manager != model.ManagerNPM && js.manager.overrides[0] != "resolutions" {
		sections = append(sections, []string{"resolutions"})
	}
	for _, section := range sections {
		for _, entry := range js.holding(js.top.Children(section...), f) {
			if !strings.Contains(entry.Key, "=") { // npm pkg would split it there.
				paths = append(paths, strings.Join(section, ".")+"["+entry.Key+"]")
			}
		}
	}
	return paths
}

// holding gives the overrides that keep a package at its flawed version.
func (js *jsDialect) holding(entries []*document.Node, f *flawed) (held []*document.Node) {
	for _, entry := range entries {
		key, spec := entry.Key, entry.Text()
		if at := strings.LastIndexByte(key, '@'); at > 0 && key[at-1] != '/' && key[at-1] != '>' {
			key = key[:at]
		}
		parents, named := strings.CutSuffix(key, f.Name)
		if named && (parents == "" || strings.HasSuffix(parents, ">") || strings.HasSuffix(parents, "/") && !isScope(path.Base(parents))) &&
			spec != "" && js.allowing(spec)(f.Version) && !js.allowing(spec)(f.findings[0].Fixed) {
			held = append(held, entry)
		}
	}
	return held
}

func isScope(word string) bool { return strings.HasPrefix(word, "@") }

// overrideKeys select the flawed version and leave the package's other versions alone, as far as the manager can.
func (js *jsDialect) overrideKeys(o override) []string {
	name, manager := o.f.Name, js.lockfile.Manager
	switch {
	case len(js.copies(name)) == 1 && (o.f.Direct || js.lockfile.Resolved), manager == model.ManagerBun:
		return []string{name}
	case manager == model.ManagerNPM, manager == model.ManagerPNPM:
		return []string{name + "@" + js.overridden(o)}
	case len(js.copies(name)) == 1:
		return []string{name}
	}
	var keys []string
	for _, h := range js.holders(o.f.node) {
		key := js.packages[h.node].Name + "/" + name
		if manager == model.ManagerYarn {
			key = "**/" + key
		}
		keys = union(keys, []string{key})
	}
	return keys
}

// overridden gives the versions to replace. It takes in all up to the goal, since another step may
// move a dependent to one of them. The range has no "=", at which npm pkg would split it.
func (js *jsDialect) overridden(o override) string {
	// npm refuses an override that touches the project's own range for another copy.
	refused := js.lockfile.Manager == model.ManagerNPM &&
		slices.ContainsFunc(js.copies(o.f.Name), func(node int) bool { return node != o.f.node && js.packages[node].Direct })
	if refused || !o.breaks() {
		return "^" + o.f.Version
	}
	return o.f.Version + " - " + o.goal.version
}

func (js *jsDialect) overriding(overrides []override) [][]string {
	if len(overrides) == 0 {
		return nil
	}
	if js.pnpm != nil {
		return js.overridingInSettings(overrides)
	}
	var settings []string
	for _, o := range overrides {
		paths := js.presentOverrides(o.f)
		if len(paths) == 0 {
			for _, key := range js.overrideKeys(o) {
				paths = append(paths, strings.Join(js.manager.overrides, ".")+"["+key+"]")
			}
		}
		for _, at := range paths {
			settings = append(settings, at+"="+o.spec)
		}
	}
	return [][]string{js.editing(js.manifest, "set", model.Distinct(settings)...)}
}

// joinSettings makes one command of the last two, if both set values in the root's package.json.
func joinSettings(commands [][]string) [][]string {
	sets := func(words []string) bool {
		return len(words) > 3 && words[0] == "npm" && words[2] == "set" && !strings.HasPrefix(words[3], "--prefix=")
	}
	if last := len(commands) - 1; last > 0 && sets(commands[last-1]) && sets(commands[last]) {
		return append(commands[:last-1], slices.Concat(commands[last-1], commands[last][3:]))
	}
	return commands
}
