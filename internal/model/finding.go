package model

import (
	"cmp"
	"slices"
	"time"
)

// Severity is an advisory's rating.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Unrated  Severity = "unrated"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Severities lists them, worst first. Unrated stands beside high because the gate counts it so.
var Severities = []Severity{Critical, High, Unrated, Medium, Low}

// Rank orders severities: the worse, the higher.
func (s Severity) Rank() int {
	return rank(s, Low, Medium, Unrated, High, Critical)
}

// Kind tells flaws from the other things that an audit reports.
type Kind string

// The kinds of finding.
const (
	Vulnerability Kind = "vulnerability"
	Malware       Kind = "malware"
	Tampering     Kind = "tampering"
	Notice        Kind = "notice"
	Denied        Kind = "denied"
)

// Finding is one flaw, all its aliases merged, in one package version in one lockfile.
type Finding struct {
	ID        string    `json:"id"`
	Aliases   []string  `json:"aliases"`
	Kind      Kind      `json:"kind"`
	Summary   string    `json:"summary"`
	Ecosystem Ecosystem `json:"ecosystem"`
	Lockfile  string    `json:"lockfile"`
	// File holds Line when that is not the lockfile itself.
	File     string   `json:"file,omitzero"`
	Line     int      `json:"line"`
	Package  string   `json:"package"`
	Version  string   `json:"version"`
	Direct   bool     `json:"direct"`
	Scope    Scope    `json:"scope"`
	Marker   string   `json:"marker,omitzero"`
	Resolved bool     `json:"resolved,omitzero"`
	Severity Severity `json:"severity"`
	Score    float64  `json:"score,omitzero"`
	// Exploited marks a flaw in CISA's catalogue of known exploited vulnerabilities.
	Exploited bool `json:"known_exploited,omitzero"`
	// EPSS is the estimated chance, from 0 to 1, of exploitation within 30 days.
	EPSS float64 `json:"epss,omitzero"`
	// Fixed is the first version without the flaw on the installed version's branch.
	Fixed string `json:"fixed"`
	// Paths each lead from a direct dependency to the package, shortest first.
	Paths [][]string `json:"paths"`
	// Workspaces names the members that declare the direct dependencies of Paths.
	Workspaces []string `json:"workspaces,omitempty"`
	Sources    []string `json:"sources"`
	New        bool     `json:"new"`
	Blocking   bool     `json:"blocking"`
	Ignored    *Waiver  `json:"ignored,omitzero"`
	Usage      Usage    `json:"usage"`
	Triage     Triage   `json:"triage"`

	// Symbols are the flawed functions and types, where an advisory names them.
	Symbols []Symbols `json:"-"`
}

// Path gives the file that holds the finding's line.
func (f *Finding) Path() string {
	return cmp.Or(f.File, f.Lockfile)
}

// Release identifies the affected package version.
func (f *Finding) Release() Release {
	return Release{f.Ecosystem, f.Package, f.Version}
}

// IDs gives every name of the flaw, its own first.
func (f *Finding) IDs() []string {
	return append([]string{f.ID}, f.Aliases...)
}

// GateSeverity is the severity that the threshold is compared with.
func (f *Finding) GateSeverity() Severity {
	switch {
	case f.Kind == Malware, f.Exploited:
		return Critical
	case f.Severity == Unrated:
		return High
	}
	return f.Severity
}

// Symbols names flawed code: a Go package and its symbols, or a Rust module path and its items.
type Symbols struct {
	Import string
	Names  []string
}

// Advisory is the text of a flaw, kept once however many findings share its id.
type Advisory struct {
	ID        string    `json:"id"`
	Details   string    `json:"details"`
	URL       string    `json:"url"`
	Published time.Time `json:"published,omitzero"`
	CVSS      string    `json:"cvss,omitzero"`
	CWEs      []string  `json:"cwes,omitempty"`
}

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

// SortFindings sorts by ComparePriority. Findings are large, so it moves each only once.
func SortFindings(findings []Finding) {
	order, priorities := make([]int, len(findings)), make([]priority, len(findings))
	for i := range order {
		order[i], priorities[i] = i, priorityOf(&findings[i])
	}
	slices.SortFunc(order, func(a, b int) int { return priorities[a].compare(&priorities[b]) })
	for start := range order {
		held, at := findings[start], start
		for order[at] != start {
			from := order[at]
			findings[at], order[at] = findings[from], at
			at = from
		}
		findings[at], order[at] = held, at
	}
}

// ComparePriority orders findings worst first, and totally, so that equal input gives equal output.
func ComparePriority(a, b *Finding) int {
	x, y := priorityOf(a), priorityOf(b)
	return x.compare(&y)
}

// priority is a finding's place in the order, worked out once for a sort.
type priority struct {
	// weights come in the order in which they count. The higher goes first.
	weights [10]float64
	finding *Finding
}

func priorityOf(f *Finding) priority {
	return priority{finding: f, weights: [...]float64{
		oneIf(f.Kind == Malware),
		oneIf(f.Scope != Example),
		oneIf(f.Kind != Notice),
		oneIf(f.Exploited),
		float64(f.Triage.Verdict.Urgency()),
		float64(f.Usage.Level.tier()),
		float64(f.Severity.Rank()),
		f.EPSS,
		float64(f.Usage.Level.Closeness()),
		f.Score,
	}}
}

func (p *priority) compare(q *priority) int {
	for i := range p.weights {
		if p.weights[i] != q.weights[i] {
			return cmp.Compare(q.weights[i], p.weights[i])
		}
	}
	switch a, b := p.finding, q.finding; {
	case a.Lockfile != b.Lockfile:
		return cmp.Compare(a.Lockfile, b.Lockfile)
	case a.Package != b.Package:
		return cmp.Compare(a.Package, b.Package)
	case a.Version != b.Version:
		return cmp.Compare(a.Version, b.Version)
	default:
		return cmp.Compare(a.ID, b.ID)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
