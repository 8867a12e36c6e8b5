package usage

import (
	"go/parser"
	"go/token"
	"strconv"

	"github.com/org/agent-audit/internal/model"
)

func golang() *language {
	return &language{
		name:      "Go",
		sources:   []string{".go"},
		scan:      scanGo,
		separator: "/",
		names: func(p *model.Package) importNames {
			return importNames{certain: append(aliases(p), p.Name)}
		},
		selfWiring: func(string) bool { return false },
		unsure: func(_ *graph, p *model.Package) string {
			// A tidy go.mod requires nothing idly, whether for a tool, a generator or another module.
			if !p.Direct {
				return "go.mod does not say what needs " + p.Name
			}
			return ""
		},
	}
}

// goImport is an import and the name that the file gives it, if any.
type goImport struct {
	path, name string
	at         int
}

func (s *scanner) goImports() (imports []goImport, err error) {
	syntax, err := parser.ParseFile(token.NewFileSet(), "", s.text, parser.ImportsOnly|parser.SkipObjectResolution)
	for _, spec := range syntax.Imports {
		imported := goImport{at: min(int(spec.Path.Pos()-syntax.FileStart), len(s.text))}
		imported.path, _ = strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			imported.name = spec.Name.Name
		}
		imports = append(imports, imported)
	}
	return imports, err
}

func scanGo(s *scanner) {
	imports, err := s.goImports()
	if err != nil {
		s.blinded(0, "is not valid Go")
	}
	for _, imported := range imports {
		s.imports(imported.path, imported.at)
	}
	for at := indexFrom(s.text, 0, "go:generate"); at < len(s.text); at = indexFrom(s.text, at, "go:generate") {
		end := indexFrom(s.text, at, "\n")
		s.words(span{at, end})
		at = end
	}
}
