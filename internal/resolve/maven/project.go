package maven

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/registry"
)

// builder makes effective POMs as the modules of one reactor see them.
type builder struct {
	tree    *tree
	reactor *module
	remote  *remote
	// mayStandIn keeps examples from standing in for the dependencies of the project proper.
	mayStandIn func(path string) bool
	// background holds the goroutines that fetch ahead.
	background  *sync.WaitGroup
	started     atomic.Int64
	projects    lazy.Map[*pom, *project]
	descriptors lazy.Map[coordinates, *descriptor]
	// inherited holds, by parent, the management of the first child that adds none.
	inherited lazy.Map[*pom, *managedSet]
}

// project is a POM with its parents and profiles merged in and its properties expanded.
type project struct {
	pom *pom
	// line is the POM and its ancestors.
	line         []*pom
	dependencies []*dependency
	*managedSet
	relocation *coordinates
	// orphaned says why the line of parents ends early.
	orphaned        error
	hasRepositories bool
	importsStarted  atomic.Bool
}

// locate finds a POM. A module of the reactor hides the repository's artifact, as in Maven. Any
// other POM of the tree only stands in for one that the repository lacks: it may be a test's stub.
func (b *builder) locate(c coordinates) (*pom, error) {
	var standIn *pom
	for _, m := range b.tree.byName[c.name()] {
		switch {
		case m.version != c.version:
		case m.reactor == b.reactor:
			return m.pom, nil
		case standIn == nil && b.mayStandIn(m.pom.path):
			standIn = m.pom
		}
	}
	if err := checkCoordinates(c); err != nil {
		return nil, err
	}
	p, err := b.remote.pom(c)
	if standIn != nil && (errors.Is(err, errOffline) || errors.Is(err, registry.ErrNotFound)) {
		return standIn, nil
	}
	return p, err
}

var errNoVersion = errors.New("version unresolved: none is given or managed")

func checkCoordinates(c coordinates) error {
	switch {
	case c.group == "" || c.artifact == "":
		return errors.New("groupId or artifactId is missing")
	case c.version == "":
		return errNoVersion
	case unexpanded(c.String()):
		return errors.New("version unresolved: a property is undefined, circular or too long; define it in a POM")
	}
	return nil
}

// load gives the project that a parent, an import or a dependency names.
func (b *builder) load(c coordinates) (*project, error) {
	p, err := b.locateRequest(c)
	if err != nil {
		return nil, err
	}
	return b.build(p), nil
}

// locateRequest is locate for a version that may be a range.
func (b *builder) locateRequest(c coordinates) (p *pom, err error) {
	if c.version, err = b.choose(c, nil); err != nil {
		return nil, err
	}
	return b.locate(c)
}

// lineage gives a POM and its ancestors, as far as they can be had.
func (b *builder) lineage(p *pom) ([]*pom, error) {
	line := []*pom{p}
	for p.parent != nil {
		link := p.parent
		var err error
		if m := b.tree.modules[p.path]; m != nil && m.parent != nil {
			p = m.parent.pom
		} else {
			p, err = b.locateRequest(newProperties(p, p.properties).coordinates(link.coordinates))
		}
		if err == nil && (len(line) == maxParents || slices.Contains(line, p)) {
			err = fmt.Errorf("the parents form a loop or number more than %d", maxParents)
		}
		if err != nil {
			return line, fmt.Errorf("parent %s: %w", link.coordinates, err)
		}
		line = append(line, p)
	}
	return line, nil
}

func (b *builder) build(p *pom) *project {
	return b.projects.Get(p, func() *project {
		line, err := b.lineage(p)
		if err != nil || slices.ContainsFunc(line, func(p *pom) bool { return p.path != "" }) {
			return b.assemble(line, err)
		}
		published := &b.remote.resolver.published
		if known, ok := published.Load(p); ok && slices.Equal(known.(*project).line, line) {
			return known.(*project)
		}
		built := b.assemble(line, nil)
		published.Store(p, built)
		return built
	})
}

func (b *builder) assemble(line []*pom, orphaned error) *project {
	p := line[0]
	built := &project{pom: p, line: line, orphaned: orphaned}
	var merged section
	self := *p
	for _, ancestor := range slices.Backward(line) {
		merged = inherit(b.withProfiles(ancestor, p), merged)
		self.version = cmp.Or(ancestor.version, self.version)
		built.hasRepositories = built.hasRepositories || ancestor.hasRepositories
	}
	values, inherited := newProperties(&self, merged.properties), outsideParent(line)
	expand := func(written []*dependency) []*dependency {
		list := make([]*dependency, len(written))
		for i := range written {
			if list[i] = values.dependency(written[i]); list[i].origin.file == "" {
				list[i].origin = inherited
			}
		}
		return list
	}
	built.dependencies = expand(merged.dependencies)
	built.managedSet = b.shareManaged(line, expand(merged.managed))
	if p.relocation != nil {
		built.relocation = new(values.coordinates(*p.relocation))
	}
	return built
}

// outsideParent gives the <parent> at which a lineage leaves the tree: the origin of all that is set beyond.
func outsideParent(line []*pom) origin {
	first := slices.IndexFunc(line, func(p *pom) bool { return p.path == "" })
	if first < 1 {
		return origin{}
	}
	child := line[first-1]
	return origin{place{child.path, child.parent.line}, "parent:" + child.parent.String()}
}

// withProfiles gives a POM's own content with that of its active profiles. The properties are a copy.
func (b *builder) withProfiles(p, project *pom) section {
	s := section{properties: maps.Clone(p.properties)}
	for _, profile := range activeSections(b.tree.fsys, p, project) {
		maps.Copy(s.properties, profile.properties)
		s.dependencies = append(s.dependencies, profile.dependencies...)
		s.managed = append(s.managed, profile.managed...)
	}
	s.dependencies = merge(nil, slices.Concat(p.dependencies, s.dependencies), true)
	s.managed = merge(p.managed, s.managed, true)
	return s
}

// inherit merges a child over its parent, whose properties it uses up.
func inherit(child, parent section) section {
	if parent.properties == nil {
		return child
	}
	maps.Copy(parent.properties, child.properties)
	return section{
		parent.properties,
		merge(child.dependencies, parent.dependencies, false),
		merge(child.managed, parent.managed, false),
	}
}

// merge appends the entries of more whose key is new; with override the others replace their namesakes.
// Like Maven's, it also drops the earlier of two equal keys in list, unless there is nothing to merge.
func merge(list, more []*dependency, override bool) []*dependency {
	if len(more) == 0 {
		return list
	}
	merged := make([]*dependency, 0, len(list)+len(more))
	position := make(map[key]int, cap(merged))
	for i, d := range slices.Concat(list, more) {
		if at, ok := position[d.key()]; !ok {
			position[d.key()] = len(merged)
			merged = append(merged, d)
		} else if override || i < len(list) {
			merged[at] = d
		}
	}
	return merged
}
