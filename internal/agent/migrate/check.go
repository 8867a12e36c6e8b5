package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	// copyFolder lies below the scratch folder, beside the registries' settings.
	copyFolder     = "project"
	maxCheckOutput = 12 << 10
)

// Checker is the user's command, the only thing that a migration runs.
type Checker struct {
	Command string
	Timeout time.Duration
	// Retries is how often a step's failure goes back to the model.
	Retries  int
	Launcher *sandbox.Launcher
	// Prepare points the package managers in a scratch folder at the registries, and gives their variables.
	Prepare func(*sandbox.Scratch) ([]string, error)
}

// unfrozen lets pnpm and Yarn follow an edited manifest, which they refuse to do where CI is set.
func unfrozen(command string) []string {
	env := []string{"YARN_ENABLE_IMMUTABLE_INSTALLS=false", "pnpm_config_frozen_lockfile=false"}
	if strings.Contains(command, "pnpm") {
		// This is the name up to pnpm 10. npm complains of it.
		env = append(env, "npm_config_frozen_lockfile=false")
	}
	return env
}

// check runs the command in a fresh copy, so that nothing an earlier run left can make it pass.
func (j *Job) check(ctx context.Context, result *model.Check) error {
	scratch, err := j.Check.Launcher.Scratch()
	if err != nil {
		return err
	}
	defer scratch.Close()
	env, err := j.Check.Prepare(scratch)
	if err != nil {
		return err
	}
	if err := j.copyTo(ctx, scratch); err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(ctx, j.Check.Timeout)
	defer cancel()
	output, err := scratch.Shell(timed, j.Check.Command, path.Join(copyFolder, j.Prefix), append(env, unfrozen(j.Check.Command)...))
	ending := fmt.Sprintf("(exit code %d)", output.ExitCode)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		ending = fmt.Sprintf("(stopped at the time limit of %s)", j.Check.Timeout)
	} else if err != nil {
		return err
	}
	*result = model.Check{Outcome: model.CheckPassed, Command: string(guard.Mask([]byte(j.Check.Command))), Failures: result.Failures}
	if err != nil || output.ExitCode != 0 {
		result.Outcome, result.Output = model.CheckFailed, tail(output.Stderr, filepath.Join(scratch.Dir, copyFolder, j.Prefix))+ending
		result.Failures++
	}
	return nil
}

// copyTo writes the repository with its edits, and without what the guard keeps from the model, whose code will run there.
func (j *Job) copyTo(ctx context.Context, scratch *sandbox.Scratch) error {
	j.withheld = nil
	withhold := func(name string) { j.withheld = append(j.withheld, name) }
	return j.Whole.Files(ctx, func(name string, entry fs.DirEntry) error {
		if entry.Type() == fs.ModeSymlink {
			target, err := j.files.ReadLink(name)
			return errors.Join(err, scratch.Put(path.Join(copyFolder, name), []byte(target), fs.ModeSymlink))
		}
		info, statErr := entry.Info()
		data, err := sandbox.ReadFile(j.files, name, sandbox.MaxFileSize)
		if err := errors.Join(err, statErr); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		clean, possible := withoutSecrets(data)
		if !possible || !bytes.Equal(clean, data) {
			withhold(name)
		}
		if !possible {
			return nil
		}
		return scratch.Put(path.Join(copyFolder, name), clean, modeOf(isExecutable(info)))
	}, withhold)
}

func withoutSecrets(data []byte) (clean []byte, possible bool) {
	d, err := decode(data)
	if err != nil || strings.Contains(d.text, "\x00") {
		return data, true
	}
	if guard.HoldsKey([]byte(withLF(d.text))) {
		return nil, false
	}
	masked := guard.Mask([]byte(d.text))
	if string(masked) == d.text {
		return data, true
	}
	masked, err = d.codec.NewEncoder().Bytes(masked)
	return append([]byte(d.mark), masked...), err == nil
}

// tail gives the end of a check's output, with paths as the model knows them.
func tail(output []byte, dir string) string {
	text := strings.ReplaceAll(withLF(string(guard.Mask(output))), dir+"/", "")
	if guard.HoldsKey([]byte(text)) {
		return "(withheld: it holds a private key)\n"
	}
	if len(text) > maxCheckOutput {
		text = "…" + text[len(text)-maxCheckOutput:]
	}
	return strings.TrimLeft(strings.TrimSpace(strings.ToValidUTF8(text, ""))+"\n", "\n")
}
