package lockfiles

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// walk lists the dependency files of the tree. Links to folders are not followed.
func (s *scan) walk() []string {
	if tree, ok := s.fsys.(interface{ Preload(func(string) bool) }); ok {
		tree.Preload(s.options.Excluded)
	}
	w := walker{scan: s, formats: slices.Concat(lockFormats(), manifestFormats())}
	w.folder(".", 0)
	return w.found
}

// withLockfiles lists a file and, if it is a project's manifest, the lockfiles beside it: they hold its real versions.
func (s *scan) withLockfiles(name string) []string {
	files := []string{name}
	manifests, lower := manifestFormats(), strings.ToLower(name)
	at := slices.IndexFunc(manifests, func(f format) bool { return f.matches(lower) })
	if at < 0 || isRequirements(lower) {
		return files
	}
	locks := slices.DeleteFunc(lockFormats(), func(f format) bool { return f.ecosystem != manifests[at].ecosystem })
	entries, _ := fs.ReadDir(s.fsys, path.Dir(name)) // The manifest is then audited alone.
	for _, entry := range entries {
		if sibling := path.Join(path.Dir(name), entry.Name()); matchesAny(locks, sibling) {
			files = append(files, sibling)
		}
	}
	return files
}

type walker struct {
	*scan
	formats []format
	found   []string
}

func (w *walker) folder(dir string, depth int) {
	if depth > sandbox.MaxFolderDepth {
		w.problem(dir, 0, "is nested deeper than the limit of %d folders", sandbox.MaxFolderDepth)
		return
	}
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		w.problem(dir, 0, "cannot be listed: %v", sandbox.Cause(err))
	}
	// An environment has no dependency file at its top, unless it was made in a project's own folder.
	environment := depth > 0 && sandbox.IsEnvironment(entries)
	leftOut := depth > 0 && sandbox.IsDerived(path.Base(dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			if !leftOut && !environment && !sandbox.IsInstalled(entry.Name()) && !w.excluded(name) {
				w.folder(name, depth+1)
			}
		case !matchesAny(w.formats, name):
			if !leftOut && w.isCompiled(name, entries) {
				w.compiled = append(w.compiled, name, strings.TrimSuffix(name, ".txt")+".in")
			}
		case w.excluded(name):
		case leftOut:
			w.note(name, 0, "not audited: it lies in a build or vendor folder; scan that folder itself if it is a project")
		default:
			w.found = append(w.found, name)
		}
	}
}
