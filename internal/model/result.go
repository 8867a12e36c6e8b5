package model

import (
	"slices"
	"time"
)

// Schema is the version of the JSON form of Result.
const Schema = 1

// Status is an audit's outcome.
type Status string

// The outcomes. Incomplete wins over Fail.
const (
	Pass       Status = "pass"
	Fail       Status = "fail"
	Incomplete Status = "incomplete"
)

// Result is all that an audit found. Every report is a function of it alone.
type Result struct {
	Schema int    `json:"schema"`
	Status Status `json:"status"`
	Run    Run    `json:"run"`
	// Summary stands before the long lists so that the head of a saved result is useful.
	Summary Summary `json:"summary"`
	// Spend is absent unless the agent was turned on.
	Spend *Spend `json:"spend,omitzero"`
	// Base is absent unless the audit was compared with one.
	Base *Comparison `json:"base,omitzero"`
	// Problems are what made the audit incomplete.
	Problems []Problem `json:"problems"`
	// Notes are worth knowing but leave the status alone.
	Notes    []Problem  `json:"notes"`
	Layers   []Layer    `json:"layers"`
	Upgrades []Upgrade  `json:"upgrades"`
	Findings []Finding  `json:"findings"`
	Outdated []Outdated `json:"outdated"`
	// Unchecked are the packages that no advisory can be matched to.
	Unchecked  []Unchecked `json:"unchecked"`
	Advisories []Advisory  `json:"advisories"`
	Lockfiles  []Lockfile  `json:"lockfiles"`
}

// Run records how a result was made.
type Run struct {
	// Version is agent-audit's own.
	Version string    `json:"version"`
	Time    time.Time `json:"time"`
	// Project names what was scanned: owner/repository in a workflow, else the folder's name.
	Project string `json:"project"`
	// Prefix leads from the repository's root to the scanned folder; it is empty at the root.
	Prefix string `json:"prefix"`
	// FailOn is a severity or "none".
	FailOn   string   `json:"fail_on"`
	Database Database `json:"database"`
}

// Database says where the advisories came from and how old they are.
type Database struct {
	// Source is for people: the API's host, or the folder as the user named it.
	Source string `json:"source"`
	// Updated is when the API answered or `db update` ran; for a folder, its newest record's date.
	Updated time.Time `json:"updated,omitzero"`
}

// Layer is an optional part of an audit, such as a native tool, a feed or the agent, and how it went.
type Layer struct {
	Name    string  `json:"name"`
	Version string  `json:"version,omitzero"`
	Outcome Outcome `json:"outcome"`
	// Detail says what the layer covered, or why it failed or was skipped.
	Detail string `json:"detail,omitzero"`
}

// OutdatedLayer names the look-up of newer versions.
const OutdatedLayer = "outdated"

// Outcome says how a layer went.
type Outcome string

// The outcomes of a layer. One that failed for a part of its work has failed.
const (
	Ran     Outcome = "ran"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Unchecked is a package that no advisory can be matched to.
type Unchecked struct {
	Lockfile string `json:"lockfile"`
	Package  string `json:"package"`
	Version  string `json:"version,omitzero"`
	Reason   string `json:"reason"`
	// New marks a source that the base lacked.
	New bool `json:"new,omitzero"`
	// Namesakes are the advisories of the registry's package of this name and version, of which this may be a fork.
	Namesakes []string `json:"namesakes,omitempty"`
}

// ReasonLocal marks the project's own packages, which reports count and do not list.
const ReasonLocal = "local package"

// Summary holds the totals.
type Summary struct {
	Dependencies int              `json:"dependencies"`
	Direct       int              `json:"direct"`
	Findings     int              `json:"findings"`
	Blocking     int              `json:"blocking"`
	Ignored      int              `json:"ignored"`
	Severities   map[Severity]int `json:"severities"`
	Outdated     map[string]int   `json:"outdated"`
}

// LayerFailed reports whether an optional part of the audit failed.
func (r *Result) LayerFailed() bool {
	return slices.ContainsFunc(r.Layers, func(l Layer) bool { return l.Outcome == Failed })
}

// Conclude derives the totals and the status from the lists.
func (r *Result) Conclude() {
	sum := Summary{Findings: len(r.Findings), Severities: map[Severity]int{}, Outdated: map[string]int{}}
	for _, lockfile := range r.Lockfiles {
		sum.Dependencies += len(lockfile.Packages)
		for i := range lockfile.Packages {
			if lockfile.Packages[i].Direct {
				sum.Direct++
			}
		}
	}
	for i := range r.Findings {
		sum.Severities[r.Findings[i].Severity]++
		if r.Findings[i].Blocking {
			sum.Blocking++
		}
		if r.Findings[i].Ignored != nil {
			sum.Ignored++
		}
	}
	for _, outdated := range r.Outdated {
		if outdated.Bump != "" {
			sum.Outdated[outdated.Bump]++
		}
	}
	r.Summary = sum

	switch {
	case len(r.Problems) > 0:
		r.Status = Incomplete
	case sum.Blocking > 0:
		r.Status = Fail
	default:
		r.Status = Pass
	}
}
