package migrate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

// digestFiles covers all that the model can read or edit in the project.
func digestFiles(ctx context.Context, root *guard.Root, project fs.FS) (map[string]string, error) {
	if _, err := root.Resolve("."); err != nil {
		return nil, err
	}
	digests := map[string]string{}
	return digests, root.Files(ctx, func(name string, entry fs.DirEntry) error {
		hash := sha256.New()
		if entry.Type() == fs.ModeSymlink {
			target, _ := fs.ReadLink(project, name)
			fmt.Fprint(hash, "link ", target)
		} else if f, err := project.Open(name); err == nil { // What cannot be read counts as empty, for the model too.
			defer f.Close()
			if info, err := f.Stat(); err == nil {
				fmt.Fprint(hash, isExecutable(info), " ")
			}
			if _, err := io.Copy(hash, f); err != nil {
				return err
			}
		}
		digests[strings.ToValidUTF8(name, "?")] = fmt.Sprintf("%.12x", hash.Sum(nil))
		return nil
	}, func(string) {})
}

// resume puts a loaded state's edits back, if the project, whose digests are given, still bears them.
func (j *Job) resume(digests map[string]string) error {
	s := j.State
	if s.Checked && j.Check == nil && !j.Fork && j.Until == model.Execute && s.Phase != model.Done {
		return errors.New("this migration was begun with --check; pass it again, or use --fork to go on unchecked")
	}
	changed := changedFiles(s.Checkout, digests)
	for _, step := range s.Steps {
		if err := j.replay(step, changed); err != nil {
			return err
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if !j.Fork {
		return fmt.Errorf("the checkout has changed since the migration began (%s); restore it, or use --fork to go on with it as it is", model.Enumerate(changed))
	}
	s.Conversation.Say("These files have changed since the work began. Read them again before you rely on them.\n" +
		tools.Untrusted(guard.Clip(strings.Join(changed, "\n"), maxListing)))
	for _, step := range s.Steps[:s.finished()] {
		step.Check = model.Check{Outcome: model.NotChecked}
	}
	return nil
}

// replay holds saved edits to today's rules, since the file may be a stranger's and the policy may have changed.
func (j *Job) replay(step *step, changed []string) error {
	// Deletions come first, since they may have made way for the rest.
	for _, deletions := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(step.Edits)) {
			f := step.Edits[name]
			if f.Absent != deletions {
				continue
			}
			if _, found := slices.BinarySearch(changed, name); found {
				return fmt.Errorf("%s has changed since the migration edited it; restore it, or start again", name)
			}
			clean, err := j.editable(name)
			if err == nil && clean != name {
				err = oddName
			}
			if err != nil {
				return fmt.Errorf("the saved edit of %s cannot stand: %w", name, err)
			}
			j.files.apply(map[string]file{name: f})
		}
	}
	return nil
}

func changedFiles(before, after map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return before[name] == after[name] })
}
