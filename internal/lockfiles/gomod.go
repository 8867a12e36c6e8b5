package lockfiles

import (
	"errors"
	goversion "go/version"
	"io/fs"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// goModule is a parsed go.mod.
type goModule struct {
	*file
	syntax *modfile.File
	// build is shared by the modules of a workspace.
	build *goBuild
}

// goPin is a module version and the line that states it.
type goPin struct {
	module.Version
	file string
	line int
}

func (s *scan) openGoModule(name string) *goModule {
	f, err := s.open(name)
	if err != nil {
		s.report(name, err)
		return nil
	}
	syntax, err := modfile.Parse(name, f.text, nil)
	if err != nil {
		s.report(name, goSyntaxError(err))
		return nil
	}
	return &goModule{file: f, syntax: syntax}
}

func goSyntaxError(err error) error {
	if list, ok := errors.AsType[modfile.ErrorList](err); ok && len(list) > 0 {
		return document.Errorf(list[0].Pos.Line, "invalid or truncated: %v", list[0].Err)
	}
	return err
}

func (m *goModule) read() {
	graph := model.Graph{Nodes: make([]model.Package, 0, len(m.syntax.Require)+1)}
	sums, hasSums := m.readSums()
	// An empty go.mod is a usual way to keep a folder out of a module, but such a folder has no sums.
	if len(m.syntax.Require) == 0 && m.syntax.Module == nil && len(sums.highest) > 0 {
		m.problem(m.path, 0, "names no module, yet has a go.sum; the file may be truncated")
	}
	add := func(pin goPin) int {
		p := m.build.resolve(pin)
		p.Hash = sums.hashes[module.Version{Path: p.Name, Version: p.Version}]
		if p.File == m.path {
			p.File = ""
		}
		return graph.Add(p)
	}

	listed := map[string]bool{}
	for _, require := range m.syntax.Require {
		node := add(goPin{require.Mod, m.path, require.Syntax.Start.Line})
		listed[require.Mod.Path], listed[graph.Nodes[node].Name] = true, true
		declaration := model.Declaration{Manifest: m.path, Range: require.Mod.Version}
		if graph.Nodes[node].Name != require.Mod.Path {
			declaration.Alias = require.Mod.Path
		}
		graph.Declare(node, declaration)
		graph.Nodes[node].Direct = !require.Indirect
	}
	// Only since Go 1.17 does go.mod list every module of the build.
	if m.syntax.Go == nil || goversion.Compare("go"+m.syntax.Go.Version, "go1.17") < 0 {
		if !hasSums && len(graph.Nodes) > 0 {
			m.problem(m.path, 0, "is older than Go 1.17 and has no go.sum, so its indirect modules are unknown; run `go mod tidy`")
		}
		for _, pin := range sums.highest {
			if !listed[pin.Path] {
				add(pin)
			}
		}
	}
	if !m.build.hasToolchain {
		m.addStandardLibrary(&graph, m.syntax.Toolchain)
	}
	m.emit(m.path, model.Go, model.ManagerGo, &graph)
}

// goSums is what go.sum says of the modules whose code was downloaded.
type goSums struct {
	hashes  map[module.Version]string
	highest map[string]goPin
}

func (m *goModule) readSums() (goSums, bool) {
	sums := goSums{map[module.Version]string{}, map[string]goPin{}}
	name := m.beside("go.sum")
	f, err := m.open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return sums, false
	} else if err != nil {
		m.report(name, err)
		return sums, true
	}
	for number, line := range f.lines() {
		modulePath, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		version, hash, _ := strings.Cut(rest, " ")
		switch {
		case modulePath == "":
		case !strings.HasSuffix(hash, "="):
			m.problem(name, number, "expected a module, a version and a hash; the file may be truncated")
			return sums, true
		case !strings.HasSuffix(version, "/go.mod"):
			pin := goPin{module.Version{Path: modulePath, Version: version}, name, number}
			sums.hashes[pin.Version] = hash
			keepHighest(sums.highest, pin)
		}
	}
	return sums, true
}

func keepHighest(pins map[string]goPin, pin goPin) {
	if held, found := pins[pin.Path]; !found || semver.Compare(pin.Version.Version, held.Version.Version) > 0 {
		pins[pin.Path] = pin
	}
}

// addStandardLibrary uses the toolchain line alone: the go line is a minimum, not what is installed.
func (f *file) addStandardLibrary(graph *model.Graph, toolchain *modfile.Toolchain) {
	if toolchain == nil || !goversion.IsValid(toolchain.Name) {
		f.note("", 0, "Go's standard library is audited only where go.mod or go.work has a toolchain line")
		return
	}
	node := graph.Add(model.Package{Name: model.Stdlib, Version: toolchainVersion(toolchain.Name), Line: toolchain.Syntax.Start.Line})
	graph.Declare(node, model.Declaration{Manifest: f.path})
}

// toolchainVersion spells a name such as go1.21rc2 as the advisories do: v1.21.0-rc.2.
func toolchainVersion(name string) string {
	release, _, _ := strings.Cut(strings.TrimPrefix(name, "go"), "-")
	for _, stage := range []string{"beta", "rc"} {
		if number, count, found := strings.Cut(release, stage); found {
			return semver.Canonical("v"+number) + "-" + stage + "." + count
		}
	}
	return semver.Canonical("v" + release)
}
