package revision

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // Git names its objects by SHA-1.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"syscall"
	"time"

	"github.com/org/agent-audit/internal/sandbox"
)

const errMissing = syscall.ENOENT

type node struct {
	path      string
	mode      fs.FileMode
	hash      string
	submodule bool
	children  []fs.DirEntry
}

// holds reports whether data is the node's content. A node with no hash stands for whatever the checkout has.
func (n *node) holds(data []byte) bool { return n.hash == "" || hasHash(data, n.hash) }

type info struct {
	*node
	size int64
}

func (i info) Name() string       { return path.Base(i.path) }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode | 0o444 }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) Sys() any           { return nil }

type file struct {
	*bytes.Reader
	info     info
	unlisted []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(count int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, syscall.ENOTDIR
	case count > 0 && len(f.unlisted) == 0:
		return nil, io.EOF
	case count <= 0 || count > len(f.unlisted):
		count = len(f.unlisted)
	}
	entries := slices.Clone(f.unlisted[:count])
	f.unlisted = f.unlisted[count:]
	return entries, nil
}

// hasHash reports whether data is the blob that git names so.
func hasHash(data []byte, name string) bool {
	hash := sha1.New() //nolint:gosec // As above.
	if len(name) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil)) == name
}

// sameIn gives n's content if other has it under the same name.
func (n *node) sameIn(other fs.FS) ([]byte, bool) {
	if n.mode == fs.ModeSymlink {
		target, err := fs.ReadLink(other, n.path)
		return []byte(target), err == nil && n.holds([]byte(target))
	}
	data, err := sandbox.ReadFile(other, n.path, sandbox.MaxFileSize)
	if err != nil || n.holds(data) {
		return data, err == nil
	}
	// Git may have changed the line ends as it checked the file out.
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return data, n.holds(data)
}
