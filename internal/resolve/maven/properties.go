package maven

import (
	"cmp"
	"strings"
)

const (
	maxExpansion      = 1024
	maxPropertyNested = 64
)

// properties expands ${...} for one project. What cannot be expanded stays as written, as in Maven.
// It is not safe for concurrent use.
type properties struct {
	project  *pom
	defined  map[string]property
	expanded map[string]string
	depth    int
}

func newProperties(project *pom, defined map[string]property) *properties {
	return &properties{project: project, defined: defined, expanded: map[string]string{}}
}

func unexpanded(text string) bool { return strings.Contains(text, "${") }

func (p *properties) expand(text string) string {
	if !unexpanded(text) {
		return text
	}
	var out strings.Builder
	for rest := text; out.Len() <= maxExpansion; {
		before, after, _ := strings.Cut(rest, "${")
		name, after, closed := strings.Cut(after, "}")
		if !closed {
			return out.String() + rest
		}
		out.WriteString(before)
		out.WriteString(p.value(name))
		rest = after
	}
	return text
}

func (p *properties) value(name string) string {
	if value, ok := p.expanded[name]; ok {
		return value
	}
	// Entering the reference itself first is what ends a loop.
	p.expanded[name] = "${" + name + "}"
	if found, ok := p.lookup(name); ok && p.depth < maxPropertyNested && len(found.value) <= maxExpansion {
		p.depth++
		p.expanded[name] = p.expand(found.value)
		p.depth--
	}
	return p.expanded[name]
}

// lookup asks the sources of values in Maven's order.
func (p *properties) lookup(name string) (property, bool) {
	if prefix, field, _ := strings.Cut(name, "."); prefix == "project" || prefix == "pom" {
		if value := p.field(field); value != "" {
			return property{value: value}, true
		}
	}
	if found, ok := p.defined[name]; ok {
		return found, true
	}
	value := cmp.Or(systemProperty(name), p.field(name))
	return property{value: value}, value != ""
}

func (p *properties) field(name string) string {
	owner := p.project.coordinates
	if field, ok := strings.CutPrefix(name, "parent."); ok && p.project.parent != nil {
		owner, name = p.project.parent.coordinates, field
	}
	switch name {
	case "groupId":
		return owner.group
	case "artifactId":
		return owner.artifact
	case "version":
		return owner.version
	}
	return p.project.fields[name]
}

func (p *properties) coordinates(c coordinates) coordinates {
	return coordinates{p.expand(c.group), p.expand(c.artifact), p.expand(c.version)}
}

// dependency gives an expanded copy.
func (p *properties) dependency(written *dependency) *dependency {
	d := *written
	d.coordinates = p.coordinates(d.coordinates)
	d.kind, d.classifier = cmp.Or(p.expand(d.kind), "jar"), p.expand(d.classifier)
	d.scope, d.optional = p.expand(d.scope), p.expand(d.optional)
	d.exclusions = nil
	for _, exclusion := range written.exclusions {
		d.exclusions = append(d.exclusions, p.coordinates(exclusion))
	}
	d.origin = p.origin(written)
	return &d
}

// origin follows a version that is only a reference to the property that holds its text.
// When that lies outside the tree, so does the origin.
func (p *properties) origin(d *dependency) origin {
	at, text := origin{place: d.versionAt}, d.version
	for range maxPropertyNested {
		name, opens := strings.CutPrefix(text, "${")
		name, closes := strings.CutSuffix(name, "}")
		found, ok := p.lookup(name)
		if !opens || !closes || !ok {
			break
		}
		// A field of the model, such as project.version, has no line.
		if found.line > 0 {
			at.place = found.place
		}
		at.setter, text = "property:"+name, found.value
	}
	return at
}
