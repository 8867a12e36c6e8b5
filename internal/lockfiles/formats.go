package lockfiles

import (
	"path"
	"slices"
	"strings"
)

// A format is one kind of dependency file.
type format struct {
	// matches is given a path in lower case.
	matches func(file string) bool
	// read is given all the matching files at once, since some refer to each other.
	read func(s *scan, files []string)
}

// lockFormats are read first, and mark the manifests that they cover.
func lockFormats() []format {
	return []format{
		{named("package-lock.json", "npm-shrinkwrap.json"), each(readPackageLock)},
		{named("yarn.lock"), each(readYarnLock)},
		{named("pnpm-lock.yaml"), each(readPNPMLock)},
		{named("bun.lock"), each(readBunLock)},
		{named("bun.lockb"), refuseBinaryBunLocks},

		{named("uv.lock"), each(readUVLock)},
		{named("poetry.lock"), each(readPoetryLock)},
		{named("pdm.lock"), each(readPDMLock)},
		{named("pipfile.lock"), each(readPipfileLock)},
		{isPylock, each(readPylock)},

		{named("go.mod", "go.work"), readGoModules},
		{named("cargo.lock"), each(readCargoLock)},
		{isGradleLock, each(readGradleLock)},
		{named("pom.xml"), listPOMs},
	}
}

// manifestFormats are read only where no lockfile covers them.
func manifestFormats() []format {
	return []format{
		{named("package.json"), readUnlockedJS},

		{isPythonManifest, readPythonManifests},

		{named("cargo.toml"), readCargoManifests},
		{named("build.gradle", "build.gradle.kts"), each(readGradleBuild)},
	}
}

// IsDependencyFile reports whether a scan would read a file of this name.
func IsDependencyFile(file string) bool {
	return matchesAny(slices.Concat(lockFormats(), manifestFormats()), file)
}

func matchesAny(formats []format, file string) bool {
	lower := strings.ToLower(file)
	return slices.ContainsFunc(formats, func(f format) bool { return f.matches(lower) })
}

func named(names ...string) func(string) bool {
	return func(file string) bool { return slices.Contains(names, path.Base(file)) }
}

// each reads files one by one, in parallel. A reader's error becomes a problem of its file.
func each(read func(*file) error) func(*scan, []string) {
	return func(s *scan, files []string) {
		for _, name := range files {
			s.tasks.Go(func() error {
				f, err := s.open(name)
				if err == nil {
					err = read(f)
				}
				s.report(name, err)
				return nil
			})
		}
	}
}

func listPOMs(s *scan, files []string) {
	s.update(func(inventory *Inventory) { inventory.POMs = files })
}
