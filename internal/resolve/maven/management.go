package maven

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxImports      = 2000
	maxFetchedAhead = 50_000
)

// managedSet is the expanded <dependencyManagement> of one project.
type managedSet struct {
	all     []*dependency
	imports []*dependency
	entries map[key]*dependency
}

func newManagedSet(all []*dependency) *managedSet {
	set := &managedSet{all: all, entries: make(map[key]*dependency, len(all))}
	isImport := func(d *dependency) bool { return d.scope == "import" && d.kind == "pom" }
	for _, d := range all {
		if isImport(d) {
			set.imports = append(set.imports, d)
		}
	}
	for _, d := range all {
		// Of two equal entries Maven uses the first, but the last once it has imported anything.
		if k := d.file(); !isImport(d) && (set.imports != nil || set.entries[k] == nil) {
			set.entries[k] = d
		}
	}
	return set
}

// shareManaged keeps one set for the children of a parent, which may be a thousand modules with a thousand entries each.
func (b *builder) shareManaged(line []*pom, all []*dependency) *managedSet {
	if len(line) > 1 && len(line[0].managed) == 0 {
		shared := b.inherited.Get(line[1], func() *managedSet { return newManagedSet(all) })
		if slices.EqualFunc(shared.all, all, (*dependency).equal) {
			return shared
		}
	}
	return newManagedSet(all)
}

// layer holds the managed dependencies of a project or of a BOM that it imports.
type layer struct {
	entries map[key]*dependency
	// via is the origin of the entries of a BOM from a repository: what imports it.
	via origin
}

// management is a project's own layer and those of its BOMs, in the order in which they win.
// Layers are shared, not copied: one BOM serves hundreds of artifacts.
type management struct {
	layers []layer
	// gap is why the layers end early. Those after a missing one are left out, as it could overrule them.
	gap error
	// gapAt is the import, in the project itself, that leads to the gap.
	gapAt place
}

func (b *builder) management(p *project) *management {
	m := &management{layers: []layer{{entries: p.entries}}, gap: p.orphaned}
	if m.gap == nil {
		m.gapAt, m.gap = b.importAll(m, p, origin{}, map[*project]bool{p: true})
	}
	return m
}

func (b *builder) importAll(m *management, p *project, via origin, seen map[*project]bool) (place, error) {
	b.fetchImports(p)
	for _, d := range p.imports {
		bom, err := b.load(d.coordinates)
		if err == nil && len(seen) > maxImports {
			err = fmt.Errorf("more than %d BOMs are imported", maxImports)
		}
		if err == nil && !seen[bom] {
			seen[bom] = true
			next := importOrigin(d, via)
			m.layers = append(m.layers, layer{bom.entries, next})
			if err = bom.orphaned; err == nil {
				_, err = b.importAll(m, bom, next, seen)
			}
		}
		if err != nil {
			return d.declared, fmt.Errorf("BOM %s: %w", d.coordinates, err)
		}
	}
	return place{}, nil
}

// fetchImports starts on all the BOMs below a project at once, although they are applied in order.
func (b *builder) fetchImports(p *project) {
	if b.remote == nil || !p.importsStarted.CompareAndSwap(false, true) {
		return
	}
	for _, d := range p.imports {
		b.fetchAhead(func() {
			if bom, err := b.load(d.coordinates); err == nil {
				b.fetchImports(bom)
			}
		})
	}
}

// fetchAhead starts work whose result will be asked for soon. Past a limit it leaves the work
// to whoever asks, so that a repository with endless answers cannot keep a run going.
func (b *builder) fetchAhead(work func()) {
	if b.remote != nil && b.started.Add(1) <= maxFetchedAhead {
		b.background.Go(work)
	}
}

func importOrigin(d *dependency, outer origin) origin {
	switch {
	case d.origin.file == "":
		return outer
	case strings.HasPrefix(d.origin.setter, "parent:"):
		return d.origin
	}
	return origin{d.origin.place, "bom:" + d.String()}
}

// find gives the entry that manages a dependency, and its origin.
func (m *management) find(d *dependency) (*dependency, origin) {
	k := d.file()
	for i := range m.layers {
		if entry := m.layers[i].entries[k]; entry != nil {
			if entry.origin.file == "" {
				return entry, m.layers[i].via
			}
			return entry, entry.origin
		}
	}
	return nil, origin{}
}

// complete gives the project's own dependencies, with what they leave open filled in.
func (m *management) complete(declared []*dependency) []*dependency {
	list := make([]*dependency, len(declared))
	for i, written := range declared {
		d := *written
		if entry, at := m.find(written); entry != nil {
			if d.version == "" {
				d.version, d.versionAt, d.origin = entry.version, entry.versionAt, at
			}
			if d.exclusions == nil {
				d.exclusions = entry.exclusions
			}
			d.scope = cmp.Or(d.scope, entry.scope)
		}
		list[i] = &d
	}
	return list
}
