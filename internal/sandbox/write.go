package sandbox

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// WriteFile replaces a file in one step, creating its folder, so that no reader and no crash
// ever sees half of it. A link at path is replaced, not followed.
func WriteFile(path string, write func(io.Writer) error) error { return WriteChecked(path, write, nil) }

// WriteChecked is WriteFile that keeps the old file unless check accepts the new content.
func WriteChecked(path string, write func(io.Writer) error, check func(draft *os.File) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return replace(root, filepath.Base(path), write, check)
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
	if err := replace(root, name, write, nil); err != nil {
		return err
	}
	giveToOwner(root, append(created, name)...)
	return nil
}

// MakeFolder is os.MkdirAll for output. As in WriteBelow, what root creates goes to the owner of the folder above.
func MakeFolder(dir string) error {
	dir = filepath.Clean(dir)
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir || os.Geteuid() != 0 {
		return os.MkdirAll(dir, 0o755)
	}
	if err := MakeFolder(parent); err != nil {
		return err
	}
	root, err := os.OpenRoot(parent)
	if err != nil {
		return err
	}
	defer root.Close()
	if err = root.MkdirAll(filepath.Base(dir), 0o755); err == nil {
		giveToOwner(root, filepath.Base(dir))
	}
	return err
}

func giveToOwner(root *os.Root, names ...string) {
	if info, err := root.Stat("."); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		for _, name := range names {
			// Some mounts refuse a change of owner, and the file is readable all the same.
			_ = root.Lchown(name, int(owner.Uid), int(owner.Gid))
		}
	}
}

// IsDraft reports whether a name is that of a file which a killed run left half written.
func IsDraft(name string) bool { return strings.HasPrefix(name, draftPrefix) }

func replace(root *os.Root, name string, write func(io.Writer) error, check func(*os.File) error) error {
	var file *os.File
	draft, lock, err := claim(root, filepath.Dir(name), draftPrefix, func(draft string) (err error) {
		_ = file.Close() // That of an earlier try, if any.
		file, err = root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		return err
	})
	if err != nil {
		_ = file.Close()
		return err
	}
	defer lock.Close()
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err = errors.Join(err, file.Close()); err == nil && check != nil {
		err = check(lock)
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}
