package migrate

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/org/agent-audit/internal/sandbox"
)

// overlay is a repository with edits that exist only in memory. List its folders with ReadDir, not through Open.
type overlay struct {
	repository fs.FS
	// prefix leads to the project, where the names of edits start.
	prefix  string
	written fstest.MapFS
	// covered holds the paths at which the repository's own file no longer counts.
	covered map[string]bool
}

func newOverlay(repository fs.FS, prefix string, steps []*step) *overlay {
	o := &overlay{repository, prefix, fstest.MapFS{}, map[string]bool{}}
	for _, step := range steps {
		o.apply(step.Edits)
	}
	return o
}

func (o *overlay) apply(edits map[string]file) {
	for name, f := range edits {
		name = path.Join(o.prefix, name)
		o.covered[name] = true
		if delete(o.written, name); !f.Absent {
			o.written[name] = &fstest.MapFile{Data: f.Data, Mode: modeOf(f.Executable)}
		}
	}
}

// get reads a file of the project.
func (o *overlay) get(name string) (file, error) {
	name = path.Join(o.prefix, name)
	info, err := o.Lstat(name)
	if sandbox.IsAbsent(err) || err == nil && info.IsDir() {
		return file{Absent: true}, nil
	} else if err != nil {
		return file{}, sandbox.Cause(err)
	}
	data, err := sandbox.ReadFile(o, name, sandbox.MaxFileSize)
	return file{Data: data, Executable: isExecutable(info)}, err
}

func isExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 }

func modeOf(executable bool) fs.FileMode {
	if executable {
		return 0o755
	}
	return 0o644
}

// layer gives the tree that answers for a path.
func (o *overlay) layer(name string) fs.FS {
	if _, err := fs.Lstat(o.repository, name); o.covered[name] || sandbox.IsAbsent(err) {
		return o.written
	}
	return o.repository
}

func (o *overlay) Open(name string) (fs.File, error)      { return o.layer(name).Open(name) }
func (o *overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.layer(name), name) }
func (o *overlay) ReadLink(name string) (string, error)   { return fs.ReadLink(o.layer(name), name) }

// ReadDir shows the output folder of any migration as empty, since it is no part of the project.
func (o *overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.layer(name), name)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == StateFile }) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return o.covered[path.Join(name, e.Name())] })
	written, _ := o.written.ReadDir(name) // Most folders have no edit.
	entries = append(entries, written...)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
