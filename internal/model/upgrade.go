package model

import "slices"

// Upgrade is one step of the plan.
type Upgrade struct {
	Lockfile  string    `json:"lockfile"`
	Ecosystem Ecosystem `json:"ecosystem"`
	Method    Method    `json:"method"`
	// Package is what the step changes: a dependency or, in Maven, the parent or BOM that sets the version.
	Package  string `json:"package"`
	From     string `json:"from"`
	To       string `json:"to"`
	Breaking bool   `json:"breaking"`
	// Changes lists the packages of a step that changes several. Package then sums them up, and From and To are empty.
	Changes []Change `json:"changes,omitempty"`
	// Clears lists the ids of the findings that the step removes, and Fixes the packages that have them, as name@version.
	Clears []string `json:"clears"`
	Fixes  []string `json:"fixes"`
	// Findings counts them, since one id may be found in several packages, and Severity is the worst among them.
	Findings int      `json:"findings"`
	Severity Severity `json:"severity"`
	// Modules are the POMs, or the requirements files, whose findings a step clears; Lockfile is the one that it edits.
	Modules []string `json:"modules,omitempty"`
	// Edit is a change to make by hand, before Command if there is one.
	Edit *Edit `json:"edit,omitzero"`
	// Command is for a POSIX shell in the scanned folder; it changes to the project's own folder itself.
	Command string `json:"command"`
	// Caveat says what could not be checked, or what else the user should know.
	Caveat string `json:"caveat,omitzero"`
}

// Serves reports whether the step clears findings of a lockfile.
func (u *Upgrade) Serves(lockfile string) bool {
	return u.Modules == nil && u.Lockfile == lockfile || slices.Contains(u.Modules, lockfile)
}

// Change is the move of one package.
type Change struct {
	Package string `json:"package"`
	From    string `json:"from"`
	To      string `json:"to"`
}

// Method is how a step gets a package to a fixed version.
type Method string

// The methods, the least intrusive first.
const (
	// Refresh moves the lockfile within the declared ranges.
	Refresh Method = "refresh"
	// Bump changes what the project asks for.
	Bump Method = "bump"
	// Override forces a version on a dependency that did not ask for it.
	Override Method = "override"
	// Remove takes a package out, as malware needs.
	Remove Method = "remove"
)

// Edit is a change to a manifest that no command of its package manager makes.
type Edit struct {
	File string `json:"file"`
	// New replaces Old on Line. With no Old, New is inserted before Line, or at the end when Line is 0.
	Line int    `json:"line"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Outdated is a direct dependency that has a newer stable version, or that its publisher has given up.
type Outdated struct {
	Lockfile string `json:"lockfile"`
	Package  string `json:"package"`
	Current  string `json:"current"`
	Latest   string `json:"latest"`
	// Bump is major, minor or patch, and empty when there is nothing newer.
	Bump string `json:"bump"`
	// Deprecated is the publisher's message.
	Deprecated string `json:"deprecated,omitzero"`
	Yanked     bool   `json:"yanked,omitzero"`
}
