package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// A run holds a lock on each of its drafts and temporary folders. A killed run cannot remove them, but
// its locks end with it: so whoever next writes in that place can tell them from those of a live run.
const (
	draftPrefix  = ".agent-audit-draft-"
	folderPrefix = "agent-audit-temp-"
	randomLength = 16
)

// swept holds the folders that this process has cleared, each once.
var swept sync.Map

// claim makes a file or folder with a new name in dir, and gives it locked. Closing it ends the lock.
func claim(root *os.Root, dir, prefix string, create func(name string) error) (name string, lock *os.File, err error) {
	if _, done := swept.LoadOrStore([3]string{root.Name(), dir, prefix}, true); !done {
		sweep(root, dir, prefix)
	}
	// Another run's sweep can come between the making and the locking.
	for range 10 {
		name = path.Join(dir, prefix+rand.Text()[:randomLength])
		if err = create(name); err != nil {
			break
		}
		if lock, err = root.Open(name); err == nil {
			_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH) // Where there are no locks, nothing is swept.
			if _, err = root.Lstat(name); err == nil {
				return name, lock, nil
			}
			_ = lock.Close()
		}
		_ = root.Remove(name)
	}
	return "", nil, err
}

// sweep removes what killed runs have left in dir, as far as it can.
func sweep(root *os.Root, dir, prefix string) {
	entries, _ := os.ReadDir(filepath.Join(root.Name(), dir))
	for _, entry := range entries {
		if random, ours := strings.CutPrefix(entry.Name(), prefix); !ours || len(random) != randomLength || entry.Type()&^fs.ModeDir != 0 {
			continue
		}
		name := path.Join(dir, entry.Name())
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			switch {
			case prefix == draftPrefix:
				_ = root.Remove(name)
			case isOwn(file):
				_ = removeAll(root, name)
			}
		}
		_ = file.Close()
	}
}

// isOwn reports whether a file belongs to this user or to the children's account.
func isOwn(file *os.File) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(file.Fd()), &stat) == nil && (int(stat.Uid) == os.Geteuid() || account() != nil && stat.Uid == account().Uid)
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(root.FS(), name, func(below string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(below, 0o700)
		}
		return nil
	})
	return root.RemoveAll(name)
}

// TempDir makes a private folder in base. If the run is killed before it calls remove, a later run removes it.
func TempDir(base string) (dir string, remove func() error, err error) {
	root, err := os.OpenRoot(base)
	if err != nil {
		return "", nil, noTempDir(err)
	}
	name, lock, err := claim(root, ".", folderPrefix, func(name string) error { return root.Mkdir(name, 0o700) })
	if err != nil {
		return "", nil, errors.Join(noTempDir(err), root.Close())
	}
	return filepath.Join(base, name), func() error { return errors.Join(removeAll(root, name), lock.Close(), root.Close()) }, nil
}

func noTempDir(err error) error {
	return fmt.Errorf("cannot make a temporary folder (TMPDIR): %w", Cause(err))
}
