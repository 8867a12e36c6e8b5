package lockfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func isPythonManifest(file string) bool {
	return isRequirements(file) || slices.Contains([]string{"pyproject.toml", "pipfile", "setup.cfg", "setup.py"}, path.Base(file))
}

// readPythonManifests reads requirements files together with the other manifests, and after the
// lockfiles, because any of them may be the lockfile or the manifest of another.
func readPythonManifests(s *scan, files []string) {
	var projects []*pyProject
	var lists []string
	for _, name := range files {
		switch strings.ToLower(path.Base(name)) {
		case "pyproject.toml":
			projects = append(projects, s.readPyProject(name))
		case "pipfile":
			projects = append(projects, s.readPipfile(name))
		case "setup.cfg", "setup.py":
			projects = append(projects, s.readSetupFile(name))
		default:
			lists = append(lists, name)
		}
	}
	for _, p := range projects {
		for _, name := range p.listFiles {
			lists = append(lists, path.Join(path.Dir(p.path), name))
		}
	}
	set := s.loadRequirements(lists)
	set.read(s.pythonPins())

	// described holds the folders whose dependencies are stated somewhere.
	pins, described := s.pythonPins(), map[string]bool{}
	for _, r := range set.files {
		described[path.Dir(r.path)] = true
	}
	workspaces := map[string]*pyProject{}
	for _, p := range projects {
		if len(p.requests) > 0 && p.computedAt == 0 || len(p.listFiles) > 0 {
			described[path.Dir(p.path)] = true
		}
		if p.root.Get("tool", "uv", "workspace") != nil {
			workspaces[path.Dir(p.path)] = p
		}
	}
	for _, p := range projects {
		dir := path.Dir(p.path)
		nearby := path.Join(dir, "requirements")
		if s.isCovered(p.path) {
			continue
		}
		if p.computedAt > 0 && (described[dir] || described[nearby] || pins[dir] != nil) {
			s.note(p.path, p.computedAt, "its dependencies are computed by code, which is never run; the files beside it were audited instead")
		} else if p.computedAt > 0 {
			s.problem(p.path, p.computedAt, "its dependencies are computed by code, which is never run; commit a lockfile or a requirements.txt beside it")
		}
		p.inheritSources(workspaces)
		if !pins.answer(p.requests, dir, nearby) {
			p.handOn()
		}
	}
}

// inheritSources applies the sources of the nearest uv workspace above the project.
func (p *pyProject) inheritSources(workspaces map[string]*pyProject) {
	for dir := path.Dir(p.path); dir != "."; {
		if dir = path.Dir(dir); workspaces[dir] != nil {
			p.applySources(workspaces[dir].root.Get("tool", "uv", "sources"))
			return
		}
	}
}

// handOn passes the project to the resolver.
func (p *pyProject) handOn() {
	manifest := model.Manifest{Path: p.path, Ecosystem: model.PyPI, Manager: p.manager, Runtime: p.runtime}
	for _, r := range p.requests {
		manifest.Requests = append(manifest.Requests, r.Request)
	}
	for _, r := range p.constraints {
		if r.Range != "" {
			manifest.Constraints = append(manifest.Constraints, r.Request)
		}
	}
	p.unlocked(manifest)
}

// pyPins holds the locked versions of each package, by the folder of their lockfile.
type pyPins map[string]map[string][]string

func (s *scan) pythonPins() pyPins {
	pins := pyPins{}
	s.update(func(inventory *Inventory) {
		for _, lockfile := range inventory.Lockfiles {
			if lockfile.Ecosystem == model.PyPI {
				pins.add(path.Dir(lockfile.Path), lockfile.Packages)
			}
		}
	})
	return pins
}

func (pins pyPins) add(dir string, packages []model.Package) {
	if pins[dir] == nil {
		pins[dir] = map[string][]string{}
	}
	for _, p := range packages {
		pins[dir][p.Name] = append(pins[dir][p.Name], p.Version)
	}
}

// answer reports whether the lockfiles in some folders have a fitting version for every request.
func (pins pyPins) answer(requests []pyRequest, dirs ...string) bool {
	return !slices.ContainsFunc(requests, func(r pyRequest) bool {
		return !slices.ContainsFunc(dirs, func(dir string) bool { return slices.ContainsFunc(pins[dir][r.Name], r.accepts) })
	})
}
