// Package lockfiles finds the dependency files of a tree and reads their graphs.
// It uses no network and starts no process.
package lockfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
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

func (s *scan) isCovered(manifest string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.covered[strings.ToLower(manifest)]
}
