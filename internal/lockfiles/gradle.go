package lockfiles

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func isGradleLock(file string) bool {
	return strings.HasSuffix(file, "gradle.lockfile") ||
		strings.HasSuffix(file, ".lockfile") && strings.HasSuffix(path.Dir(file), model.GradleLockFolder)
}

func readGradleLock(f *file) error {
	projectDir, perConfiguration := strings.CutSuffix(f.beside(), model.GradleLockFolder)
	base := strings.ToLower(path.Base(f.path))
	ofBuildTools := strings.HasPrefix(base, "buildscript-") || strings.HasPrefix(base, "settings-")
	script, scriptText := f.gradleScript(projectDir)
	if !ofBuildTools {
		f.cover(script)
	}
	declared := gradleCoordinates(scriptText)

	var graph model.Graph
	closed := false
	for number, line := range f.lines() {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		coordinates, configurations, found := strings.Cut(line, "=")
		if perConfiguration {
			configurations, found = strings.TrimSuffix(path.Base(f.path), ".lockfile"), true
		}
		name, version, _ := strings.CutLast(coordinates, ":")
		switch {
		case coordinates == "empty":
			closed = true
		case !found || strings.Count(name, ":") != 1 || version == "":
			f.problem(f.path, number, "expected group:artifact:version=configurations; the file may be truncated")
		default:
			scope := gradleScope(configurations)
			if ofBuildTools {
				scope = model.Dev
			}
			node := graph.Add(model.Package{Name: name, Version: version, Scope: scope, Line: number})
			if declared[name] {
				graph.Declare(node, model.Declaration{Manifest: script, Dev: scope == model.Dev})
			}
		}
	}
	f.emit(f.path, model.Maven, model.ManagerGradle, &graph)
	if generated := bytes.Contains(f.text, []byte("Gradle generated file")); !closed && !perConfiguration && (generated || len(graph.Nodes) == 0) {
		return errors.New(`is truncated: it lacks the closing "empty=" line that Gradle writes`)
	}
	return nil
}

// gradleScript finds a project's build script. It is never run, only searched for coordinates.
func (f *file) gradleScript(dir string) (name, text string) {
	for _, base := range []string{"build.gradle", "build.gradle.kts"} {
		if script, err := f.open(path.Join(dir, base)); err == nil {
			return script.path, string(script.text)
		}
	}
	return "", ""
}

// gradleCoordinates gives each group:artifact that a script spells, as one string or as two in a row.
func gradleCoordinates(script string) map[string]bool {
	names := map[string]bool{}
	for line := range strings.Lines(script) {
		parts := strings.Split(strings.ReplaceAll(line, "'", `"`), `"`)
		for i := 1; i < len(parts); i += 2 {
			if fields := strings.Split(parts[i], ":"); len(fields) > 1 {
				names[fields[0]+":"+fields[1]] = true
			} else if i+2 < len(parts) {
				names[parts[i]+":"+parts[i+2]] = true
			}
		}
	}
	return names
}

// gradleScope is Prod when a configuration builds or runs the product itself, not its tests or tools.
func gradleScope(configurations string) model.Scope {
	scope := model.Dev
	for configuration := range strings.SplitSeq(configurations, ",") {
		lower := strings.ToLower(strings.TrimSpace(configuration))
		switch {
		case strings.HasPrefix(lower, "test"), strings.Contains(configuration, "Test"), strings.HasPrefix(lower, "jmh"):
		case strings.HasSuffix(lower, "runtimeclasspath"), strings.HasSuffix(lower, "compileclasspath"),
			lower == "compile", lower == "runtime", lower == "default":
			return model.Prod
		case lower == "":
			scope = model.UnknownScope
		}
	}
	return scope
}

// readGradleBuild meets the build scripts that have no lockfile. Only running one tells its graph.
func readGradleBuild(f *file) error {
	// The root of a build whose subprojects are locked often only configures them.
	if !bytes.Contains(f.text, []byte("dependencies")) && f.gradleLockedBelow(f.beside()) {
		return nil
	}
	return errors.New("not scanned: it has no gradle.lockfile; add `dependencyLocking { lockAllConfigurations() }` to it and commit the result of `gradle dependencies --write-locks`")
}

// gradleLockedBelow reports whether a Gradle lockfile was read in a folder below dir.
func (s *scan) gradleLockedBelow(dir string) (found bool) {
	s.update(func(inventory *Inventory) {
		found = slices.ContainsFunc(inventory.Lockfiles, func(l model.Lockfile) bool {
			return l.Manager == model.ManagerGradle && within(dir, l.Path)
		})
	})
	return found
}
