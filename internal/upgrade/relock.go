package upgrade

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// Relock gives the commands that bring lockfiles in line after some files were edited by hand. The move may be nil.
func Relock(tree fs.FS, lockfiles []model.Lockfile, move *model.Move, edited []string) (commands []string) {
	for i := range lockfiles {
		l := &lockfiles[i]
		moved := move != nil && slices.Contains(move.Lockfiles, l.Path)
		if l.Resolved || !moved && !slices.ContainsFunc(edited, func(file string) bool { return feeds(file, l) }) {
			continue
		}
		p := &project{lockfile: l, tree: tree, files: new(textFiles), compilations: map[string]compilation{}}
		command := p.relockCommand()
		if moved {
			for _, step := range move.Planned {
				// The plan's own command also moves what the new version alone would leave. Sed and Cargo look for the old one.
				if step.Serves(l.Path) && step.Command != "" && step.Ecosystem != model.Cargo && !strings.Contains(step.Command, "sed ") {
					command = step.Command
				}
			}
		}
		if command != "" {
			commands = union(commands, []string{command})
		}
	}
	return commands
}

// feeds reports whether a file may be one of a lockfile's manifests.
func feeds(file string, l *model.Lockfile) bool {
	if dir := path.Dir(l.Path); dir != "." && !strings.HasPrefix(file, dir+"/") {
		return false
	}
	return slices.ContainsFunc(map[model.Ecosystem][]string{
		model.NPM: {"package.json", "pnpm-workspace.yaml"}, model.PyPI: {"pyproject.toml", "Pipfile", ".in"},
		model.Go: {"go.mod"}, model.Cargo: {"Cargo.toml"}, model.Maven: {".gradle", ".gradle.kts", ".versions.toml"},
	}[l.Ecosystem], func(ending string) bool { return strings.HasSuffix(file, ending) })
}

// relockCommand is "" for a file that is edited itself, or whose maker is not known.
func (p *project) relockCommand() string {
	switch manager := p.lockfile.Manager; manager {
	case model.ManagerNPM, model.ManagerYarn, model.ManagerBerry, model.ManagerPNPM, model.ManagerBun:
		return p.command((&jsDialect{graph: &graph{project: p}, manager: jsManagerFor(manager)}).install())
	case model.ManagerGo:
		return p.command(p.goTidy()...)
	case model.ManagerCargo:
		return p.command([]string{"cargo", "update", "--workspace"})
	case model.ManagerGradle:
		return p.gradleRelock()
	case model.ManagerMaven:
		return ""
	}
	switch name := path.Base(p.lockfile.Path); name {
	case "uv.lock", "poetry.lock":
		return p.command([]string{strings.TrimSuffix(name, ".lock"), "lock"})
	case "pdm.lock":
		return p.command([]string{"pdm", "lock", "--update-reuse"})
	case "Pipfile.lock":
		return p.command([]string{"pipenv", "lock"})
	}
	return p.compileCommand(p.lockfile.Path, nil)
}
