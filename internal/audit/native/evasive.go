package native

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// IsGoSource reports whether a file is of a kind that goes into a Go program.
func IsGoSource(name string) bool {
	return slices.Contains([]string{".go", ".s", ".syso"}, strings.ToLower(path.Ext(name)))
}

// FirstEvasive gives the first source file, among or below the names, whose calls govulncheck can miss, or "".
func FirstEvasive(tree fs.FS, names []string) (found string) {
	for _, top := range names {
		_ = fs.WalkDir(tree, top, func(name string, entry fs.DirEntry, err error) error {
			removed := sandbox.IsAbsent(err)
			if err != nil && !removed || err == nil && !entry.IsDir() && IsGoSource(name) && isEvasive(tree, name) {
				found = name
				return fs.SkipAll
			}
			return nil
		})
		if found != "" {
			break
		}
	}
	return found
}

func isEvasive(tree fs.FS, name string) bool {
	// A vendored copy may differ from the module, and `go run` takes files that the analysis passes over.
	if path.Ext(name) != ".go" || isSetAside(name) || slices.Contains(strings.Split(name, "/"), "node_modules") {
		return true
	}
	text, err := sandbox.ReadText(tree, name)
	if err != nil || bytes.Contains(text, []byte("//go:build ignore")) || bytes.Contains(text, []byte("+build ignore")) {
		return true
	}
	source, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	// Templates call methods by name, and go:linkname needs unsafe.
	return err != nil || slices.ContainsFunc(source.Imports, func(spec *ast.ImportSpec) bool {
		imported, _ := strconv.Unquote(spec.Path.Value)
		return slices.Contains([]string{"unsafe", "reflect", "plugin", "C", "text/template", "html/template"}, imported)
	})
}
