package maven

import (
	"io/fs"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// systemProperty describes the machine that profiles are activated for. It is fixed, so that the
// result depends on the files alone and no variable of the environment gets into a request.
func systemProperty(name string) string {
	switch name {
	case "java.version":
		return "25.0.3"
	case "java.specification.version":
		return "25"
	case "os.name":
		return "Linux"
	case "os.arch":
		return "amd64"
	}
	return ""
}

// activeSections gives the profiles of p that apply when it is, or is an ancestor of, project.
func activeSections(fsys fs.FS, p, project *pom) []section {
	var active, byDefault []section
	for _, profile := range p.profiles {
		if activates(fsys, profile.activation, p, project) {
			active = append(active, profile.section)
		} else if strings.EqualFold(profile.activation.value("activeByDefault"), "true") {
			byDefault = append(byDefault, profile.section)
		}
	}
	if active == nil {
		return byDefault
	}
	return active
}

// activates reports whether there are conditions and all of them hold.
func activates(fsys fs.FS, activation *element, p, project *pom) bool {
	holds := false
	for _, condition := range activation.all() {
		switch condition.name {
		case "jdk":
			holds = jdkMatches(condition.text)
		case "os":
			holds = osMatches(condition)
		case "property":
			holds = propertyMatches(condition.value("name"), condition.value("value"))
		case "file":
			holds = project.path != "" && fileMatches(fsys, condition, newProperties(project, p.properties))
		default:
			continue
		}
		if !holds {
			return false
		}
	}
	return holds
}

// negatable applies a test to a condition that a leading "!" turns round.
func negatable(condition string, test func(string) bool) bool {
	condition, negated := strings.CutPrefix(condition, "!")
	return test(condition) != negated
}

func jdkMatches(condition string) bool {
	java := systemProperty("java.version")
	if !isRange(condition) {
		return negatable(condition, func(prefix string) bool { return strings.HasPrefix(java, prefix) })
	}
	// Here alone Maven accepts a range that is not closed.
	if !strings.ContainsAny(condition, "])") {
		condition = strings.TrimSuffix(condition, ",") + ",)"
	}
	return allows(condition, java)
}

func osMatches(os *element) bool {
	for _, condition := range os.all() {
		matches := negatable(strings.ToLower(condition.text), func(want string) bool {
			return want == strings.ToLower(systemProperty("os."+condition.name)) ||
				condition.name == "family" && (want == "unix" || want == "linux")
		})
		if !matches {
			return false
		}
	}
	return len(os.all()) > 0
}

func propertyMatches(name, value string) bool {
	if value == "" {
		return negatable(name, func(name string) bool { return systemProperty(name) != "" })
	}
	return negatable(value, func(want string) bool { return systemProperty(strings.TrimPrefix(name, "!")) == want })
}

func fileMatches(fsys fs.FS, condition *element, values *properties) bool {
	name, wanted := condition.value("exists"), true
	if name == "" {
		name, wanted = condition.value("missing"), false
	}
	values.expanded["basedir"], values.expanded["project.basedir"] = ".", "."
	file, inTree := beside(values.project.path, values.expand(name))
	if inTree {
		_, err := fs.Stat(fsys, file)
		inTree = err == nil
	}
	return name != "" && inTree == wanted
}

// beside resolves a path that a POM names, and reports whether it stays in the tree.
func beside(pomPath, relative string) (string, bool) {
	relative = strings.ReplaceAll(relative, `\`, "/")
	joined := path.Join(path.Dir(pomPath), relative)
	return joined, !path.IsAbs(relative) && sandbox.IsInside(joined)
}
