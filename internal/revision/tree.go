// Package revision shows a commit as an fs.FS without checking it out.
package revision

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

const maxLinks = 8

// Tree is a commit, or a folder of one. No link leads out of it. It is safe for concurrent use.
type Tree struct {
	Commit string

	*blobs
	checkout fs.FS
	nodes    map[string]*node
}

// Open lists a commit. Content is read on demand, and from checkout wherever that has the same bytes.
func Open(ctx context.Context, store Store, commit string, checkout fs.FS) (*Tree, error) {
	entries, err := store.Entries(ctx, commit)
	if err != nil {
		return nil, err
	}
	t := newTree(commit, newBlobs(ctx, store), checkout)
	for _, entry := range entries {
		if sandbox.IsInside(entry.Path) {
			t.add(&node{path: entry.Path, mode: modeOf(entry.Mode), hash: entry.Hash, submodule: entry.Mode == "160000"})
		}
	}
	return t, nil
}

func newTree(commit string, blobs *blobs, checkout fs.FS) *Tree {
	return &Tree{Commit: commit, blobs: blobs, checkout: checkout, nodes: map[string]*node{".": {path: ".", mode: fs.ModeDir}}}
}

// Folder gives a folder as a tree of its own, which is empty if the commit lacks it. checkout is that folder on disk.
func (t *Tree) Folder(dir string, checkout fs.FS) *Tree {
	if dir == "" {
		return t
	}
	folder := newTree(t.Commit, t.blobs, checkout)
	top, err := t.find(dir, true)
	if err != nil {
		return folder
	}
	for name, n := range t.nodes {
		if below, found := strings.CutPrefix(name, top.path+"/"); found {
			folder.add(&node{path: below, mode: n.mode, hash: n.hash, submodule: n.submodule})
		}
	}
	return folder
}

func modeOf(gitMode string) fs.FileMode {
	switch strings.TrimPrefix(gitMode, "0") {
	case "120000":
		return fs.ModeSymlink
	case "40000", "160000":
		return fs.ModeDir
	}
	return 0
}

func (t *Tree) add(n *node) {
	for t.nodes[n.path] == nil {
		t.nodes[n.path] = n
		parent := t.nodes[path.Dir(n.path)]
		if parent == nil {
			parent = &node{path: path.Dir(n.path), mode: fs.ModeDir}
		}
		parent.children = append(parent.children, fs.FileInfoToDirEntry(info{node: n}))
		n = parent
	}
}

// HasSubmodules reports whether the tree has any. They show as empty folders.
func (t *Tree) HasSubmodules() bool {
	for _, n := range t.nodes {
		if n.submodule {
			return true
		}
	}
	return false
}

// FillSubmodules takes from the checkout the submodules that head, the checkout's commit, has left as they were.
func (t *Tree) FillSubmodules(head *Tree) {
	for name, n := range head.nodes {
		if old := t.nodes[name]; n.submodule && old != nil && old.hash == n.hash {
			t.Fill(name)
		}
	}
}

// Fill takes a folder from the checkout. What cannot be listed stays missing. Nothing may read the tree meanwhile.
func (t *Tree) Fill(dir string) {
	_ = fs.WalkDir(t.checkout, dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && sandbox.IsInstalled(entry.Name()):
			return fs.SkipDir
		default:
			t.add(&node{path: file, mode: entry.Type()})
		}
		return nil //nolint:nilerr // See above.
	})
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	n, err := t.find(name, true)
	var data []byte
	if err == nil && !n.mode.IsDir() {
		data, err = t.content(n)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &file{Reader: bytes.NewReader(data), info: info{n, int64(len(data))}, unlisted: n.children}, nil
}

// Lstat implements fs.ReadLinkFS. Like a listing, it reads no content and so gives no size.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.find(name, false)
	if err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return info{node: n}, nil
}

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) {
	n, err := t.find(name, false)
	if err != nil || n.mode != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: errors.Join(err, fs.ErrInvalid)}
	}
	target, err := t.content(n)
	return string(target), err
}

// These are worded as the checkout's errors are, so that a gap reads the same on both sides.
var (
	errEscapes = errors.New("path escapes from parent")
	errLoop    = errors.New("too many levels of symbolic links")
)

func (t *Tree) find(name string, followLast bool) (*node, error) {
	if !sandbox.IsInside(name) {
		return nil, fs.ErrInvalid
	}
	at, links := t.nodes["."], 0
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		step := path.Join(at.path, rest[0])
		next := t.nodes[step]
		switch rest = rest[1:]; {
		case step == "..":
			return nil, errEscapes
		case next == nil:
			return nil, errMissing
		case next.mode != fs.ModeSymlink || len(rest) == 0 && !followLast:
			at = next
			continue
		}
		target, err := t.content(next)
		switch links++; {
		case err != nil:
			return nil, err
		case links > maxLinks:
			return nil, errLoop
		case path.IsAbs(string(target)):
			return nil, errEscapes
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return at, nil
}

func (t *Tree) content(n *node) ([]byte, error) {
	if data, same := n.sameIn(t.checkout); same {
		return data, nil
	}
	if n.hash == "" {
		return nil, fs.ErrInvalid
	}
	return t.get(n.hash)
}

// Prefetch gets, in one go, the files that wanted picks and the checkout cannot give.
func (t *Tree) Prefetch(wanted func(name string) bool) {
	var hashes []string
	for name, n := range t.nodes {
		if n.hash != "" && !n.mode.IsDir() && wanted(name) {
			if _, same := n.sameIn(t.checkout); !same {
				hashes = append(hashes, n.hash)
			}
		}
	}
	t.load(hashes)
}
