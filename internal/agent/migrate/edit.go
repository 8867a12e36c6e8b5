package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/model"
)

// maxEditedBytes keeps the saved state, which holds each step's files, below what Load reads.
const maxEditedBytes = 64 << 20

type editInput struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema_description:"exact text, without line numbers; it must occur once unless all is set"`
	New  string `json:"new"`
	All  bool   `json:"all,omitzero" jsonschema_description:"replace every occurrence"`
}

type writeInput struct {
	Path       string `json:"path"`
	Content    string `json:"content"`
	Executable bool   `json:"executable,omitzero" jsonschema_description:"make the file executable"`
}

type moveInput struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type deleteInput struct {
	Path string `json:"path"`
}

func (j *Job) editTools() []agent.Tool {
	return []agent.Tool{
		tool(j, model.Execute, "edit_file", "Replace text in a file.", j.edit),
		tool(j, model.Execute, "write_file", "Create a file, or replace all of its text.", j.write),
		tool(j, model.Execute, "move_file", "Rename or move a file.", j.move),
		tool(j, model.Execute, "delete_file", "Delete a file.", j.delete),
	}
}

// tool makes a tool of one phase. All are offered throughout, since a change of tools would void the prompt cache.
func tool[In any](j *Job, phase model.Phase, name, description string, run func(In) error) agent.Tool {
	return agent.NewTool(name, description, func(_ context.Context, in In) (agent.Output, error) {
		if j.State.Phase != phase || j.turnIsOver() {
			return agent.Output{}, guard.Denial(fmt.Sprintf("this tool is for the phase %s, while its task is open", phase))
		}
		if err := run(in); err != nil {
			return agent.Output{}, err
		}
		return agent.Output{Text: "Done.", Done: j.turnIsOver()}, nil
	})
}

// turnIsOver reports whether the model has handed in what it was last asked for.
func (j *Job) turnIsOver() bool {
	step := j.State.current()
	return !j.State.Briefed || step != nil && step.Submitted
}

// open gives a file that may be edited, under its clean name.
func (j *Job) open(name string, mustExist bool) (string, file, error) {
	name, err := j.editable(name)
	if err != nil {
		return "", file{}, err
	}
	f, err := j.files.get(name)
	if err == nil && f.Absent && mustExist {
		err = fs.ErrNotExist
	}
	f.From = j.State.current().Edits[name].From
	return name, f, err
}

func (j *Job) edit(in editInput) error {
	name, f, err := j.open(in.Path, true)
	if err != nil {
		return err
	}
	return j.rewrite(name, f, func(shown string) (string, error) {
		old := withLF(in.Old)
		switch count := strings.Count(shown, old); {
		case old == "" || count == 0:
			return "", errors.New("the file does not hold that text; read it again")
		case count > 1 && !in.All:
			return "", fmt.Errorf("that text occurs %d times; give more of what surrounds it, or set all", count)
		case len(shown)+count*(len(in.New)-len(old)) > guard.MaxFileSize:
			return "", errors.New("the file would be too large")
		}
		return strings.ReplaceAll(shown, old, withLF(in.New)), nil
	})
}

func (j *Job) write(in writeInput) error {
	name, f, err := j.open(in.Path, false)
	if err != nil {
		return err
	}
	f.Absent, f.Executable = false, f.Executable || in.Executable
	return j.rewrite(name, f, func(string) (string, error) { return withLF(in.Content), nil })
}

func (j *Job) rewrite(name string, f file, change func(shown string) (string, error)) error {
	d, err := decode(f.Data)
	if err != nil {
		return err
	}
	wanted, err := change(d.shown())
	if err != nil {
		return err
	}
	if f.Data, err = d.rewritten(wanted); err != nil {
		return err
	}
	return j.record(map[string]file{name: f})
}

func (j *Job) move(in moveInput) error {
	from, f, fromErr := j.open(in.From, true)
	to, target, toErr := j.open(in.To, false)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if !target.Absent {
		return errors.New("the new name is taken")
	}
	f.From = cmp.Or(f.From, from)
	return j.record(map[string]file{from: {Absent: true}, to: f})
}

func (j *Job) delete(in deleteInput) error {
	name, _, err := j.open(in.Path, true)
	if err != nil {
		return err
	}
	return j.record(map[string]file{name: {Absent: true}})
}

func (j *Job) record(edits map[string]file) error {
	size := sizeOf(edits)
	for _, step := range j.State.Steps {
		size += sizeOf(step.Edits)
	}
	if size > maxEditedBytes {
		return guard.Denial(fmt.Sprintf("a migration edits at most %d MB of files", maxEditedBytes>>20))
	}
	step := j.State.current()
	if step.Edits == nil {
		step.Edits = map[string]file{}
	}
	maps.Copy(step.Edits, edits)
	step.Edited = true
	j.files.apply(edits)
	return nil
}

func sizeOf(edits map[string]file) (size int) {
	for _, f := range edits {
		size += len(f.Data)
	}
	return size
}
