package cli

import (
	"os"
	"path/filepath"
)

// realPath makes a path absolute and resolves the links in as much of it as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func relativeTo(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// repositoryOf gives the nearest folder with a .git, looking no higher than top, or "".
func repositoryOf(dir, top string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == top || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// enters gives the rest of a path from where it first enters dir, with no link inside dir resolved.
func enters(dir, name string) (relative string, inside bool) {
	name, _ = filepath.Abs(name)
	parent := filepath.Dir(name)
	if dir == "" || parent == name {
		return "", false
	}
	if relative, inside = enters(dir, parent); !inside {
		relative, inside = relativeTo(dir, realPath(parent))
	}
	return filepath.Join(relative, filepath.Base(name)), inside
}
