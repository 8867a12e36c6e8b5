package sandbox

import (
	"io/fs"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// MaxFolderDepth is how far down a walk of a tree goes.
const MaxFolderDepth = 100

// Preload lists the project's own folders on all cores, once, so that every later walk finds them in memory.
// It changes only how long ReadDir takes, so the tree must not change afterwards. Excluded may be nil.
func (t *Tree) Preload(excluded func(path string) bool) {
	t.preload.Do(func() {
		l := preloader{tree: t, excluded: excluded}
		l.workers.SetLimit(runtime.GOMAXPROCS(0))
		if folder, err := t.OpenFolder("."); err == nil {
			l.visit(folder, ".", 0)
		}
		_ = l.workers.Wait() // What cannot be listed fails again in ReadDir, whose caller reports it.
	})
}

type preloader struct {
	tree     *Tree
	excluded func(path string) bool
	workers  errgroup.Group
}

func (l *preloader) visit(folder Folder, dir string, depth int) {
	defer folder.Close()
	entries, err := l.tree.list(folder, dir)
	if err != nil {
		return
	}
	l.tree.listings.Store(dir, entries)
	if depth >= MaxFolderDepth || depth > 0 && (IsEnvironment(entries) || IsDerived(path.Base(dir))) {
		return
	}
	for _, entry := range entries {
		if !entry.IsDir() || IsInstalled(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		if l.excluded != nil && l.excluded(name) {
			continue
		}
		child, err := folder.Folder(entry.Name())
		if err == nil && !l.workers.TryGo(func() error { l.visit(child, name, depth+1); return nil }) {
			l.visit(child, name, depth+1)
		}
	}
}

// ReadDir implements fs.ReadDirFS. Unlike a root's own listing, it asks for an entry's Info only on demand.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if entries, found := t.listings.Load(name); found {
		return slices.Clone(entries.([]fs.DirEntry)), nil
	}
	folder, err := t.OpenFolder(name)
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: err}
	}
	defer folder.Close()
	return t.list(folder, name)
}

func (t *Tree) list(folder Folder, dir string) ([]fs.DirEntry, error) {
	entries, err := folder.Entries()
	confined := make([]treeEntry, len(entries))
	for i, entry := range entries {
		confined[i] = treeEntry{entry, t, dir}
		entries[i] = &confined[i]
	}
	return entries, err
}

// treeEntry is an entry whose Info comes through the tree.
type treeEntry struct {
	fs.DirEntry
	tree *Tree
	dir  string
}

func (e *treeEntry) Info() (fs.FileInfo, error) { return e.tree.Lstat(path.Join(e.dir, e.Name())) }
