package upgrade

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// mavenKnob is a version written in a POM of the tree.
type mavenKnob struct {
	file string
	line int
	from string
	// artifact is the one whose versions it can take.
	artifact string
	// reach orders knobs: a parent may set what a BOM does, and a BOM what a single version does.
	reach int
}

const (
	reachParent = iota
	reachBOM
	reachDependency
)

// knobOf finds the text that sets a package's version, if a declaration leads to it.
func (s *mavenSearch) knobOf(pkg *model.Package) (knob mavenKnob, ok bool) {
	if len(pkg.Declarations) == 0 || pkg.Source != model.Registry || pkg.Declarations[0].SetAt == 0 {
		return knob, false
	}
	d := pkg.Declarations[0]
	knob = mavenKnob{d.Manifest, d.SetAt, pkg.Version, pkg.Name, reachDependency}
	kind, coordinates, _ := strings.Cut(d.Setter, ":")
	if cut := strings.LastIndexByte(coordinates, ':'); cut > 0 && kind != "property" {
		knob.artifact, knob.from, knob.reach = coordinates[:cut], coordinates[cut+1:], reachBOM
	}
	lines := s.lines(knob.file)
	lines = lines[min(knob.line-1, len(lines)):]
	end := 0
	if kind == "parent" {
		knob.reach, end = reachParent, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "</parent>") })
	}
	at := slices.IndexFunc(lines[:min(end+1, len(lines))], func(line string) bool { return strings.Contains(line, ">"+knob.from+"<") })
	knob.line += at
	return knob, at >= 0
}

// edit names the element too, so that a person sees what is changed.
func (s *mavenSearch) edit(knob mavenKnob, to string) model.Edit {
	before, _, _ := strings.Cut(s.lines(knob.file)[knob.line-1], ">"+knob.from+"<")
	tag := before[max(strings.LastIndexByte(before, '<'), 0):] + ">"
	closing := "</" + strings.TrimPrefix(tag, "<")
	if !strings.Contains(s.lines(knob.file)[knob.line-1], tag+knob.from+closing) {
		closing = "<"
	}
	return model.Edit{File: knob.file, Line: knob.line, Old: tag + knob.from + closing, New: tag + to + closing}
}

// nextKnob picks the untried knob of the widest reach, with the flawed packages whose version it
// is, and those whose version follows from it.
func (s *mavenSearch) nextKnob(tried map[mavenKnob]bool) (next mavenKnob, own, below []*flawed) {
	type weight struct {
		mavenKnob
		own, below []*flawed
	}
	var weights []*weight
	add := func(pkg *model.Package, f *flawed) bool {
		knob, ok := s.knobOf(pkg)
		if !ok || tried[mavenKnob{file: knob.file, line: knob.line}] {
			return ok
		}
		at := slices.IndexFunc(weights, func(w *weight) bool { return w.file == knob.file && w.line == knob.line })
		if at < 0 {
			at, weights = len(weights), append(weights, &weight{mavenKnob: knob})
		}
		if w := weights[at]; knob.artifact == f.Name {
			w.own = append(w.own, f)
		} else if !slices.Contains(w.below, f) {
			w.below = append(w.below, f)
		}
		return true
	}
	tracers := map[string]*model.Tracer{}
	for _, f := range s.open {
		graph := s.graphs[moduleOf(f)]
		node := nodeNamed(graph, f.Name)
		if node < 0 || add(&graph.Packages[node], f) {
			continue
		}
		if tracers[graph.Path] == nil {
			tracers[graph.Path] = model.NewTracer(graph.Packages)
		}
		for _, path := range tracers[graph.Path].Paths(node, 3) {
			// A path may begin with modules of the project, which have no version to raise.
			for _, on := range path[:len(path)-1] {
				if add(&graph.Packages[on], f) {
					break
				}
			}
		}
	}
	if len(weights) == 0 {
		return next, nil, nil
	}
	best := slices.MinFunc(weights, func(a, b *weight) int {
		return cmp.Or(a.reach-b.reach, len(b.own)+len(b.below)-len(a.own)-len(a.below))
	})
	return best.mavenKnob, best.own, best.below
}

// turn finds the smallest value of a knob that leaves as few flaws as any.
func (s *mavenSearch) turn(knob mavenKnob, own, below []*flawed) {
	usable := func(v string) bool { return sameMavenSeries(knob.from, v) && isPlainCoordinate(v) }
	best, found := s.commonTarget(own, usable)
	caveat := ""
	if all := slices.Concat(own, below); s.canResolve() {
		candidates := slices.DeleteFunc(s.candidates(knob.artifact, knob.from), func(v string) bool {
			return !usable(v) || found && version.Compare(model.Maven, v, best.version) < 0
		})
		score := func(v string) mavenScore { return s.score(s.edit(knob, v), all) }
		if len(below) > 0 || found && (score(best.version).cleared == 0 || score(best.version).brought > 0) {
			if to := smallestBest(knob.from, candidates, func(v string) int { return score(v).gain() }); to != "" {
				best, found = target{version: to}, true
				if newest := candidates[len(candidates)-1]; score(newest).cleared == 0 && s.ctx.Err() == nil {
					caveat = "The newest, " + newest + ", clears nothing or does not resolve as the POM stands."
				}
			}
		}
	}
	if found {
		name := knob.artifact
		if len(own) > 0 {
			name = own[0].Name
		}
		made := s.newStep(model.Bump, name, knob.from, best.version, best.clears)
		made.warn(caveat)
		s.keep(made, s.edit(knob, best.version))
	}
}

// smallestBest scores the last version of the next few minor and major series, and then halves its way
// down from the best of them: each score costs a resolution.
func smallestBest(from string, candidates []string, score func(string) int) string {
	const maxTips = 3
	var scoring sync.WaitGroup
	scores, tips := make([]int, len(candidates)+1), map[string]int{}
	for i, v := range candidates {
		if last := i == len(candidates)-1; !last {
			ends := version.Bump(model.Maven, v, candidates[i+1])
			if tips[ends]++; ends == "patch" || tips[ends] > maxTips || ends == "minor" && version.Breaking(model.Maven, from, v) {
				continue
			}
		}
		scoring.Go(func() { scores[i] = score(v) })
	}
	scoring.Wait()
	top := slices.Max(scores)
	if top == 0 {
		return ""
	}
	return candidates[sort.Search(slices.Index(scores, top), func(i int) bool { return score(candidates[i]) >= top })]
}
