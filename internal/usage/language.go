package usage

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// language is what differs between the ecosystems.
type language struct {
	name string
	// sources are the extensions that scan understands.
	sources []string
	// texts are the extensions of other files that can load a package; they are searched for names.
	texts []string
	scan  func(*scanner)
	// separator divides an import into the parts that names are matched by.
	separator string
	// names gives what a package is imported as.
	names func(*model.Package) importNames
	// selfWiring tells the packages that work without being imported.
	selfWiring func(name string) bool
	// unsure says why a package that was not seen may be imported all the same, or gives "". It may be nil.
	unsure func(*graph, *model.Package) string
}

// importNames are the beginnings of the imports that mean a package.
type importNames struct {
	certain []string
	// guessed count only where no package is certain to have the name.
	guessed []string
	// words mean the package in configuration only, as its commands do.
	words []string
}

func languageOf(ecosystem model.Ecosystem) *language {
	switch ecosystem {
	case model.NPM:
		return javaScript()
	case model.PyPI:
		return python()
	case model.Go:
		return golang()
	case model.Cargo:
		return rust()
	}
	return java()
}

// aliases gives the other names that manifests give to a package.
func aliases(p *model.Package) (names []string) {
	for _, declaration := range p.Declarations {
		if declaration.Alias != "" && !slices.Contains(names, declaration.Alias) {
			names = append(names, declaration.Alias)
		}
	}
	return names
}

// table reads lines of a name and its values.
func table(text string) map[string][]string {
	rows := map[string][]string{}
	for row := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' }) {
		if fields := strings.Fields(row); len(fields) > 0 {
			rows[fields[0]] = fields[1:]
		}
	}
	return rows
}

// matchesAny reports whether name fits one of the patterns, which may begin and end with a star.
func matchesAny(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		pattern, anyStart := strings.CutPrefix(pattern, "*")
		pattern, anyEnd := strings.CutSuffix(pattern, "*")
		if name == pattern || anyStart && strings.HasSuffix(name, pattern) || anyEnd && strings.HasPrefix(name, pattern) ||
			anyStart && anyEnd && strings.Contains(name, pattern) {
			return true
		}
	}
	return false
}

// isTest goes by each ecosystem's habits of naming.
func isTest(ecosystem model.Ecosystem, file string) bool {
	dir, base := path.Split(file)
	switch {
	case strings.HasSuffix(base, ".go"):
		return strings.HasSuffix(base, "_test.go") || strings.Contains("/"+dir, "/testdata/")
	case ecosystem == model.Maven && strings.Contains("/"+dir, "/src/"):
		_, rest, _ := strings.Cut("/"+dir, "/src/")
		set, _, _ := strings.Cut(rest, "/")
		return strings.HasPrefix(set, "test") || strings.HasSuffix(set, "Test") || set == "it"
	case strings.Contains(base, ".test."), strings.Contains(base, ".spec."), strings.Contains(base, ".cy."), strings.Contains(base, ".e2e-spec."),
		strings.HasPrefix(base, "test_"), strings.HasSuffix(base, "_test.py"), base == "conftest.py", base == "tests.py", base == "tests.rs":
		return true
	}
	for folder := range strings.SplitSeq(dir, "/") {
		switch folder {
		case "test", "tests", "__test__", "__tests__", "__mocks__", "e2e", "cypress":
			return true
		}
	}
	return false
}
