package revision

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"sync"

	"github.com/org/agent-audit/internal/sandbox"
)

// Inputs holds a digest of each file that a reader of a tree opened or found. Readers that had
// equal inputs saw the same thing.
type Inputs map[string][sha256.Size]byte

// Recorder is a tree that notes its inputs. It is safe for concurrent use.
type Recorder struct {
	tree   fs.FS
	mu     sync.Mutex
	inputs Inputs
}

// Record wraps a tree.
func Record(tree fs.FS) *Recorder {
	return &Recorder{tree: tree, inputs: Inputs{}}
}

// Inputs gives what was noted. Call it when reading has ended.
func (r *Recorder) Inputs() Inputs { return r.inputs }

// ReadDir implements fs.ReadDirFS. A listing matters only through the files that are then opened.
func (r *Recorder) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(r.tree, name)
	if err != nil {
		r.note(name, nil, err)
	}
	return entries, err
}

// Stat implements fs.StatFS.
func (r *Recorder) Stat(name string) (fs.FileInfo, error) {
	found, err := fs.Stat(r.tree, name)
	if err == nil && !found.IsDir() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if _, opened := r.inputs[name]; !opened {
			r.inputs[name] = [sha256.Size]byte{}
		}
	}
	return found, err
}

// Open implements fs.FS.
func (r *Recorder) Open(name string) (fs.File, error) {
	data, err := sandbox.ReadFile(r.tree, name, sandbox.MaxFileSize)
	if r.note(name, data, err); err != nil {
		return r.tree.Open(name)
	}
	return &file{Reader: bytes.NewReader(data), info: info{&node{path: name}, int64(len(data))}}, nil
}

func (r *Recorder) note(name string, data []byte, err error) {
	if err != nil {
		// A dangling link is an input, and a file that is simply absent is none.
		if _, absent := fs.Lstat(r.tree, name); absent != nil {
			return
		}
		data = []byte("\x00" + sandbox.Cause(err).Error())
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	digest := sha256.Sum256(data)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inputs[name] = digest
}
