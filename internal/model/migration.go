package model

// Move is an upgrade that the user asked for by name.
type Move struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	// Changes has the package that was asked for first, then those that the upgrade plan moves with it.
	Changes []Change `json:"changes"`
	// NewName is set when the new version is published under another name, as Go's major versions are.
	NewName   string   `json:"new_name,omitzero"`
	Lockfiles []string `json:"lockfiles"`
	// Manifests are the files that ask for the package, as far as they are known.
	Manifests []string `json:"manifests"`
	// Planned are the steps of the upgrade plan that make the move.
	Planned []Upgrade `json:"planned,omitempty"`
}

// Releases gives the versions that the move leads to.
func (m *Move) Releases() []Release {
	releases := make([]Release, len(m.Changes))
	for i, change := range m.Changes {
		releases[i] = Release{m.Ecosystem, change.Package, change.To}
	}
	if m.NewName != "" {
		releases[0].Name = m.NewName
	}
	return releases
}

// Phase is a part of a migration.
type Phase string

// The phases, in their order.
const (
	Research Phase = "research"
	Planning Phase = "plan"
	Execute  Phase = "execute"
	Done     Phase = "done"
)

// After reports whether p comes later than other.
func (p Phase) After(other Phase) bool {
	return rank(p, Research, Planning, Execute, Done) > rank(other, Research, Planning, Execute, Done)
}

// Migration is how far a migration has come. Its paths start at the audited folder.
type Migration struct {
	Schema int    `json:"schema"`
	Status Status `json:"status"`
	// Goal is the migration in one line.
	Goal string `json:"goal"`
	Move *Move  `json:"move,omitzero"`
	// Next is the first phase that is not finished.
	Next Phase `json:"next"`
	// Stopped says why the run ended before it was meant to.
	Stopped string `json:"stopped,omitzero"`
	// Research is the model's account of what has to change.
	Research []string        `json:"research"`
	Steps    []MigrationStep `json:"steps"`
	// Folder is the output folder, and Commands apply what is in it.
	Folder   string   `json:"folder"`
	Commands []string `json:"commands"`
	Notes    []string `json:"notes"`
	Spend    Spend    `json:"spend"`
}

// PlannedStep is a step as the model planned it.
type PlannedStep struct {
	Title      string   `json:"title"`
	Details    string   `json:"details"`
	Files      []string `json:"files"`
	Risk       string   `json:"risk"`
	Checkpoint string   `json:"checkpoint"`
}

// MigrationStep is a step and what became of it.
type MigrationStep struct {
	PlannedStep
	Finished bool `json:"finished"`
	// Summary is the model's account of what it did.
	Summary string `json:"summary"`
	// Patch is a file in the output folder. A step that changed nothing has none.
	Patch   string   `json:"patch"`
	Changed []string `json:"changed"`
	Check   Check    `json:"check"`
}

// Check is what the user's command last said of a step.
type Check struct {
	Outcome CheckOutcome `json:"outcome"`
	Command string       `json:"command,omitzero"`
	// Failures counts the runs that failed.
	Failures int `json:"failures"`
	// Output is the end of a run that failed.
	Output string `json:"output,omitzero"`
}

// CheckOutcome says whether a step was checked, and how that went.
type CheckOutcome string

// The outcomes of a check.
const (
	NotChecked  CheckOutcome = "not-checked"
	CheckPassed CheckOutcome = "passed"
	CheckFailed CheckOutcome = "failed"
)
