package lockfiles

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// uvLock reads uv.lock.
type uvLock struct {
	*pyLock
	// members holds the names of the workspace's own packages.
	members map[string]bool
}

func readUVLock(f *file) error {
	top := f.lockedProject("pyproject.toml")
	root, err := document.TOML(f.text)
	if err != nil {
		return err
	}
	entries := slices.Concat(root.Children("package"), root.Children("distribution"))
	if len(entries) == 0 && (root.Get("requires-python") == nil || top.root == nil) {
		return errors.New("lists no package, not even the project's own; the file may be truncated")
	}
	lock := uvLock{newPyLock(f), map[string]bool{}}
	for _, name := range root.Texts("manifest", "members") {
		lock.members[model.PyPI.Normalize(name)] = true
	}

	var last model.Package
	var own []*document.Node
	for _, entry := range entries {
		last = uvPackage(entry)
		if last.Source == model.Local && (lock.members[last.Name] || last.URL == ".") {
			lock.members[last.Name], last.Scope, own = true, model.Prod, append(own, entry)
			lock.add(last)
		} else if node, ok := lock.add(last); ok {
			lock.addNeeds(node, entry)
		}
	}
	lock.checkLastEntry(last)
	missing := lock.link()
	folders := map[string]bool{}
	for _, entry := range own {
		if folder := f.beside(uvPackage(entry).URL); folders[folder] {
			f.problem(f.path, entry.Line(), "lists two members in one folder; regenerate it")
		} else {
			folders[folder] = true
			missing = append(missing, lock.declareMember(entry, top)...)
		}
	}
	for name := range lock.members {
		if lock.byName[name] == nil {
			missing = append(missing, name)
		}
	}
	// A workspace root that is no package keeps its requests apart.
	missing = append(missing, lock.declareAll(uvRootRequests(root.Get("manifest"), top.path))...)
	f.lacks("another of its entries", missing)
	if !lock.members[top.name] {
		f.lacks(top.path, lock.absent(top.requests))
	}
	lock.finish(model.ManagerUV)
	return nil
}

func uvPackage(entry *document.Node) model.Package {
	p, source := pyPackage(entry), entry.Get("source")
	var r pyRequest
	r.locateBy(source)
	p.Source, p.URL = r.Source, cmp.Or(r.location, source.Text("registry"))
	if dir := cmp.Or(source.Text("editable"), source.Text("virtual"), source.Text("directory")); dir != "" {
		p.Source, p.URL = model.Local, dir
	}
	if p.Source == model.Registry {
		p.Marker = strings.Join(entry.Texts("resolution-markers"), " or ")
	}
	recordFiles(&p, distributions(entry))
	return p
}

// uvReference reads an edge. It has no marker, for uv locks whatever it refers to.
func uvReference(reference *document.Node) (r pyRequest) {
	r.Name, r.Features = model.PyPI.Normalize(reference.Text("name")), reference.Texts("extra")
	r.locked = reference.Text("version")
	return r
}

func (l uvLock) addNeeds(node int, entry *document.Node) {
	for _, reference := range entry.Children("dependencies") {
		l.need(node, uvReference(reference))
	}
	for _, extra := range entry.Children("optional-dependencies") {
		with := l.addExtra(node, extra.Key)
		for _, reference := range extra.Children() {
			l.need(with, uvReference(reference))
		}
	}
}

// declareMember turns a member's edges into declarations. It names those that lead nowhere.
func (l uvLock) declareMember(entry *document.Node, top *pyProject) (missing []string) {
	member, project, workspace := uvPackage(entry), top, ""
	if member.URL != "." {
		project, workspace = l.lockedProject(member.URL, "pyproject.toml"), member.Name
	}
	ranges := map[[2]string]string{}
	for _, r := range project.requests {
		ranges[[2]string{model.PyPI.Normalize(r.Group), r.Name}] = r.Range
	}
	var requests []pyRequest
	locked := map[string]bool{}
	addGroup := func(list *document.Node, group string, dev bool) {
		for _, reference := range list.Children() {
			r := uvReference(reference)
			r.Declaration = model.Declaration{
				Manifest: project.path, Workspace: workspace, Group: group, Dev: dev,
				Range: ranges[[2]string{model.PyPI.Normalize(group), r.Name}],
			}
			if locked[r.Name] = true; !l.members[r.Name] {
				requests = append(requests, r)
			}
		}
	}
	addGroup(entry.Get("dependencies"), pyMainGroup, false)
	for _, extra := range entry.Children("optional-dependencies") {
		addGroup(extra, "optional-dependencies."+extra.Key, namesDevelopment(extra.Key))
	}
	for _, group := range slices.Concat(entry.Children("dev-dependencies"), entry.Children("dependency-groups")) {
		addGroup(group, group.Key, isDevGroup(group.Key))
	}
	// uv reads neither Poetry's tables nor PDM's, and an override may take a dependency away.
	if project.manager != model.ManagerPoetry && project.manager != model.ManagerPDM {
		for _, r := range top.constraints {
			locked[r.Name] = locked[r.Name] || r.Marker != ""
		}
		for _, name := range top.root.Texts("tool", "uv", "exclude-dependencies") {
			locked[model.PyPI.Normalize(name)] = true
		}
		var lacking []string
		for _, r := range project.requests {
			if r.required() && !locked[r.Name] {
				lacking = append(lacking, r.Name)
			}
		}
		l.lacks(project.path, lacking)
	}
	return l.declareAll(requests)
}

func uvRootRequests(manifest *document.Node, path string) (requests []pyRequest) {
	for _, group := range append(manifest.Children("dependency-groups"), manifest.Get("requirements")) {
		for _, entry := range group.Children() {
			var r pyRequest
			r.Name, r.Features, r.Marker = model.PyPI.Normalize(entry.Text("name")), entry.Texts("extras"), entry.Text("marker")
			r.Declaration = model.Declaration{Manifest: path, Range: entry.Text("specifier"), Group: group.Key, Dev: isDevGroup(group.Key)}
			requests = append(requests, r)
		}
	}
	return requests
}
