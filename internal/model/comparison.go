package model

// Comparison is what a change does to its base. New and existing findings are told by Finding.New.
type Comparison struct {
	// Ref names the base as the user or the event did.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// Untouched says that the change edits no dependency input. The findings are then only those
	// of locked versions, as far as the advisories answered at once.
	Untouched bool `json:"untouched"`
	// Fixed are the base's findings that the change removes.
	Fixed   []Finding          `json:"fixed"`
	Changes []DependencyChange `json:"changes"`
	// EditedPolicy lists the policy's files that the change edits. They apply once it is merged.
	EditedPolicy []string `json:"edited_policy"`
	// PolicyError says why the policy cannot be read as the change leaves it.
	PolicyError string `json:"policy_error,omitzero"`
}

// DependencyChange is a package that a change adds (no From), removes (no To) or moves.
type DependencyChange struct {
	Lockfile string `json:"lockfile"`
	Package  string `json:"package"`
	From     string `json:"from"`
	To       string `json:"to"`
	Direct   bool   `json:"direct"`
	Scope    Scope  `json:"scope"`
	// Source is where the package now comes from.
	Source Source `json:"source,omitzero"`
}
