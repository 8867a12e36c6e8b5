package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/sandbox"
)

// The files of an output folder, beside the patches.
const (
	StateFile = "agent-audit-migration.json"
	PlanFile  = "MIGRATION_PLAN.md"
	// failedSuffix keeps the patch of a step that fails its check out of *.patch.
	failedSuffix = ".failed"
)

// checkUnused keeps one migration's patches from mixing with another's, or with anything else.
func checkUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the output folder %s: %w", dir, sandbox.Cause(err))
	}
	if _, err := os.Lstat(filepath.Join(dir, StateFile)); err == nil {
		return fmt.Errorf("%s holds a migration already; go on with --resume, or choose another --out", dir)
	}
	for _, entry := range entries {
		// A run that was killed before it saved anything leaves these.
		if !sandbox.IsDraft(entry.Name()) && entry.Name() != guard.LogFile {
			return fmt.Errorf("the output folder %s is not empty", dir)
		}
	}
	return nil
}

// lock keeps a second run out of the folder. The system lifts it when a run is killed.
func lock(dir string) (unlock func(), err error) {
	if err := sandbox.MakeFolder(dir); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Where a file system has no locks, the run goes on without one.
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("another run is at work in %s", dir), folder.Close())
	}
	// Closing alone would leave the lock to a child that is just being started.
	return func() { _, _ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN), folder.Close() }, nil
}

func (j *Job) save() error {
	return j.writeFile(StateFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(j.State) })
}

func (j *Job) writeFile(name string, write func(io.Writer) error) error {
	if err := sandbox.WriteBelow(j.Folder, name, write); err != nil {
		return fmt.Errorf("cannot write %s in %s: %w", name, j.Folder, sandbox.Cause(err))
	}
	return nil
}

// writePatches also clears away the patches of failed attempts, and what a killed run left half written.
func (j *Job) writePatches(patches map[string]string) error {
	entries, err := os.ReadDir(j.Folder)
	for _, entry := range entries {
		if name := entry.Name(); sandbox.IsDraft(name) || strings.HasSuffix(name, ".patch"+failedSuffix) && patches[name] == "" {
			err = errors.Join(err, os.Remove(filepath.Join(j.Folder, name)))
		}
	}
	for name, patch := range patches {
		err = errors.Join(err, j.writeFile(name, func(w io.Writer) error {
			_, err := io.WriteString(w, patch)
			return err
		}))
	}
	return err
}
