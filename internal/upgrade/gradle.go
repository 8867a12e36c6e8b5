package upgrade

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// planGradle cannot try its steps out: only running a build script tells what it asks for.
func planGradle(p *project) []step {
	script := path.Join(p.gradleDir(), "build.gradle")
	if _, err := fs.Stat(p.tree, script+".kts"); err == nil {
		script += ".kts"
	}
	lines, relock := p.lines(script), p.gradleRelock()
	base := path.Base(p.lockfile.Path)
	ofPlugins := strings.HasPrefix(base, "buildscript-") || strings.HasPrefix(base, "settings-")

	var steps []step
	for _, group := range groupByName(p.flawed) {
		f := group[len(group)-1]
		// A forced version holds in every configuration, so it must not be below any that is locked.
		highest := f.Version
		for i := range p.lockfile.Packages {
			if other := &p.lockfile.Packages[i]; other.Name == f.Name && version.Compare(model.Maven, other.Version, highest) > 0 {
				highest = other.Version
			}
		}
		t, ok := p.commonTarget(group, func(v string) bool {
			return sameMavenSeries(f.Version, v) && version.Compare(model.Maven, v, highest) >= 0
		})
		if !ok || !isPlainCoordinate(f.Name+t.version) {
			continue
		}
		s := p.stepTo(model.Override, f, t)
		old, next := f.Name+":"+f.Version, f.Name+":"+t.version
		at := slices.IndexFunc(lines, func(line string) bool {
			return !strings.HasPrefix(strings.TrimSpace(line), "//") && (strings.Contains(line, old+`"`) || strings.Contains(line, old+"'"))
		})
		switch {
		case ofPlugins:
			s.Method = model.Bump
			s.warn("Upgrade the Gradle plugin that brings it in, then write the locks again.")
		case at >= 0 && len(group) == 1:
			s.Method, s.Command, s.Edit = model.Bump, relock, &model.Edit{File: script, Line: at + 1, Old: old, New: next}
		default:
			// Groovy and Kotlin read this alike.
			s.Command, s.Edit = relock, &model.Edit{File: script, New: `configurations.all { resolutionStrategy.force("` + next + `") }`}
			s.warn("The build script was not run: if a catalog, platform or plugin sets this version, change it there.")
		}
		steps = append(steps, s)
	}
	return steps
}

// gradleProgram gives the nearest wrapper, as seen from dir.
func (p *project) gradleProgram(dir string) string {
	for up := "./"; ; up, dir = strings.TrimPrefix(up, "./")+"../", path.Dir(dir) {
		if _, err := fs.Stat(p.tree, path.Join(dir, "gradlew")); err == nil {
			return up + "gradlew"
		}
		if dir == "." {
			return "gradle"
		}
	}
}

func (p *project) gradleDir() string {
	return path.Clean(strings.TrimSuffix(path.Dir(p.lockfile.Path), model.GradleLockFolder))
}

func (p *project) gradleRelock() string {
	return commandIn(p.gradleDir(), []string{p.gradleProgram(p.gradleDir()), "dependencies", "--write-locks"})
}
