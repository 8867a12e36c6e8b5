package maven

import (
	"cmp"
	"slices"

	"github.com/org/agent-audit/internal/document"
)

// coordinates name one version of an artifact.
type coordinates struct{ group, artifact, version string }

func (c coordinates) name() string { return c.group + ":" + c.artifact }

func (c coordinates) String() string { return c.name() + ":" + c.version }

// pom is one file as written. It is never changed once parsed.
type pom struct {
	coordinates
	section
	// path is empty for a POM from a repository.
	path       string
	parent     *parentLink
	profiles   []profile
	relocation *coordinates
	// modules are those of every profile: they decide what is a sibling, not what is built.
	modules         []string
	hasRepositories bool
	// fields holds the other parts of the model that a version may refer to.
	fields map[string]string
}

type parentLink struct {
	coordinates
	relativePath string
	line         int
}

// section is what both a project and a profile can hold.
type section struct {
	properties   map[string]property
	dependencies []*dependency
	managed      []*dependency
}

type profile struct {
	section
	activation *element
}

// place is a line of a file of the tree. The file is empty for a POM from a repository.
type place struct {
	file string
	line int
}

type property struct {
	place
	value string
}

// dependency is an entry of <dependencies> or <dependencyManagement>.
type dependency struct {
	coordinates
	kind, classifier, scope, optional string
	exclusions                        []coordinates

	declared, versionAt place
	// origin is what has to be edited to change the version.
	origin origin
}

func (d *dependency) equal(other *dependency) bool {
	return d.key() == other.key() && d.version == other.version && d.scope == other.scope && d.optional == other.optional &&
		d.declared == other.declared && d.versionAt == other.versionAt && d.origin == other.origin &&
		slices.Equal(d.exclusions, other.exclusions)
}

// origin is a place with the model.Declaration's Setter that describes it.
type origin struct {
	place
	setter string
}

// key is what a POM may declare or manage only once.
type key struct{ group, artifact, kind, classifier string }

func (d *dependency) key() key { return key{d.group, d.artifact, d.kind, d.classifier} }

// file is the key under which versions compete: types that name the same file are the same.
func (d *dependency) file() key {
	k := d.key()
	switch d.kind {
	case "test-jar":
		k.kind, k.classifier = "jar", cmp.Or(d.classifier, "tests")
	case "ejb-client":
		k.kind, k.classifier = "jar", cmp.Or(d.classifier, "client")
	case "java-source":
		k.kind, k.classifier = "jar", cmp.Or(d.classifier, "sources")
	case "javadoc":
		k.kind, k.classifier = "jar", cmp.Or(d.classifier, "javadoc")
	case "ejb", "maven-plugin":
		k.kind = "jar"
	}
	return k
}

func parsePOM(path string, text []byte) (*pom, error) {
	root, err := parseXML(text)
	if err != nil {
		return nil, err
	}
	if root.name != "project" {
		return nil, document.Errorf(root.line, "not a POM: the root element is <%s>", root.name)
	}
	p := &pom{path: path, coordinates: readCoordinates(root), fields: map[string]string{
		"name":                root.value("name"),
		"packaging":           cmp.Or(root.value("packaging"), "jar"),
		"prerequisites.maven": root.child("prerequisites").value("maven"),
	}}
	if parent := root.child("parent"); parent != nil {
		p.parent = &parentLink{readCoordinates(parent), "..", parent.line}
		if relative := parent.child("relativePath"); relative != nil {
			p.parent.relativePath = relative.text
		}
		p.group, p.version = cmp.Or(p.group, p.parent.group), cmp.Or(p.version, p.parent.version)
	}
	if relocation := root.child("distributionManagement").child("relocation"); relocation != nil {
		p.relocation = new(readCoordinates(relocation))
	}
	p.section = p.readSection(root)
	for _, e := range root.child("profiles").all() {
		p.profiles = append(p.profiles, profile{p.readSection(e), e.child("activation")})
	}
	return p, nil
}

func readCoordinates(e *element) coordinates {
	return coordinates{e.value("groupId"), e.value("artifactId"), e.value("version")}
}

func (p *pom) readSection(e *element) section {
	s := section{
		properties:   map[string]property{},
		dependencies: p.readDependencies(e),
		managed:      p.readDependencies(e.child("dependencyManagement")),
	}
	for _, entry := range e.child("properties").all() {
		s.properties[entry.name] = property{place{p.path, entry.line}, entry.text}
	}
	for _, module := range e.child("modules").all() {
		p.modules = append(p.modules, module.text)
	}
	p.hasRepositories = p.hasRepositories || len(e.child("repositories").all()) > 0
	return s
}

func (p *pom) readDependencies(owner *element) []*dependency {
	var list []*dependency
	for _, e := range owner.child("dependencies").all() {
		d := &dependency{
			coordinates: readCoordinates(e),
			kind:        cmp.Or(e.value("type"), "jar"),
			classifier:  e.value("classifier"),
			scope:       e.value("scope"),
			optional:    e.value("optional"),
			declared:    place{p.path, e.line},
		}
		if d.version != "" {
			d.versionAt = place{p.path, e.child("version").line}
		}
		for _, exclusion := range e.child("exclusions").all() {
			d.exclusions = append(d.exclusions, readCoordinates(exclusion))
		}
		list = append(list, d)
	}
	return list
}
