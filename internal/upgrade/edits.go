package upgrade

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// isPlainCoordinate reports whether text from a lockfile or registry can stand in XML or a build script as it is.
func isPlainCoordinate(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(":._+!-", r)
	})
}

// foldIncluded drops each step whose pin stands in an included requirements file with a step of its own,
// and credits that one. A second edit would find the pin gone.
func foldIncluded(steps []step) []step {
	type move struct{ file, name, from string }
	own := map[move]*step{}
	for i := range steps {
		if s := &steps[i]; s.pinnedIn == nil {
			own[move{s.Lockfile, s.Package, s.From}] = s
		}
	}
	for i := range steps {
		s := &steps[i]
		for _, file := range s.pinnedIn {
			if other := own[move{file, s.Package, s.From}]; other != nil && !slices.ContainsFunc(s.clears, other.leaves) {
				other.clears, s.clears = slices.Concat(other.clears, s.clears), nil
				other.Modules = union(other.Modules, []string{other.Lockfile, s.Lockfile})
				break
			}
		}
		if s.pinnedIn != nil && s.Edit == nil {
			s.clears = nil
		}
	}
	return steps
}

// leaves reports whether the step leaves a flaw in place.
func (s *step) leaves(flaw *model.Finding) bool {
	return !slices.ContainsFunc(s.clears, func(f *model.Finding) bool { return f.ID == flaw.ID && f.Package == flaw.Package })
}

// sequenceEdits makes each edit fit the file as the steps before it leave it. Planners count lines in the file as it is now.
func sequenceEdits(upgrades []model.Upgrade) []model.Upgrade {
	type insertion struct{ before, lines int }
	inserted, made, sections := map[string][]insertion{}, map[model.Edit]bool{}, map[string]bool{}
	for i := range upgrades {
		u := &upgrades[i]
		if u.Edit == nil || u.Ecosystem != model.Maven && u.Ecosystem != model.PyPI {
			continue
		}
		edit := *u.Edit
		if made[edit] && u.Command != "" {
			u.Edit = nil // Several lockfiles are made from one manifest.
			continue
		}
		made[edit] = true
		for _, earlier := range inserted[edit.File] {
			if earlier.before < u.Edit.Line || earlier.before == u.Edit.Line && edit.Old != "" {
				edit.Line += earlier.lines
			}
		}
		if entry, wrapped := unwrapManaged(edit.New); wrapped {
			if sections[edit.File] {
				edit.Line, edit.New = edit.Line+managedWrapLines, entry
			}
			sections[edit.File] = true
		}
		if edit.Old == "" && edit.Line > 0 {
			inserted[edit.File] = append(inserted[edit.File], insertion{u.Edit.Line, strings.Count(edit.New, "\n") + 1})
		}
		u.Edit = &edit
	}
	return upgrades
}
