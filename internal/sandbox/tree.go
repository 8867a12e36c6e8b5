// Package sandbox is the boundary to what cannot be trusted: the one confined view of a checkout.
package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFileSize is the largest file that is read from a checkout.
	MaxFileSize = 256 << 20
	// MaxTextSize is the largest that is parsed, which takes many times its size in memory.
	MaxTextSize = 64 << 20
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

// ReadFile reads a regular file of at most limit bytes. Its errors leave the name to the caller.
func ReadFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, Cause(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("larger than the limit of %d MB", limit>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, Cause(err)
}

// ReadText reads a file as UTF-8 with LF line ends, whatever byte order mark it was saved with.
func ReadText(fsys fs.FS, name string) ([]byte, error) {
	data, err := ReadFile(fsys, name, MaxTextSize)
	if err != nil {
		return nil, err
	}
	return Text(data)
}

// Text is ReadText for bytes already read. It gives data itself when there is nothing to change.
func Text(data []byte) (text []byte, err error) {
	const lowestMarkStart = 0xEF
	if text = data; len(data) > 0 && data[0] >= lowestMarkStart {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return text, err
}

// Cause strips the operation and path from a file error, so that messages name no path of the host.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// IsAbsent reports whether an error says that there is no such file, also because a file stands where a folder would.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
