package lockfiles

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// byCompiler reports whether pip-compile or uv's imitation of it signed the file.
func (r *requirementsFile) byCompiler() bool { return namesCompiler(r.header) }

func namesCompiler(header string) bool {
	return strings.Contains(header, "pip-compile") || strings.Contains(header, "pip compile")
}

// isCompiled knows a compiled file of any name by its signature and by the .in file among its siblings, which are sorted.
func (s *scan) isCompiled(name string, siblings []fs.DirEntry) bool {
	stem, isText := strings.CutSuffix(path.Base(name), ".txt")
	if !isText {
		return false
	}
	_, hasSource := slices.BinarySearchFunc(siblings, stem+".in", func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	if !hasSource || s.excluded(name) {
		return false
	}
	f, err := s.open(name)
	const headerSize = 500
	return err == nil && namesCompiler(string(f.text[:min(len(f.text), headerSize)]))
}

// explainCompiled finds the edges and the direct dependencies of a generated file. Its source may be nil.
func (s *requirementsSet) explainCompiled(r, source *requirementsFile) {
	annotated := r.hasVia()
	if source != nil {
		s.declareSource(r, source)
	} else if !annotated {
		// An export has no annotations, but lies beside its project.
		r.declareAll(s.readPyProject(r.beside("pyproject.toml")).requests)
	}
	explained := slices.ContainsFunc(r.graph.Nodes, func(p model.Package) bool { return p.Direct })
	read := map[string]bool{}
	for node := range r.graph.Nodes {
		for _, item := range r.via[node] {
			if _, origin, found := strings.Cut(item, " ("); found && !read[origin] && len(read) < maxIncludes {
				read[origin] = true
				r.declareProject(strings.TrimSuffix(origin, ")"))
			}
		}
	}
	for node := range r.graph.Nodes {
		asked := r.linkVia(node)
		addedByHand := annotated && len(r.via[node]) == 0
		if (asked && !explained || addedByHand) && !r.graph.Nodes[node].Direct {
			r.graph.Declare(node, model.Declaration{Manifest: r.path, Dev: r.dev})
		}
	}
	r.checkCompiledEnd()
}

// declareSource marks what the .in files ask for. An included file that is itself compiled stands for
// its own source; r may lack those pins, for they are audited there.
func (s *requirementsSet) declareSource(r, source *requirementsFile) {
	own := s.reach(source, func(r *requirementsFile) []*requirementsFile { return r.included(false) })
	for _, input := range s.reach(source, func(r *requirementsFile) []*requirementsFile { return append(r.included(false), s.sourceOf(r)) }) {
		switch {
		case s.sourceOf(input) != nil || input.byCompiler() && input != source:
		case slices.Contains(own, input):
			r.declareFrom(input.path, input.requests())
		default:
			r.declareAll(input.requests())
		}
	}
}

func (r *requirementsFile) declareFrom(manifest string, requests []pyRequest) {
	var missing []string
	for _, name := range r.declareAll(requests) {
		// A compiler lists in comments what it was told to leave out.
		if !r.leftOut[name] {
			missing = append(missing, name)
		}
	}
	r.lacks(manifest, missing)
}

// declareProject covers the manifest that an annotation names. Its path starts where the compiler ran,
// which is taken to be the nearest folder where it leads to a file.
func (r *requirementsFile) declareProject(origin string) {
	for dir := r.beside(); ; dir = path.Dir(dir) {
		name := path.Join(dir, origin)
		if _, err := fs.Stat(r.fsys, name); err == nil {
			if r.cover(name); path.Base(name) == "pyproject.toml" {
				project := r.readPyProject(name)
				r.declareAll(project.otherRequests())
				r.declareFrom(name, project.mainRequests())
			}
			return
		}
		if dir == "." {
			return
		}
	}
}

// linkVia draws the edges that lead to a pin, and reports whether the project itself asks for it.
func (r *requirementsFile) linkVia(node int) (asked bool) {
	linked := false
	for _, item := range r.via[node] {
		parents := r.byName[model.PyPI.Normalize(item)]
		for _, parent := range parents {
			r.graph.Link(parent, node, "")
			linked = true
		}
		// A compiled .txt passes on its indirect pins as well, and a constraint asks for nothing.
		passedOn := strings.HasPrefix(item, "-") && (!strings.HasPrefix(item, "-r") || strings.HasSuffix(item, ".txt"))
		asked = asked || len(parents) == 0 && !passedOn
	}
	return asked || !linked
}

// checkCompiledEnd catches a sorted file whose annotations name a package that would come after its end.
func (r *requirementsFile) checkCompiledEnd() {
	if !r.byCompiler() {
		return
	}
	highest := ""
	for _, p := range r.graph.Nodes {
		if highest = max(highest, p.Name); p.Source != model.Registry {
			return // The annotations may know it by another name.
		}
	}
	var missing []string
	for _, items := range r.via {
		for _, item := range items {
			if name := model.PyPI.Normalize(item); name > highest && !strings.ContainsAny(item, " /") && !r.leftOut[name] {
				missing = append(missing, name)
			}
		}
	}
	r.lacks(`a "via" comment`, missing)
}
