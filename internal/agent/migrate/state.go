package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// stateVersion must rise with any change that an older release would misread. Older files must still open.
const stateVersion = 1

// State is all that a migration needs to go on. It is one file, so a conversation and its edits are never out of step.
type State struct {
	Version int `json:"version"`
	// Package and Goal are as the user gave them, and Move is what Package was found to mean.
	Package string      `json:"package"`
	Goal    string      `json:"goal"`
	Move    *model.Move `json:"move"`
	Model   string      `json:"model"`
	// Checked notes that the user gave a check. The command is never taken from the file.
	Checked bool `json:"checked"`

	Phase model.Phase `json:"phase"`
	// Briefed is set once the model has been given the present phase or step.
	Briefed  bool     `json:"briefed"`
	Research []string `json:"research"`
	Steps    []*step  `json:"steps"`

	// Checkout has a digest of each file of the project as the conversation began.
	Checkout     map[string]string  `json:"checkout"`
	Conversation agent.Conversation `json:"conversation"`
}

type step struct {
	model.PlannedStep
	// Edits holds each file that the step touched, as the step leaves it.
	Edits   map[string]file `json:"edits"`
	Summary string          `json:"summary"`
	// Submitted means that the model is done and the check is due.
	Submitted bool        `json:"submitted"`
	Finished  bool        `json:"finished"`
	Check     model.Check `json:"check"`
	// Retries counts the failures that went back to the model, and Edited whether it has changed anything since the last.
	Retries int  `json:"retries"`
	Edited  bool `json:"edited"`
}

type file struct {
	Data       []byte `json:"data"`
	Executable bool   `json:"executable,omitzero"`
	Absent     bool   `json:"absent,omitzero"`
	// From is the name that a moved file had when the step began.
	From string `json:"from,omitzero"`
}

// Load reads the state that an earlier run left in a folder.
func Load(dir string) (*State, error) {
	data, err := sandbox.ReadFile(sandbox.Host(dir), StateFile, sandbox.MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no %s; name the output folder of an earlier run", dir, StateFile)
	}
	var s State
	if err == nil {
		err = s.decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in %s: %w", StateFile, dir, err)
	}
	return &s, nil
}

func (s *State) decode(data []byte) error {
	// The version is read alone, since a later one may have changed any other field.
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if head.Version > stateVersion {
		return fmt.Errorf("it has version %d, and this release reads up to %d; upgrade agent-audit", head.Version, stateVersion)
	}
	if err := json.Unmarshal(data, s); err != nil {
		return err
	}
	if s.Version < 1 || !s.Phase.After("") || len(s.Conversation.Messages) == 0 || slices.Contains(s.Steps, nil) ||
		s.Move != nil && len(s.Move.Changes) == 0 || (s.Phase == model.Execute) != (s.current() != nil) {
		return errors.New("it is damaged")
	}
	return nil
}

// finished counts the steps that are done, which come first.
func (s *State) finished() int {
	if at := slices.IndexFunc(s.Steps, func(step *step) bool { return !step.Finished }); at >= 0 {
		return at
	}
	return len(s.Steps)
}

// current gives the step at work, or nil.
func (s *State) current() *step {
	if at := s.finished(); at < len(s.Steps) {
		return s.Steps[at]
	}
	return nil
}

func (s *State) enter(phase model.Phase) { s.Phase, s.Briefed = phase, false }

// Redirect gives the model further words of the user's, and has it plan again what is not finished.
func (s *State) Redirect(words string) {
	s.Conversation.Say("The user adds: " + words)
	if s.Phase.After(model.Research) {
		s.Steps = s.Steps[:s.finished()]
		s.Conversation.Say(fmt.Sprintf("The %d finished steps stay. The rest of the plan is dropped, with its edits.", len(s.Steps)))
		s.enter(model.Planning)
	}
}

// title is the migration in one line.
func (s *State) title() string {
	if s.Move == nil {
		return s.Goal
	}
	change := s.Move.Changes[0]
	return fmt.Sprintf("Upgrade %s from %s to %s", change.Package, change.From, change.To)
}
