// Package lockfiles finds the dependency files of a tree and reads their graphs.
// It uses no network and starts no process.
package lockfiles

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

// Options narrow a scan.
type Options struct {
	// Only names the one file to audit; when empty the tree is walked.
	Only string
	// Excluded tells the files and folders to leave out. It may be nil.
	Excluded func(path string) bool
}

// Inventory is what the dependency files of a tree say.
type Inventory struct {
	Lockfiles []model.Lockfile
	// POMs are left to the resolver, which reads them together with their parents.
	POMs []string
	// Manifests are the projects that no lockfile covers.
	Manifests []model.Manifest
	Problems  []model.Problem
	Notes     []model.Problem
}

// Scan reads every dependency file of a tree. What it cannot read is a problem, not an error.
func Scan(fsys fs.FS, options Options) Inventory {
	s := &scan{fsys: fsys, options: options, covered: map[string]bool{}}
	s.tasks.SetLimit(runtime.GOMAXPROCS(0))
	var files []string
	if options.Only == "" {
		files = s.walk()
	} else {
		files = s.withLockfiles(options.Only)
	}
	s.readAll(lockFormats(), files)
	s.readAll(manifestFormats(), slices.DeleteFunc(files, func(name string) bool { return s.covered[strings.ToLower(name)] }))

	slices.SortFunc(s.inventory.Lockfiles, func(a, b model.Lockfile) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(s.inventory.Manifests, func(a, b model.Manifest) int { return cmp.Compare(a.Path, b.Path) })
	s.inventory.Problems = model.SortProblems(s.inventory.Problems)
	s.inventory.Notes = model.SortProblems(s.inventory.Notes)
	return s.inventory
}

// scan is the state that the readers of one tree share.
type scan struct {
	fsys    fs.FS
	options Options
	tasks   errgroup.Group

	mu        sync.Mutex
	inventory Inventory
	covered   map[string]bool
	// compiled are the requirements files that the walk knew by their content and not by their name.
	compiled []string
}

func (s *scan) readAll(formats []format, files []string) {
	var readers sync.WaitGroup
	for _, format := range formats {
		var matching []string
		for _, name := range files {
			if format.matches(strings.ToLower(name)) {
				matching = append(matching, name)
			}
		}
		// Files that were known by their content go to the format that reads requirements.
		if format.matches("requirements.txt") {
			matching = append(matching, s.compiled...)
		}
		if len(matching) > 0 {
			readers.Go(func() { format.read(s, matching) })
		}
	}
	readers.Wait()
	_ = s.tasks.Wait() // Tasks record their failures as problems.
}

func (s *scan) excluded(name string) bool {
	return s.options.Excluded != nil && s.options.Excluded(name)
}

func (s *scan) update(change func(*Inventory)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.inventory)
}

// emit records the graph of a file.
func (s *scan) emit(name string, ecosystem model.Ecosystem, manager model.Manager, graph *model.Graph) {
	lockfile := model.Lockfile{Path: name, Ecosystem: ecosystem, Manager: manager, Packages: graph.Packages(ecosystem)}
	s.update(func(inventory *Inventory) { inventory.Lockfiles = append(inventory.Lockfiles, lockfile) })
}

// unlocked hands a manifest on to be resolved. One that asks for nothing needs no lockfile.
func (s *scan) unlocked(manifest model.Manifest) {
	if len(manifest.Requests) > 0 {
		s.update(func(inventory *Inventory) { inventory.Manifests = append(inventory.Manifests, manifest) })
	}
}

// cover marks a manifest as answered by a lockfile, so that it is not resolved again.
func (s *scan) cover(manifest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.covered[strings.ToLower(manifest)] = true
}

func (s *scan) problem(name string, line int, format string, args ...any) {
	problem := model.Problem{Path: name, Line: line, Message: fmt.Sprintf(format, args...)}
	s.update(func(inventory *Inventory) { inventory.Problems = append(inventory.Problems, problem) })
}

func (s *scan) note(name string, line int, format string, args ...any) {
	note := model.Problem{Path: name, Line: line, Message: fmt.Sprintf(format, args...)}
	s.update(func(inventory *Inventory) { inventory.Notes = append(inventory.Notes, note) })
}

// report makes a problem of err, if there is one.
func (s *scan) report(name string, err error) {
	if located, ok := errors.AsType[*document.Error](err); ok {
		s.problem(name, located.Line, "%v", err)
	} else if err != nil {
		s.problem(name, 0, "%v", err)
	}
}

// file is a dependency file's text: UTF-8, LF line ends and no conflict markers.
type file struct {
	*scan
	path string
	text []byte
}

func (s *scan) open(name string) (*file, error) {
	if !sandbox.IsInside(name) {
		return nil, errors.New("cannot be read: it lies outside the scanned folder")
	}
	text, err := readText(s.fsys, name)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, document.Errorf(lineAt(text, at), "holds NUL bytes: it is binary, or UTF-16 without a byte order mark")
	}
	for _, marker := range []string{"\n<<<<<<<", "\n>>>>>>>"} {
		// A search that begins with a line end stops at every line, so the rare part goes first.
		if !bytes.Contains(text, []byte(marker[1:])) {
			continue
		}
		if bytes.HasPrefix(text, []byte(marker[1:])) {
			return nil, document.Errorf(1, "has merge-conflict markers")
		}
		if at := bytes.Index(text, []byte(marker)); at >= 0 {
			return nil, document.Errorf(lineAt(text, at+1), "has merge-conflict markers")
		}
	}
	return &file{s, name, text}, nil
}

func lineAt(text []byte, offset int) int {
	return bytes.Count(text[:offset], []byte("\n")) + 1
}

// companion reads a file that helps to explain another, such as a lockfile's manifest.
// It gives nil when the file is absent or, with a problem, unreadable.
func (s *scan) companion(name string, parse func([]byte) (*document.Node, error)) *document.Node {
	if !sandbox.IsInside(name) {
		return nil
	}
	f, err := s.open(name)
	var root *document.Node
	if err == nil {
		root, err = parse(f.text)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		s.report(name, err)
	}
	return root
}

// readEach reads the members of a workspace on all cores, and keeps their order.
func readEach[T any](names []string, read func(name string) T) []T {
	results := make([]T, len(names))
	parallel.Each(len(names), func(i int) { results[i] = read(names[i]) })
	return results
}

// beside gives the path of name, taken from the file's folder.
func (f *file) beside(name ...string) string {
	return path.Join(path.Dir(f.path), path.Join(name...))
}

// lacks reports the direct dependencies that a manifest has and the lockfile does not.
func (f *file) lacks(manifest string, names []string) {
	if len(names) > 0 {
		slices.Sort(names)
		f.problem(f.path, 0, "is out of date or truncated: it lacks %s, which %s asks for; regenerate it",
			model.Enumerate(slices.Compact(names)), manifest)
	}
}
