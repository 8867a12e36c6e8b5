package maven

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

const maxParents = 64

// tree holds the POMs of the scanned folder. Once read it is not changed.
type tree struct {
	fsys    fs.FS
	modules map[string]*module
	byName  map[string][]*module
	parsed  lazy.Map[string, module]
	// projects are the files to report on.
	projects []string
}

// module is a POM of the tree, or the reason why it could not be read.
type module struct {
	// coordinates are expanded, as far as the tree alone allows.
	coordinates
	pom *pom
	err error
	// parent is the module that <relativePath> leads to, if that is the one that <parent> names.
	parent *module
	// reactor is the outermost project that lists this one among its modules, or the module itself.
	reactor *module
}

func readTree(fsys fs.FS, poms []string) *tree {
	t := &tree{fsys: fsys, modules: map[string]*module{}, byName: map[string][]*module{}}
	for _, file := range poms {
		if !strings.Contains("/"+file, "/archetype-resources/") {
			t.projects = append(t.projects, file)
		}
	}
	slices.Sort(t.projects)
	parallel.Each(len(t.projects), func(i int) { t.parse(t.projects[i]) })
	for _, file := range slices.Clone(t.projects) {
		t.read(file)
	}
	slices.Sort(t.projects)
	t.projects = slices.Compact(t.projects)

	for _, file := range slices.Sorted(maps.Keys(t.modules)) {
		m := t.modules[file]
		m.reactor = m.outermost()
		if m.pom != nil {
			m.coordinates = m.identity()
			t.byName[m.name()] = append(t.byName[m.name()], m)
		}
	}
	return t
}

func (t *tree) parse(file string) module {
	return t.parsed.Get(file, func() (m module) {
		var text []byte
		if text, m.err = sandbox.ReadText(t.fsys, file); m.err == nil {
			m.pom, m.err = parsePOM(file, text)
		}
		return m
	})
}

// read reads a POM with the parent and modules that it names by path.
func (t *tree) read(file string) *module {
	if m, ok := t.modules[file]; ok {
		return m
	}
	m := new(t.parse(file))
	t.modules[file] = m
	if m.err != nil {
		return m
	}
	if link := m.pom.parent; link != nil && link.relativePath != "" {
		if parentFile, ok := t.find(file, link.relativePath); ok && parentFile != file {
			if parent := t.read(parentFile); parent.pom != nil && parent.answers(link.coordinates) {
				m.parent = parent
			}
		}
	}
	for _, name := range m.pom.modules {
		if childFile, ok := t.find(file, name); ok {
			// No walk finds a module whose file has another name.
			if path.Base(childFile) != "pom.xml" {
				t.projects = append(t.projects, childFile)
			}
			if child := t.read(childFile); child.reactor == nil && m.outermost() != child {
				child.reactor = m
			}
		}
	}
	return m
}

// find gives the POM that a path in another POM means.
func (t *tree) find(from, relative string) (string, bool) {
	file, inTree := beside(from, relative)
	if !inTree {
		return "", false
	}
	info, err := fs.Stat(t.fsys, file)
	if err == nil && info.IsDir() {
		file = path.Join(file, "pom.xml")
		_, err = fs.Stat(t.fsys, file)
	}
	return file, err == nil
}

func (m *module) outermost() *module {
	for m.reactor != nil && m.reactor != m {
		m = m.reactor
	}
	return m
}

// identity expands the module's own coordinates, which often hold a ${revision} from a parent.
func (m *module) identity() coordinates {
	if !unexpanded(m.pom.String()) && m.pom.version != "" {
		return m.pom.coordinates
	}
	c, defined := m.pom.coordinates, map[string]property{}
	for ancestor, n := m, 0; ancestor != nil && n < maxParents; ancestor, n = ancestor.parent, n+1 {
		c.version = cmp.Or(c.version, ancestor.pom.version)
		inheritProperties(defined, ancestor.pom.properties)
	}
	return newProperties(m.pom, defined).coordinates(c)
}

// answers reports whether the module is the parent that a POM asks for.
func (m *module) answers(want coordinates) bool {
	return slices.ContainsFunc([]coordinates{m.pom.coordinates, m.identity()}, func(have coordinates) bool {
		return have.name() == want.name() &&
			(have.version == want.version || want.version == "" || unexpanded(want.version) || allows(want.version, have.version))
	})
}

// inheritProperties adds those of a parent that are not defined yet.
func inheritProperties(defined, parent map[string]property) {
	for name, value := range parent {
		if _, ok := defined[name]; !ok {
			defined[name] = value
		}
	}
}
