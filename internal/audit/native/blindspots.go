package native

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

// goPackage is what `go list` says of a package.
type goPackage struct {
	ImportPath, Dir                  string
	Standard                         bool
	GoFiles, IgnoredGoFiles, Imports []string
}

// importGraph follows imports whatever the build constraints say.
type importGraph struct {
	source   *goSource
	module   *goModule
	packages map[string]*goPackage
	// folders are those of the module's own packages.
	folders map[string]bool
	// reachedFrom holds, for each package that unanalysed code can reach, the file that does.
	reachedFrom map[string]string
	queue       []string
}

// blindSpots finds the packages that code which govulncheck did not see can reach: tests, cgo, and
// files for other systems or build tags, also those of dependencies.
func (m *goModule) blindSpots(ctx context.Context, source *goSource) (reachedFrom map[string]string, err error) {
	g := &importGraph{source: source, module: m, packages: map[string]*goPackage{}, folders: map[string]bool{}, reachedFrom: map[string]string{}}
	for _, name := range source.files[m.dir] {
		g.folders[path.Dir(name)] = true
	}
	if err := g.list(ctx, "./..."); err != nil {
		return nil, err
	}
	analysed := map[string]*goPackage{}
	for _, p := range g.packages {
		analysed[p.Dir] = p
	}
	for _, name := range source.files[m.dir] {
		p := analysed[source.path(path.Dir(name))]
		if p != nil && slices.Contains(p.GoFiles, path.Base(name)) {
			continue
		}
		imports, isBuilt := importsOf(source.path(name))
		if strings.HasSuffix(name, "_test.go") {
			// What the project's packages export has been analysed.
			imports = slices.DeleteFunc(imports, func(imported string) bool {
				return g.packages[imported] != nil && g.isOwn(g.packages[imported])
			})
		} else if isBuilt && p != nil {
			// The file may call its package's unexported functions.
			imports = append(imports, p.Imports...)
		}
		g.reach(name, imports)
	}
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		if p := g.packages[name]; !g.isOwn(p) {
			g.reachIgnored(p, "")
		}
	}
	for len(g.queue) > 0 {
		if err := g.widen(ctx); err != nil {
			return nil, err
		}
	}
	return g.reachedFrom, nil
}

func (g *importGraph) isOwn(p *goPackage) bool {
	dir, err := filepath.Rel(g.source.path("."), p.Dir)
	return err == nil && g.folders[dir]
}

func (g *importGraph) reach(file string, imports []string) {
	for _, imported := range imports {
		if g.reachedFrom[imported] == "" && isPackagePath(imported) {
			g.reachedFrom[imported], g.queue = file, append(g.queue, imported)
		}
	}
}

// isPackagePath keeps a flag, a pattern or a folder out of the arguments of go.
func isPackagePath(text string) bool {
	return module.CheckImportPath(text) == nil && !strings.Contains(text, "...") &&
		!slices.Contains([]string{"C", "all", "std", "cmd", "tool", "work"}, text)
}

func (g *importGraph) reachIgnored(p *goPackage, from string) {
	for _, name := range p.IgnoredGoFiles {
		if !p.Standard && !strings.HasSuffix(name, "_test.go") {
			imports, _ := importsOf(filepath.Join(p.Dir, name))
			g.reach(cmp.Or(from, p.ImportPath+"/"+name), imports)
		}
	}
}

// widen follows the imports of the packages that were reached last.
func (g *importGraph) widen(ctx context.Context) error {
	reached := g.queue
	g.queue = nil
	if missing := slices.DeleteFunc(slices.Clone(reached), func(name string) bool { return g.packages[name] != nil }); len(missing) > 0 {
		if err := g.list(ctx, missing...); err != nil {
			return err
		}
	}
	for _, name := range reached {
		host, _, _ := strings.Cut(name, "/")
		if p := g.packages[name]; p != nil && p.Dir != "" {
			g.reach(g.reachedFrom[name], p.Imports)
			g.reachIgnored(p, g.reachedFrom[name])
		} else if strings.Contains(host, ".") {
			return fmt.Errorf("%s was not analysed and needs %s, which cannot be loaded", g.reachedFrom[name], name)
		}
	}
	return nil
}

func (g *importGraph) list(ctx context.Context, patterns ...string) error {
	command := g.module.command
	command.Program = "go"
	command.Args = append([]string{"list", "-e", "-deps", "-json=ImportPath,Dir,Standard,GoFiles,IgnoredGoFiles,Imports", "--"}, patterns...)
	output, err := g.source.scratch.Run(ctx, command)
	if err != nil {
		return err
	}
	if output.ExitCode != 0 {
		return goFailure(g.source, output)
	}
	for decoder := jsontext.NewDecoder(bytes.NewReader(output.Stdout)); decoder.PeekKind() != 0; {
		p := new(goPackage)
		if err := json.UnmarshalDecode(decoder, p); err != nil {
			return fmt.Errorf("the output of go list cannot be read: %w", err)
		}
		g.packages[p.ImportPath] = p
	}
	return nil
}

// importsOf gives nothing for a file that no build has: a broken one, or a script marked "ignore".
func importsOf(file string) (imports []string, isBuilt bool) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly|parser.ParseComments)
	if err != nil {
		return nil, false
	}
	for _, group := range parsed.Comments {
		for _, comment := range group.List {
			if condition, err := constraint.Parse(comment.Text); err == nil && comment.Pos() < parsed.Package && condition.String() == "ignore" {
				return nil, false
			}
		}
	}
	for _, spec := range parsed.Imports {
		imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
	}
	return imports, true
}
