package lockfiles

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// A format is one kind of dependency file.
type format struct {
	ecosystem model.Ecosystem
	// matches is given a path in lower case.
	matches func(file string) bool
	// read is given all the matching files at once, since some refer to each other.
	read func(s *scan, files []string)
}

// lockFormats are read first, and mark the manifests that they cover.
func lockFormats() []format {
	return []format{
		{model.NPM, named("package-lock.json", "npm-shrinkwrap.json"), each(readPackageLock)},
		{model.NPM, named("yarn.lock"), each(readYarnLock)},
		{model.NPM, named("pnpm-lock.yaml"), each(readPNPMLock)},
		{model.NPM, named("bun.lock"), each(readBunLock)},
		{model.NPM, named("bun.lockb"), refuseBinaryBunLocks},

		{model.PyPI, named("uv.lock"), each(readUVLock)},
		{model.PyPI, named("poetry.lock"), each(readPoetryLock)},
		{model.PyPI, named("pdm.lock"), each(readPDMLock)},
		{model.PyPI, named("pipfile.lock"), each(readPipfileLock)},
		{model.PyPI, isPylock, each(readPylock)},

		{model.Go, named("go.mod", "go.work"), readGoModules},
		{model.Cargo, named("cargo.lock"), each(readCargoLock)},
		{model.Maven, isGradleLock, each(readGradleLock)},
		{model.Maven, named("pom.xml"), listPOMs},
	}
}

// manifestFormats are read only where no lockfile covers them.
func manifestFormats() []format {
	return []format{
		{model.NPM, named("package.json"), readUnlockedJS},

		{model.PyPI, isPythonManifest, readPythonManifests},

		{model.Cargo, named("cargo.toml"), readCargoManifests},
		{model.Maven, named("build.gradle", "build.gradle.kts"), each(readGradleBuild)},
	}
}

// readText has lower limits for the formats in which a short line makes a whole entry.
func readText(fsys fs.FS, file string) ([]byte, error) {
	switch strings.ToLower(path.Ext(file)) {
	case ".json", ".yaml", ".toml", ".lock":
		return sandbox.ReadText(fsys, file)
	}
	data, err := sandbox.ReadFile(fsys, file, 8<<20)
	if err != nil {
		return nil, err
	}
	if bytes.Count(data, []byte("\n")) > document.MaxEntries {
		return nil, fmt.Errorf("longer than the limit of %d lines", document.MaxEntries)
	}
	return sandbox.Text(data)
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
	return func(file string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(file, name) && path.Base(file) == name })
	}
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
