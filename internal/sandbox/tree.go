// Package sandbox is the boundary to what cannot be trusted: the one confined view of a checkout.
package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
)

// Tree is a read-only view of a folder that no path or link leads out of.
type Tree struct {
	root *os.Root
	// top is the same folder, for openDirect.
	top *os.File

	preload sync.Once
	// listings holds the entries of the preloaded folders, by path.
	listings sync.Map
}

// OpenTree opens dir.
func OpenTree(dir string) (*Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	top, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &Tree{root: root, top: top}, nil
}

// Open implements fs.FS. It never waits, as a plain open does on a named pipe.
func (t *Tree) Open(name string) (fs.File, error) {
	switch fd, err := t.openDirect(name, syscall.O_NONBLOCK); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	case err == nil:
		var stat syscall.Stat_t
		if syscall.Fstat(fd, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG {
			return os.NewFile(uintptr(fd), name), nil
		}
		_ = syscall.Close(fd) // Only a folder that the root opened keeps its entries' Info within the tree.
	}
	file, err := t.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements fs.StatFS.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.root.Stat(name) }

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) { return t.root.Lstat(name) }

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) { return t.root.Readlink(name) }

// Close releases the folder.
func (t *Tree) Close() error { return errors.Join(t.top.Close(), t.root.Close()) }

// IsInside is fs.ValidPath for names as they are on disk and in git, which need not be UTF-8.
func IsInside(name string) bool { return fs.ValidPath(strings.ToValidUTF8(name, "?")) }
