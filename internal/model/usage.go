package model

// UsageLevel says how close the project's own code comes to a package.
type UsageLevel string

// The usage levels.
const (
	Called       UsageLevel = "called"
	Imported     UsageLevel = "imported"
	Indirect     UsageLevel = "indirect"
	UnknownUsage UsageLevel = "unknown"
	NotImported  UsageLevel = "not-imported"
	NotCalled    UsageLevel = "not-called"
)

// Closeness orders usage levels: the closer the project's code comes, the higher.
func (l UsageLevel) Closeness() int {
	return rank(l, NotCalled, NotImported, UnknownUsage, Indirect, Imported, Called)
}

// tier is Closeness with the levels that all mean "may be in use" as one: a logging library that a
// framework loads is no less urgent than a package that the project imports.
func (l UsageLevel) tier() int {
	if l == Indirect || l == UnknownUsage {
		l = Imported
	}
	return l.Closeness()
}

// Usage is what code, not a model, found out about a package's use.
type Usage struct {
	Level    UsageLevel `json:"level"`
	Evidence []Evidence `json:"evidence"`
	// Through names the imported direct dependencies that bring an indirect package in. Evidence is their imports.
	Through []string `json:"through,omitempty"`
	// TestsOnly says that every import, of the package or of what brings it in, stands in a test.
	TestsOnly bool `json:"tests_only,omitzero"`
	// Symbols are the places where a name that the advisory gives appears, each quoting that name.
	Symbols []Evidence `json:"symbols,omitempty"`
	// Reason says why the level is unknown, or why govulncheck could not tell whether a flaw is called.
	Reason string `json:"reason,omitzero"`
	// Files lists, sorted, every file that imports or names the package or a dependency that leads to it.
	// It is made only for the agent. Findings share the list: do not change it.
	Files []string `json:"-"`
}

// Evidence is a place in the source.
type Evidence struct {
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Quote string `json:"quote,omitzero"`
	// Dependency is the name@version whose source holds Path; it is empty for the project's own files.
	Dependency string `json:"dependency,omitzero"`
}
