package model

import (
	"cmp"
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

// FindingIn gives a new finding in one of the lockfile's packages, with all but the flaw and the paths filled in.
func (l *Lockfile) FindingIn(p *Package) Finding {
	return Finding{
		Ecosystem: l.Ecosystem, Lockfile: l.Path, Resolved: l.Resolved,
		File: p.File, Line: p.Line, Package: p.Name, Version: p.Version, Direct: p.Direct, Scope: p.Scope, Marker: p.Marker,
		New: true, Usage: Usage{Level: UnknownUsage}, Triage: Triage{Verdict: Untriaged},
	}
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

// Waiver is the ignore or VEX statement that keeps a finding from blocking.
type Waiver struct {
	Reason string `json:"reason"`
	// Status and Justification are a VEX statement's; an ignore has neither.
	Status        string        `json:"status,omitzero"`
	Justification Justification `json:"justification,omitzero"`
	// Expires is a date, or empty.
	Expires string `json:"expires,omitzero"`
	// File and Line say where it stands.
	File string `json:"file"`
	Line int    `json:"line,omitzero"`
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
