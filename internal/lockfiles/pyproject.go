package lockfiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// pyMainGroup is the Group of what a project always needs.
const pyMainGroup = "dependencies"

// pyProject is what a pyproject.toml, Pipfile, setup.cfg or setup.py asks for.
type pyProject struct {
	*scan
	path, name, runtime   string
	manager               model.Manager
	requests, constraints []pyRequest
	// root is nil when the file is absent or not TOML.
	root *document.Node
	// listFiles are requirements files that hold the project's dependencies.
	listFiles []string
	// computedAt is the line that leaves the dependencies to code, or 0.
	computedAt int
}

// readPyProject gives an empty project when the file is absent.
func (s *scan) readPyProject(name string) *pyProject {
	root := s.companion(name, document.TOML)
	project, tool := root.Get("project"), root.Get("tool")
	p := &pyProject{
		scan: s, path: name, root: root, manager: model.ManagerPip, runtime: project.Text("requires-python"),
		name: model.PyPI.Normalize(cmp.Or(project.Text("name"), tool.Text("poetry", "name"))),
	}
	for _, manager := range []model.Manager{model.ManagerUV, model.ManagerPDM, model.ManagerPoetry} {
		if tool.Get(string(manager)) != nil {
			p.manager = manager
		}
	}
	p.addList(project.Get("dependencies"), pyMainGroup, false)
	for _, extra := range project.Children("optional-dependencies") {
		p.addList(extra, "optional-dependencies."+extra.Key, namesDevelopment(extra.Key))
	}
	for _, group := range slices.Concat(root.Children("dependency-groups"), tool.Children("pdm", "dev-dependencies")) {
		p.addList(group, group.Key, isDevGroup(group.Key))
	}
	p.addList(tool.Get("uv", "dev-dependencies"), "dev", true)
	p.addPoetry(tool.Get("poetry"))
	p.applySources(tool.Get("uv", "sources"))
	for _, list := range []string{"constraint-dependencies", "override-dependencies"} {
		for _, text := range tool.Texts("uv", list) {
			if r, ok := parsePyRequest(text); ok {
				r.Manifest, r.Group = name, list
				p.constraints = append(p.constraints, r)
			}
		}
	}
	p.findDynamic()
	return p
}

func (p *pyProject) addList(list *document.Node, group string, dev bool) {
	for _, item := range list.Children() {
		// A table includes another group, which is read in its own right.
		if item.Is(document.Scalar) {
			p.addText(strings.TrimPrefix(item.Text(), "-e "), item.Line(), group, dev)
		}
	}
}

func (p *pyProject) addText(text string, line int, group string, dev bool) {
	if r, ok := parsePyRequest(text); ok {
		p.add(r, line, group, dev)
	} else {
		p.report(p.path, notARequirement(line, text))
	}
}

func notARequirement(line int, text string) error {
	return document.Errorf(line, "%.60q is not a requirement that pip accepts", withoutSecrets(text))
}

// add leaves out the project's references to its own extras, which are read in their own right.
func (p *pyProject) add(r pyRequest, line int, group string, dev bool) {
	if r.Name != p.name {
		r.Manifest, r.Line, r.Group, r.Dev = p.path, line, group, dev
		p.requests = append(p.requests, r)
	}
}

// applySources redirects requests as a [tool.uv.sources] table says.
func (p *pyProject) applySources(table *document.Node) {
	sources := map[string]*document.Node{}
	for _, source := range table.Children() {
		sources[model.PyPI.Normalize(source.Key)] = source
	}
	for i := range p.requests {
		if r := &p.requests[i]; r.Source == model.Registry {
			for _, source := range alternatives(sources[r.Name]) {
				r.locateBy(source)
			}
		}
	}
}

// alternatives gives the members of a list, or the lone value that stands in for one.
func alternatives(node *document.Node) []*document.Node {
	if node == nil || node.Is(document.List) {
		return node.Children()
	}
	return []*document.Node{node}
}

// locateBy reads the keys with which uv, Poetry, PDM and Pipenv all say where a package comes from.
func (r *pyRequest) locateBy(table *document.Node) {
	for _, field := range table.Children() {
		switch field.Key {
		case "git", "hg", "svn", "bzr":
			r.location, r.Source = field.Text(), model.Git
			return
		case "url", "file", "path":
			r.locate(field.Text())
		case "workspace":
			r.Source = model.Local
		}
	}
}

// findDynamic notes where the dependencies are when the [project] table does not list them.
func (p *pyProject) findDynamic() {
	tool := p.root.Get("tool")
	setuptools, hatch := tool.Get("setuptools", "dynamic"), tool.Get("hatch", "metadata", "hooks", "requirements_txt")
	lists := []*document.Node{setuptools.Get("dependencies", "file"), hatch.Get("files"), hatch.Get("filename")}
	for _, extra := range setuptools.Children("optional-dependencies") {
		lists = append(lists, extra.Get("file"))
	}
	for _, list := range slices.Concat(lists, hatch.Children("optional-dependencies")) {
		for _, name := range alternatives(list) {
			p.listFiles = append(p.listFiles, name.Text())
		}
	}
	if slices.Contains(p.root.Texts("project", "dynamic"), "dependencies") && len(p.listFiles) == 0 && tool.Get("poetry", "dependencies") == nil {
		p.computedAt = p.root.Line("project", "dynamic")
	}
}

// mainRequests are those that a lockfile of the project has, whichever groups it was made for.
func (p *pyProject) mainRequests() []pyRequest {
	return slices.DeleteFunc(slices.Clone(p.requests), func(r pyRequest) bool { return r.Group != pyMainGroup })
}

// otherRequests are those of extras and groups.
func (p *pyProject) otherRequests() []pyRequest {
	return slices.DeleteFunc(slices.Clone(p.requests), func(r pyRequest) bool { return r.Group == pyMainGroup })
}
