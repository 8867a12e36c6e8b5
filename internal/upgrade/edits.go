package upgrade

import (
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// isPlainCoordinate reports whether text from a lockfile or registry can stand in XML or a build script as it is.
func isPlainCoordinate(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(":._+!-", r)
	})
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
