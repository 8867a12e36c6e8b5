package upgrade

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/document"
)

const (
	pnpmSettingsFile = "pnpm-workspace.yaml"
	// overridesHeading is a pattern for sed. A byte order mark or a quote may come first.
	overridesHeading = `/^[^ #]*overrides"?:/`
)

// pnpmSettings is a project's pnpm-workspace.yaml, which may not exist yet.
type pnpmSettings struct {
	manifestText
	overrides *document.Node
}

// adaptToPNPM finds the one place that the project's pnpm takes overrides from:
// package.json up to version 9, pnpm-workspace.yaml from 11 on, and either in between.
func (js *jsDialect) adaptToPNPM() {
	settings := &pnpmSettings{manifestText: js.readManifest(path.Join(path.Dir(js.manifest), pnpmSettingsFile), document.YAML)}
	for _, doc := range settings.root.Children() {
		settings.overrides = doc.Get("overrides")
	}
	// Outside a workspace --recursive takes each package.json below for a project, and then moves no indirect package.
	if settings.lines == nil {
		js.manager.update = "update --no-save"
	}
	pinned, _, _ := strings.Cut(strings.TrimPrefix(js.top.Text("packageManager"), "pnpm@"), ".")
	major, _ := strconv.Atoi(pinned)
	looksOld := major > 0 || js.top.Get("pnpm") != nil || js.top.Get("resolutions") != nil
	if settings.overrides != nil || major >= 11 || !looksOld {
		js.pnpm = settings
	}
}

// overridingInSettings goes by text, not by line, so that it works after any other step.
// pnpm's own command for one entry came only with version 12.
func (js *jsDialect) overridingInSettings(overrides []override) [][]string {
	var script, entries []string
	for _, o := range overrides {
		present := js.holding(js.pnpm.overrides.Children(), o.f)
		for _, entry := range present {
			pair := `([ {,]["']?` + sedPattern(entry.Key) + `["']?: +["']?)` + sedPattern(entry.Text())
			script = union(script, []string{overridesHeading + `,/^[[:alpha:]]/s/` + pair + `/\1` + sedReplacement(o.spec) + "/"})
		}
		if len(present) == 0 {
			for _, key := range js.overrideKeys(o) {
				entries = union(entries, []string{sedReplacement(fmt.Sprintf("%q: %q", key, o.spec))})
			}
		}
	}
	if len(entries) > 0 {
		script = append(script, js.pnpm.inserting(entries))
	}
	commands := sedInPlace(pnpmSettingsFile, strings.Join(script, ";"))
	if js.pnpm.overrides == nil {
		begin := `grep -qs ^overrides: ` + pnpmSettingsFile + ` || printf "\noverrides:\n" >>` + pnpmSettingsFile
		commands = slices.Insert(commands, 0, []string{"sh", "-c", begin})
	}
	return commands
}

// inserting gives the sed script that puts entries first in the section, in the style that it has.
func (p *pnpmSettings) inserting(entries []string) string {
	indent := "  "
	if present := p.overrides.Children(); len(present) > 0 {
		first := p.lines[present[0].Line()-1]
		indent = first[:len(first)-len(strings.TrimLeft(first, " "))]
	}
	inBraces := slices.ContainsFunc(p.lines, func(line string) bool {
		key, value, _ := strings.Cut(line, ":")
		return strings.Trim(key, `"`) == "overrides" && strings.HasPrefix(strings.TrimSpace(value), "{")
	})
	if inBraces {
		return overridesHeading + `s/\{/{` + strings.Join(entries, ", ") + ", /"
	}
	// Printing a line and then replacing it is the way to add one that GNU and BSD sed both take.
	next := "p;s/.*/" + indent
	return overridesHeading + "{" + next + strings.Join(entries, "/;"+next) + "/;}"
}

// refreshingPNPM keeps the two kinds of name apart: given a direct dependency, pnpm looks below that alone.
// The names are the packages, then their aliases.
func (js *jsDialect) refreshingPNPM(packages, names []string) (commands [][]string) {
	var direct, indirect []string
	for i, name := range names {
		copies := js.copies(name)
		switch {
		case i < len(packages) && !slices.ContainsFunc(copies, func(node int) bool { return js.packages[node].Direct }):
			indirect = append(indirect, name)
		case slices.ContainsFunc(copies, func(node int) bool { return len(js.tracer.Dependents(node)) > 0 }):
			// Only a refresh of everything reaches a name that is both.
			return [][]string{js.run(js.manager.update)}
		default:
			direct = append(direct, name)
		}
	}
	for _, kind := range [][]string{direct, indirect} {
		if len(kind) > 0 {
			commands = append(commands, js.run(js.manager.update, kind...))
		}
	}
	return commands
}
