package sandbox

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// WriteFile replaces a file in one step, creating its folder, so that no reader and no crash
// ever sees half of it. A link at path is replaced, not followed.
func WriteFile(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return replace(root, filepath.Base(path), write)
}

// WriteBelow is WriteFile for a name below dir, out of which no link is followed. What root creates
// there goes to dir's owner, because a workflow's later steps do not run as root.
func WriteBelow(dir, name string, write func(io.Writer) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var created []string
	for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
		if _, err := root.Lstat(parent); err != nil {
			created = append(created, parent)
		}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := replace(root, name, write); err != nil {
		return err
	}
	if info, err := root.Stat("."); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		for _, made := range append(created, name) {
			// Some mounts refuse a change of owner, and the file is readable all the same.
			_ = root.Lchown(made, int(owner.Uid), int(owner.Gid))
		}
	}
	return nil
}

const draftPrefix = ".draft-"

// IsDraft reports whether a name is that of a file which a killed run left half written.
func IsDraft(name string) bool { return strings.HasPrefix(name, draftPrefix) }

func replace(root *os.Root, name string, write func(io.Writer) error) error {
	draft := filepath.Join(filepath.Dir(name), draftPrefix+rand.Text())
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}
