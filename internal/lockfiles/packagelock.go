package lockfiles

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// packageLock reads package-lock.json and npm-shrinkwrap.json. Every version of the format
// describes a folder tree, in which a dependency is found as Node finds it: by looking upwards.
type packageLock struct {
	jsLock
	// installed maps a folder to its node, or to unusable.
	installed map[string]int
	// entries holds each node's folder and the sections that list its needs.
	entries []installedEntry
}

type installedEntry struct {
	dir   string
	needs [3]*document.Node
}

func readPackageLock(f *file) error {
	root, err := document.JSON(f.text)
	packages := root.Get("packages")
	projects := f.jsProjects(jsWorkspacePatterns(packages.Get("")))
	if err != nil {
		return err
	}
	if !packages.Is(document.Map) && !root.Get("dependencies").Is(document.Map) && root.Get("lockfileVersion") == nil {
		return errors.New("is not an npm lockfile: it has no lockfileVersion, packages or dependencies")
	}

	if err := checkInstallPaths(packages.Children()); err != nil {
		return err
	}

	lock := &packageLock{file: f, installed: map[string]int{}}
	if len(packages.Children()) > 0 {
		projects = lock.addFolders(packages, projects)
	} else {
		lock.addNested("", root.Get("dependencies"))
	}
	lock.link()
	for _, project := range projects {
		lock.declare(project, project.requests(), func(r jsRequest) (int, bool) { return lock.find(project.dir, r.name, r.Range) })
	}
	if projects[0].root == nil {
		lock.declareOrphans()
	}
	f.emit(f.path, model.NPM, model.ManagerNPM, &lock.graph)
	return nil
}

// addFolders reads the flat list of versions 2 and 3. It gives the projects, completed with the
// lockfile's own copy of each manifest that is not on disk.
func (l *packageLock) addFolders(packages *document.Node, projects []jsProject) []jsProject {
	if projects[0].root == nil {
		projects[0].root = packages.Get("")
	}
	isProject := map[string]bool{"": true}
	for _, project := range projects {
		isProject[project.dir] = true
	}
	patterns := jsWorkspacePatterns(projects[0].root)
	l.graph.Nodes = make([]model.Package, 0, len(packages.Children()))

	var links []*document.Node
	for _, entry := range packages.Children() {
		_, name, inModules := strings.CutLast("/"+entry.Key, "/node_modules/")
		switch {
		case entry.Key == "":
		case entry.True("link"):
			links = append(links, entry)
		case inModules:
			version, resolved := entry.Text("version"), entry.Text("resolved")
			l.add(entry.Key, entry, cmp.Or(entry.Text("name"), name), version, jsResolvedSource(resolved, version))
		default:
			manifest := l.beside(entry.Key, "package.json")
			l.cover(manifest)
			l.add(entry.Key, entry, cmp.Or(entry.Text("name"), path.Base(entry.Key)), entry.Text("version"), model.Local)
			if !isProject[entry.Key] && matchesMember(patterns, entry.Key) {
				projects = append(projects, jsProject{manifest, entry.Key, entry})
				isProject[entry.Key] = true
			}
			if isProject[entry.Key] && l.installed[entry.Key] != unusable {
				// What a member needs is declared, not inherited through an edge.
				l.entries[l.installed[entry.Key]].needs = [3]*document.Node{}
			}
		}
	}
	for _, link := range links {
		l.addLink(link)
	}
	return projects
}

func (l *packageLock) addLink(link *document.Node) {
	_, name, _ := strings.CutLast("/"+link.Key, "/node_modules/")
	target := link.Text("resolved")
	node, known := l.installed[target]
	if !known {
		l.add(link.Key, link, name, "", model.Local)
		return
	}
	l.installed[link.Key] = node
}

// addNested reads the tree of version 1, where the version field also holds aliases and addresses.
func (l *packageLock) addNested(parent string, dependencies *document.Node) {
	for _, entry := range dependencies.Children() {
		dir := strings.TrimPrefix(parent+"/node_modules/"+entry.Key, "/")
		name, version := entry.Key, entry.Text("version")
		if target, isAlias := strings.CutPrefix(version, "npm:"); isAlias {
			name, version = model.CutLabel(target)
		}
		source := jsSpecSource(version)
		switch {
		case source != model.Registry:
			version = ""
		case strings.Contains(version, "/-/"):
			version = jsArchiveVersion(name, version)
		default:
			source = jsResolvedSource(entry.Text("resolved"), version)
		}
		l.add(dir, entry, name, version, source)
		if node := l.installed[dir]; node != unusable {
			l.entries[node].needs = [3]*document.Node{entry.Get("requires")}
		}
		l.addNested(dir, entry.Get("dependencies"))
	}
}

func (l *packageLock) add(dir string, entry *document.Node, name, version string, source model.Source) {
	// npm leaves a stub for an optional package that it could not fetch.
	if source == model.Registry && version == "" && entry.True("optional") {
		l.installed[dir] = unusable
		return
	}
	p := model.Package{
		Name: name, Version: version, Source: source, Scope: model.Prod,
		Line: entry.Line("version"), Hash: entry.Text("integrity"),
	}
	if resolved := entry.Text("resolved"); resolved != "false" {
		p.URL = resolved
	}
	if entry.True("dev") {
		p.Scope = model.Dev
	}
	if l.installed[dir] = l.addPackage(entry.Key, p); l.installed[dir] == unusable {
		return
	}
	l.entries = append(l.entries, installedEntry{dir, [3]*document.Node{
		entry.Get("dependencies"), entry.Get("optionalDependencies"), entry.Get("peerDependencies"),
	}})
}

func (l *packageLock) link() {
	for from, entry := range l.entries {
		for _, section := range entry.needs {
			for _, need := range section.Children() {
				if to, found := l.find(entry.dir, need.Key, need.Text()); found {
					l.addEdge(from, to, need.Text())
				}
			}
		}
	}
}

// find gives the copy of name that code in dir would load. The specifier settles what an address
// alone cannot: that a package was asked for as an archive.
func (l *packageLock) find(dir, name, spec string) (int, bool) {
	var buffer [256]byte
	for {
		key := append(buffer[:0], dir...)
		if dir != "" {
			key = append(key, '/')
		}
		if node, found := l.installed[string(append(append(key, "node_modules/"...), name...))]; found {
			if node != unusable && spec == l.graph.Nodes[node].URL && jsSpecSource(spec) == model.Tarball {
				l.graph.Nodes[node].Source = model.Tarball
			}
			return node, true
		}
		if dir == "" {
			return 0, false
		}
		dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)]
	}
}
