// Package policy decides which findings count and which of them block.
package policy

import "github.com/org/agent-audit/internal/model"

// NoThreshold is the threshold at which nothing blocks.
const NoThreshold = "none"

// Thresholds lists the values of --fail-on.
var Thresholds = []string{"critical", "high", "medium", "low", NoThreshold}

// Policy holds the rules of the gate. Apart from FailOn, zero values are the defaults.
type Policy struct {
	FailOn string
	// PassNotAffected lets a model's not-affected verdict pass the gate.
	PassNotAffected bool
	// PullRequest says that a proposed change is audited, whose author brought in what is new.
	PullRequest bool
	// PrivatePackages are patterns of the names that no public service may hear.
	PrivatePackages []string
	// Reviewers name the files that describe a team's own reviewers, the last layer's last.
	Reviewers []model.FileGlob
	// Files lists, from the repository's root, every path at which a change would change the
	// policy: the files that were read, and the places where none was found.
	Files []string

	scopes                        []model.Scope
	unrated                       model.Severity
	onlyFixable, exploitedAsRated bool
	blockNotices, blockNotCalled  bool

	exclude, examples, notExamples []glob
	denials                        []denial
	ignores                        []Ignore
	statements                     []statement
	products                       []string

	target Target
}

// Target is what is audited.
type Target struct {
	// Folder leads from the repository's root to the audited folder; it is empty at the root.
	Folder string
	// File is the one file of Folder that is audited, if the user named one.
	File string
	// Names are what the project is called: its repository's name, and its folder's.
	Names []string
}
