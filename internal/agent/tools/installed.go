package tools

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/module"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/model"
)

// installed gives the copy of a package beside its lockfile, if that copy says it has the locked version.
func installed(checkout *guard.Root, m member) *guard.Root {
	dir, p := path.Dir(m.lockfile.Path), m.pkg()
	// Names come from the lockfile, and must not lead out of the folder of packages.
	if !fs.ValidPath(p.Name) || p.Name == "." || strings.ContainsAny(p.Version, `/\`) {
		return nil
	}
	switch m.lockfile.Ecosystem {
	case model.NPM:
		return inNodeModules(checkout, dir, m)
	case model.PyPI:
		return inEnvironment(checkout, dir, p)
	case model.Go:
		if bytes.Contains(append([]byte("\n"), readInstalled(checkout, path.Join(dir, "vendor"), "modules.txt")...), []byte("\n# "+p.Name+" "+goVersion(p.Version)+"\n")) {
			if root, err := checkout.Installed(path.Join(dir, "vendor", p.Name)); err == nil {
				return root
			}
		}
	case model.Cargo:
		for _, name := range []string{p.Name, p.Name + "-" + p.Version} {
			var manifest struct{ Package identity }
			crate := path.Join(dir, "vendor", name)
			if toml.Unmarshal(readInstalled(checkout, crate, "Cargo.toml"), &manifest) == nil && manifest.Package == (identity{p.Name, p.Version}) {
				root, _ := checkout.Installed(crate)
				return root
			}
		}
	}
	return nil
}

type identity struct{ Name, Version string }

func inNodeModules(checkout *guard.Root, dir string, m member) *guard.Root {
	p, modules := m.pkg(), path.Join(dir, "node_modules")
	holders := []string{modules}
	for _, dependent := range model.NewTracer(m.lockfile.Packages).Dependents(m.index) {
		holders = append(holders, path.Join(modules, m.lockfile.Packages[dependent].Name, "node_modules"))
	}
	// pnpm links packages into node_modules from here.
	for _, name := range namesInstalled(checkout, path.Join(modules, ".pnpm")) {
		if strings.HasPrefix(name, strings.ReplaceAll(p.Label(), "/", "+")) {
			holders = append(holders, path.Join(modules, ".pnpm", name, "node_modules"))
		}
	}
	for _, holder := range holders {
		var manifest identity
		folder := path.Join(holder, p.Name)
		if json.Unmarshal(readInstalled(checkout, folder, "package.json"), &manifest) == nil && manifest == (identity{p.Name, p.Version}) {
			root, _ := checkout.Installed(folder)
			return root
		}
	}
	return nil
}

// inEnvironment gives the files that a distribution's RECORD lists, out of those of all packages.
func inEnvironment(checkout *guard.Root, dir string, p *model.Package) *guard.Root {
	var sites []string
	for _, environment := range []string{".venv", "venv", "env"} {
		sites = append(sites, path.Join(dir, environment, "Lib/site-packages"))
		for _, python := range namesInstalled(checkout, path.Join(dir, environment, "lib")) {
			sites = append(sites, path.Join(dir, environment, "lib", python, "site-packages"))
		}
	}
	for _, site := range sites {
		for _, entry := range namesInstalled(checkout, site) {
			if name, ok := strings.CutSuffix(entry, "-"+p.Version+".dist-info"); !ok || model.PyPI.Normalize(name) != p.Name {
				continue
			}
			rows, _ := csv.NewReader(bytes.NewReader(readInstalled(checkout, site, entry+"/RECORD"))).ReadAll()
			var files []string
			for _, row := range rows {
				files = append(files, row[0])
			}
			if root, err := checkout.Installed(site); err == nil && len(files) > 0 {
				return root.Only(files)
			}
		}
	}
	return nil
}

func readInstalled(checkout *guard.Root, dir, name string) (text []byte) {
	if root, err := checkout.Installed(dir); err == nil {
		text, _ = root.Read(name)
	}
	return text
}

func namesInstalled(checkout *guard.Root, dir string) []string {
	if root, err := checkout.Installed(dir); err == nil {
		return root.Names()
	}
	return nil
}

// cached gives a release from the user's Go or Cargo cache.
func cached(release model.Release, getenv func(string) string) *guard.Root {
	if getenv == nil {
		return nil
	}
	var dirs []string
	switch release.Ecosystem {
	case model.Go:
		gopath, _, _ := strings.Cut(getenv("GOPATH"), string(filepath.ListSeparator))
		cache := cmp.Or(getenv("GOMODCACHE"), filepath.Join(cmp.Or(gopath, filepath.Join(getenv("HOME"), "go")), "pkg", "mod"))
		name, nameErr := module.EscapePath(release.Name)
		version, versionErr := module.EscapeVersion(goVersion(release.Version))
		if nameErr == nil && versionErr == nil {
			dirs = []string{filepath.Join(cache, name+"@"+version)}
		}
	case model.Cargo:
		cache := filepath.Join(cmp.Or(getenv("CARGO_HOME"), filepath.Join(getenv("HOME"), ".cargo")), "registry", "src")
		registries, _ := os.ReadDir(cache)
		for _, registry := range registries {
			if crate := release.Name + "-" + release.Version; !strings.ContainsAny(crate, `/\`) {
				dirs = append(dirs, filepath.Join(cache, registry.Name(), crate))
			}
		}
	}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.IsAbs(dir) {
			return guard.Dependency(os.DirFS(dir))
		}
	}
	return nil
}

func goVersion(version string) string { return "v" + strings.TrimPrefix(version, "v") }
