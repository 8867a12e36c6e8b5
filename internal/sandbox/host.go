package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Host is a folder of the user's own, such as the cache, whose links may lead anywhere.
// Unlike os.DirFS, it does not wait on a named pipe, and it takes names that are not UTF-8.
type Host string

// Open implements fs.FS.
func (h Host) Open(name string) (fs.File, error) {
	file, err := OpenHostFile(filepath.Join(string(h), name))
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements fs.StatFS.
func (h Host) Stat(name string) (fs.FileInfo, error) { return os.Stat(filepath.Join(string(h), name)) }

// OpenHostFile is os.Open that does not wait on a named pipe.
func OpenHostFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// ReadHostFile reads a regular file of the user's own, of at most MaxFileSize bytes.
func ReadHostFile(path string) ([]byte, error) {
	return ReadFile(Host(""), path, MaxFileSize)
}
