package lockfiles

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// goBuild is how the go command picks versions for a workspace, or for a module on its own.
type goBuild struct {
	selected     map[string]goPin
	replacements map[module.Version]goPin
	members      map[string]bool
	hasToolchain bool
}

func readGoModules(s *scan, files []string) {
	var workspaces, order []string
	modules := map[string]*goModule{}
	for _, name := range files {
		if strings.EqualFold(path.Base(name), "go.work") {
			workspaces = append(workspaces, name)
		} else if m := s.openGoModule(name); m != nil {
			modules[name], order = m, append(order, name)
		}
	}
	// The nearest workspace claims a module, so the deepest go first.
	slices.SortStableFunc(workspaces, func(a, b string) int { return strings.Count(b, "/") - strings.Count(a, "/") })
	for _, name := range workspaces {
		members, err := s.readGoWork(name, modules)
		s.report(name, err)
		order = append(order, members...)
	}
	for _, name := range order {
		m := modules[name]
		if m.build == nil {
			newGoBuild([]*goModule{m})
		}
		s.tasks.Go(func() error { m.read(); return nil })
	}
}

// readGoWork joins the modules that a go.work uses. It gives those that were not yet among modules.
func (s *scan) readGoWork(name string, modules map[string]*goModule) (added []string, err error) {
	f, err := s.open(name)
	if err != nil {
		return nil, err
	}
	work, err := modfile.ParseWork(name, f.text, nil)
	if err != nil {
		return nil, goSyntaxError(err)
	}
	var members []*goModule
	for _, use := range work.Use {
		manifest := f.beside(use.Path, "go.mod")
		if path.IsAbs(use.Path) || !sandbox.IsInside(manifest) {
			f.problem(name, use.Syntax.Start.Line, "uses %s, which lies outside the scanned folder", use.Path)
			continue
		}
		if modules[manifest] == nil && !s.excluded(manifest) {
			if m := s.openGoModule(manifest); m != nil {
				modules[manifest], added = m, append(added, manifest)
			}
		}
		if m := modules[manifest]; m != nil && m.build == nil {
			members = append(members, m)
		}
	}
	build := newGoBuild(members)
	build.replace(name, work.Replace)

	var graph model.Graph
	if build.hasToolchain = work.Toolchain != nil; build.hasToolchain {
		f.addStandardLibrary(&graph, work.Toolchain)
	}
	f.emit(name, model.Go, model.ManagerGo, &graph)
	return added, nil
}

// newGoBuild selects the highest version that any of the modules requires, and assigns itself to them.
func newGoBuild(modules []*goModule) *goBuild {
	build := &goBuild{selected: map[string]goPin{}, replacements: map[module.Version]goPin{}, members: map[string]bool{}}
	for _, m := range modules {
		m.build = build
		if m.syntax.Module != nil {
			build.members[m.syntax.Module.Mod.Path] = true
		}
		for _, require := range m.syntax.Require {
			keepHighest(build.selected, goPin{require.Mod, m.path, require.Syntax.Start.Line})
		}
		build.replace(m.path, m.syntax.Replace)
	}
	return build
}

func (b *goBuild) replace(file string, replacements []*modfile.Replace) {
	for _, replacement := range replacements {
		b.replacements[replacement.Old] = goPin{replacement.New, file, replacement.Syntax.Start.Line}
	}
}

// resolve gives the package that is built for a required module.
func (b *goBuild) resolve(pin goPin) model.Package {
	if selected, found := b.selected[pin.Path]; found && selected.Version != pin.Version {
		pin = selected
	}
	source := model.Registry
	switch target := cmp.Or(b.replacements[pin.Version], b.replacements[module.Version{Path: pin.Path}]); {
	case b.members[pin.Path], target.Path != "" && target.Version.Version == "":
		source = model.Local
	case target.Path != "":
		pin = target
	}
	return model.Package{Name: pin.Path, Version: pin.Version.Version, Source: source, Scope: model.Prod, File: pin.file, Line: pin.line}
}
