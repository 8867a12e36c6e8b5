package lockfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxIncludes    = 200
	maxFaultsShown = 5
)

// requirementsSet holds the requirements files of a tree. Each is read once, however many include it,
// so that a pin is reported in the file where it stands.
type requirementsSet struct {
	*scan
	byPath map[string]*requirementsFile
	files  []*requirementsFile
}

func (s *scan) loadRequirements(names []string) *requirementsSet {
	set := &requirementsSet{scan: s, byPath: map[string]*requirementsFile{}}
	for _, name := range names {
		_, err := set.load(name)
		s.report(name, err)
	}
	for i := 0; i < len(set.files); i++ { //nolint:intrange // The list grows as includes are found.
		for j := range set.files[i].includes {
			set.follow(set.files[i], &set.files[i].includes[j])
		}
	}
	return set
}

// load gives an error only for the first to ask for a file that cannot be read.
func (s *requirementsSet) load(name string) (*requirementsFile, error) {
	if r, seen := s.byPath[name]; seen || s.excluded(name) {
		return r, nil
	}
	s.byPath[name] = nil
	f, err := s.open(name)
	if err != nil {
		return nil, err
	}
	r := parseRequirements(f)
	s.byPath[name], s.files = r, append(s.files, r)
	return r, nil
}

func (s *requirementsSet) follow(from *requirementsFile, include *requirementsInclude) {
	target := strings.ReplaceAll(include.target, `\`, "/")
	name := from.beside(target)
	// Constraints install nothing, and what a compiled file took in stands in its output.
	tell := s.problem
	if include.constrains || s.compiledFrom(from) != nil {
		tell = s.note
	}
	var err error
	if strings.Contains(target, ":") || path.IsAbs(target) || !sandbox.IsInside(name) {
		tell(from.path, include.line, "includes %.200s, which is not followed: it lies outside the scanned folder", withoutSecrets(target))
	} else if include.file, err = s.load(name); err != nil {
		s.problem(from.path, include.line, "includes %.200s, which %v", name, err)
	}
}

// sourceOf gives the .in file from which r was compiled, or nil.
func (s *requirementsSet) sourceOf(r *requirementsFile) *requirementsFile {
	if stem, found := strings.CutSuffix(r.path, ".txt"); found {
		return s.byPath[stem+".in"]
	}
	return nil
}

// compiledFrom gives the .txt file that was compiled from r, or nil.
func (s *requirementsSet) compiledFrom(r *requirementsFile) *requirementsFile {
	if stem, found := strings.CutSuffix(r.path, ".in"); found {
		return s.byPath[stem+".txt"]
	}
	return nil
}

// reach lists a file and those that next leads to, each once.
func (s *requirementsSet) reach(start *requirementsFile, next func(*requirementsFile) []*requirementsFile) []*requirementsFile {
	found := []*requirementsFile{start}
	for i := 0; i < len(found); i++ {
		for _, r := range next(found[i]) {
			if r == nil || slices.Contains(found, r) {
				continue
			}
			if len(found) > maxIncludes {
				s.problem(start.path, 0, "includes more than the limit of %d files", maxIncludes)
				return found
			}
			found = append(found, r)
		}
	}
	return found
}

func (r *requirementsFile) included(withConstraints bool) (files []*requirementsFile) {
	for _, include := range r.includes {
		if withConstraints || !include.constrains {
			files = append(files, include.file)
		}
	}
	return files
}

func (r *requirementsFile) requests() []pyRequest {
	requests := make([]pyRequest, len(r.entries))
	for i, entry := range r.entries {
		requests[i] = entry.pyRequest
	}
	return requests
}

// read emits the pins of every file, and hands on the ranges that no pin answers.
func (s *requirementsSet) read(pins pyPins) {
	inputs, constraints := s.roles()
	var live []*requirementsFile
	for _, r := range s.files {
		if r.isProse() {
			s.note(r.path, 0, "not audited: it is not in the format of pip's requirements")
			continue
		}
		for _, fault := range r.faults[:min(len(r.faults), maxFaultsShown)] {
			s.report(r.path, fault)
		}
		if !inputs[r] {
			live = append(live, r)
			r.addPins()
			if source := s.sourceOf(r); source != nil || r.isGenerated() {
				s.explainCompiled(r, source)
				pins.add(path.Dir(r.path), r.graph.Nodes)
			} else if !constraints[r] {
				r.declareAll(slices.DeleteFunc(r.requests(), func(request pyRequest) bool { return request.isRange() }))
			}
		}
	}
	open := map[*requirementsFile]bool{}
	for _, r := range live {
		open[r] = !constraints[r] && s.handOnRanges(r, pins)
	}
	for _, r := range live {
		manager := model.ManagerPip
		if s.sourceOf(r) != nil || r.byCompiler() {
			manager = model.ManagerPipTools
		}
		if !open[r] || len(r.graph.Nodes) > 0 {
			r.emit(r.path, model.PyPI, manager, &r.graph)
		}
	}
}

// roles finds the .in files that a compiled file answers for, and the files that only constrain.
func (s *requirementsSet) roles() (inputs, constraints map[*requirementsFile]bool) {
	inputs, constraints = map[*requirementsFile]bool{}, map[*requirementsFile]bool{}
	installed := map[*requirementsFile]bool{}
	for _, r := range s.files {
		constraints[r] = constraints[r] || strings.Contains(strings.ToLower(path.Base(r.path)), "constraints")
		for _, include := range r.includes {
			constraints[include.file] = constraints[include.file] || include.constrains && !strings.Contains(path.Base(include.target), "requirements")
			installed[include.file] = installed[include.file] || !include.constrains
		}
		if source := s.sourceOf(r); source != nil {
			for _, input := range s.reach(source, func(r *requirementsFile) []*requirementsFile { return r.included(true) }) {
				inputs[input] = strings.HasSuffix(input.path, ".in")
			}
		}
	}
	for r := range installed {
		constraints[r] = constraints[r] && !installed[r]
	}
	return inputs, constraints
}

func (r *pyRequest) isRange() bool {
	return r.Source == model.Registry && r.pin() == ""
}

func (r *requirementsFile) addPins() {
	for _, entry := range r.entries {
		if entry.isRange() {
			continue
		}
		p := model.Package{
			Name: entry.Name, Version: entry.pin(), Source: entry.Source, Scope: scopeOf(r.dev), Line: entry.Line,
			Marker: entry.Marker, Hash: strings.Join(entry.hashes, " "), URL: entry.location,
		}
		if p.Source == model.Registry {
			p.URL = r.index
		}
		node, ok := r.add(p)
		if ok {
			r.via[node] = entry.via
		}
	}
}

// handOnRanges reports whether the file has ranges that neither an included pin nor a lockfile
// beside it answers. Its manifest then holds its own pins too, for they are resolved together.
func (s *requirementsSet) handOnRanges(r *requirementsFile, pins pyPins) bool {
	if !slices.ContainsFunc(r.entries, func(e requirementsEntry) bool { return e.isRange() }) {
		return false
	}
	manifest := pyProject{scan: s.scan, path: r.path, manager: model.ManagerPip}
	pinnedIn := map[string]*requirementsFile{}
	for _, other := range s.reach(r, func(r *requirementsFile) []*requirementsFile { return r.included(true) })[1:] {
		manifest.constraints = append(manifest.constraints, other.requests()...)
		for name := range other.byName {
			pinnedIn[name] = other
		}
	}
	var ranges []pyRequest
	for _, request := range r.requests() {
		if !request.isRange() {
			manifest.requests = append(manifest.requests, request)
		} else if other := pinnedIn[request.Name]; other != nil {
			other.declareAll([]pyRequest{request})
		} else if !slices.ContainsFunc(r.byName[request.Name], func(node int) bool { return r.graph.Nodes[node].Marker == "" }) {
			manifest.requests, ranges = append(manifest.requests, request), append(ranges, request)
		}
	}
	if pins.answer(ranges, path.Dir(r.path)) {
		return false
	}
	manifest.handOn()
	return true
}
