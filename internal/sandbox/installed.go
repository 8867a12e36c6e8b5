package sandbox

import (
	"io/fs"
	"slices"
)

// IsInstalled reports whether a folder of this name belongs to a tool and never to the project.
func IsInstalled(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", "node_modules", "bower_components", ".yarn", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".output",
		".venv", "venv", ".tox", ".nox", "site-packages", "__pycache__", "__pypackages__", ".gradle", ".m2", ".terraform":
		return true
	}
	return false
}

// IsDerived reports whether a folder of this name usually holds build output or vendored copies.
func IsDerived(name string) bool {
	switch name {
	case "vendor", "vendored", "_vendor", "build", "dist", "target":
		return true
	}
	return false
}

// IsEnvironment reports whether a folder with these entries is a Python or conda environment.
func IsEnvironment(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == "pyvenv.cfg" || entry.Name() == "conda-meta"
	})
}
