package usage

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
)

// symbolSearch finds the names that advisories give, in the files that import their packages.
// It knows no types, so a method is any of that name.
type symbolSearch struct {
	survey *survey
	// wanted holds the symbols by the last part of their name.
	wanted map[string][]*symbol
	files  map[*file]bool
}

type symbol struct {
	finding *model.Finding
	// from is the Go package or the Rust path that holds the name.
	from, name string
	files      map[*file]bool
}

type sighting struct {
	place
	name string
}

// symbolImports lists the imports through which a finding's symbols can be named.
func (g *graph) symbolImports(f *model.Finding) (places []place) {
	if f.Ecosystem != model.Go {
		if node, found := g.index[f.Release()]; found {
			return g.uses[node].places
		}
		return nil
	}
	projects := []*project{g.project}
	if f.Package == model.Stdlib {
		projects = append(projects, g.project.below()...)
	}
	for _, p := range projects {
		for _, symbols := range f.Symbols {
			places = append(places, p.imports[symbols.Import]...)
		}
	}
	return places
}

func (s *symbolSearch) add(g *graph, f *model.Finding) {
	if len(f.Symbols) == 0 || f.Usage.Level != model.Imported || f.Ecosystem != model.Go && f.Ecosystem != model.Cargo {
		return
	}
	if s.wanted == nil {
		s.wanted, s.files = map[string][]*symbol{}, map[*file]bool{}
	}
	places := g.symbolImports(f)
	files := map[*file]bool{}
	for _, at := range places {
		files[at.file], s.files[at.file] = true, true
	}
	// Of a module's imports, those of the flawed packages are the ones to show.
	if f.Ecosystem == model.Go && len(places) > 0 {
		f.Usage.Evidence = evidence(places)
	}
	for _, symbols := range f.Symbols {
		for _, name := range symbols.Names {
			last := name[strings.LastIndexByte(name, '.')+1:]
			s.wanted[last] = append(s.wanted[last], &symbol{f, symbols.Import, name, files})
		}
	}
}

func (s *symbolSearch) run(ctx context.Context) {
	var mu sync.Mutex
	found := map[*model.Finding][]sighting{}
	files := slices.SortedFunc(maps.Keys(s.files), func(a, b *file) int { return a.order - b.order })
	s.survey.each(ctx, files, func(sc *scanner, err error) {
		if err != nil {
			return
		}
		fits, test := sc.symbolTest(), isTest(sc.file.project.family.ecosystem, sc.file.path)
		counts := map[*model.Finding]int{}
		for at := 0; at < len(sc.code); at++ {
			word := wordAt(sc.code, at)
			for _, wanted := range s.wanted[string(word)] {
				if len(word) > 0 && wanted.files[sc.file] && counts[wanted.finding] < maxEvidence && fits(wanted, at) {
					counts[wanted.finding]++
					mu.Lock()
					found[wanted.finding] = append(found[wanted.finding], sighting{place{sc.file, sc.lineAt(at), test}, wanted.name})
					mu.Unlock()
				}
			}
			at += len(word)
		}
	})
	for f, sightings := range found {
		slices.SortFunc(sightings, func(a, b sighting) int { return cmp.Or(comparePlaces(a.place, b.place), cmp.Compare(a.name, b.name)) })
		sightings = slices.CompactFunc(sightings, func(a, b sighting) bool { return a.place == b.place })
		for _, seen := range sightings[:min(len(sightings), maxEvidence)] {
			f.Usage.Symbols = append(f.Usage.Symbols, model.Evidence{Path: seen.file.path, Line: seen.line, Quote: seen.name})
		}
	}
}

// symbolTest masks the file, and gives the test of whether the word at an offset can be a symbol.
func (s *scanner) symbolTest() func(*symbol, int) bool {
	if s.file.project.family.ecosystem == model.Cargo {
		s.mask(dialectRust)
		named := map[string]bool{}
		return func(wanted *symbol, at int) bool {
			owner := wanted.from[strings.LastIndexByte(wanted.from, ':')+1:]
			if _, known := named[owner]; !known {
				named[owner] = bytes.Contains(s.code, []byte(owner))
			}
			if bytes.HasSuffix(s.code[:at], []byte("::")) {
				return string(wordBefore(s.code, at-2)) == owner || peek(s.code, at-3) == '>' && named[owner]
			}
			isMethod := owner != "" && owner[0]-'A' < 26
			return named[owner] && isMethod == (peek(s.code, at-1) == '.')
		}
	}
	s.mask(dialectGo)
	imports, _ := s.goImports() // The first pass has reported what does not parse.
	return func(wanted *symbol, at int) bool {
		return slices.ContainsFunc(imports, func(imported goImport) bool {
			switch {
			case imported.path != wanted.from || imported.name == "_":
				return false
			case peek(s.code, at-1) != '.':
				return imported.name == "." && !strings.Contains(wanted.name, ".")
			}
			qualifier := string(wordBefore(s.code, at-1))
			if strings.Contains(wanted.name, ".") {
				return !slices.ContainsFunc(imports, func(other goImport) bool { return other.isCalled(qualifier) })
			}
			return imported.isCalled(qualifier)
		})
	}
}

// isCalled goes by the habit that a package is named by a word of its path's last part, versions aside.
func (i goImport) isCalled(name string) bool {
	if i.name != "" {
		return i.name == name
	}
	dir, base := path.Split(i.path)
	if strings.Trim(base, "0123456789") == "v" && base != name {
		base = path.Base(dir)
	}
	return name == strings.ReplaceAll(base, "-", "") || slices.Contains(strings.FieldsFunc(base, func(r rune) bool { return r == '-' || r == '.' }), name)
}
