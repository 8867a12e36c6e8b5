package lockfiles

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

const pnpmWorkspaceFile = "pnpm-workspace.yaml"

// pnpmLock reads pnpm-lock.yaml, versions 5 to 9. A package has a node for each set of peers that it
// is installed with. Newer files keep pnpm's own packages in a document before the project's.
type pnpmLock struct {
	jsLock
	// major and nodes are those of the document being read.
	major int
	nodes map[string]int
	// imports holds each project's direct dependencies, by its folder.
	imports map[string][]pnpmImport
	dirs    []string
	missing []string
}

type pnpmImport struct {
	group, spec string
	entry       *document.Node
	node        int
}

func readPNPMLock(f *file) error {
	projects := f.pnpmProjects()
	documents, err := document.YAML(f.text)
	if err != nil {
		return err
	}
	if len(documents.Children()) == 0 {
		return errors.New("is empty; the file may be truncated")
	}
	lock := &pnpmLock{file: f, imports: map[string][]pnpmImport{}}
	removed := map[string]bool{}
	for _, doc := range documents.Children() {
		if err := lock.readDocument(doc); err != nil {
			return err
		}
		for _, override := range doc.Children("overrides") {
			removed[override.Key] = override.Text() == "-"
		}
	}
	f.lacks("another of its entries", lock.missing)
	for _, project := range f.withLocked(projects, lock.dirs) {
		lock.declareProject(project, removed)
	}
	if len(lock.imports) == 0 {
		lock.declareOrphans()
	}
	f.emit(f.path, model.NPM, model.ManagerPNPM, &lock.graph)
	return nil
}

// pnpmProjects gives the root and the members that have no lockfile of their own.
func (f *file) pnpmProjects() []jsProject {
	projects := []jsProject{f.jsProject("")}
	for _, member := range f.jsMembers(f.companion(f.beside(pnpmWorkspaceFile), yamlSettings).Texts("packages")) {
		if _, err := fs.Stat(f.fsys, f.beside(member.dir, path.Base(f.path))); err != nil {
			projects = append(projects, member)
		}
	}
	return projects
}

func (l *pnpmLock) readDocument(doc *document.Node) error {
	major, _, _ := strings.Cut(doc.Text("lockfileVersion"), ".")
	if l.major, _ = strconv.Atoi(major); l.major < 5 {
		return document.Errorf(doc.Line("lockfileVersion"), "has no lockfileVersion of 5 or later; regenerate it with a current pnpm")
	}
	l.catalogs.read(l.beside(pnpmWorkspaceFile), doc)
	copies := doc.Children("packages")
	l.nodes = make(map[string]int, len(copies))
	l.graph.Nodes = slices.Grow(l.graph.Nodes, len(copies)+len(copies)/8)
	for _, entry := range copies {
		l.nodes[entry.Key] = l.addPackage(entry.Key, l.describe(entry))
	}
	if l.major > 6 {
		copies = doc.Children("snapshots")
		l.addSnapshots(copies)
	}
	for _, entry := range copies {
		from := l.nodes[entry.Key]
		for _, group := range []string{"dependencies", "optionalDependencies"} {
			for _, need := range entry.Children(group) {
				l.addEdge(from, l.find(need.Key, need.Text()), "")
			}
		}
	}
	if doc.Get("importers") == nil {
		l.readImporter("", doc)
	}
	for _, importer := range doc.Children("importers") {
		l.readImporter(importer.Key, importer)
	}
	return nil
}

// describe reads an entry, whose key is "/name/1.0.0_peers" in version 5, "/name@1.0.0(peers)" in 6 and "name@1.0.0" in 9.
func (l *pnpmLock) describe(entry *document.Node) model.Package {
	key, _, _ := strings.Cut(strings.TrimPrefix(entry.Key, "/"), "(")
	name, version := model.CutLabel(key)
	if l.major == 5 {
		name, version, _ = strings.CutLast(key, "/")
		version, _, _ = strings.Cut(version, "_")
	}
	resolution := entry.Get("resolution")
	p := model.Package{
		Name: cmp.Or(entry.Text("name"), name), Version: entry.Text("version"), Line: entry.Line("version"),
		Hash: resolution.Text("integrity"), URL: cmp.Or(resolution.Text("tarball"), resolution.Text("repo")),
	}
	switch kind := resolution.Text("type"); {
	case kind == "directory":
		p.Source = model.Local
		l.cover(l.beside(resolution.Text("directory"), "package.json"))
	case kind == "git":
		p.Source = model.Git
	case kind != "":
		p.Source = model.Tarball // A runtime, such as Node itself.
	case startsLikeVersion(version) && entry.Get("name") == nil:
		p.Version = version
	case l.major > 6:
		p.Source = jsSpecSource(cmp.Or(p.URL, version))
	default:
		p.Source = jsResolvedSource(p.URL, p.Version)
	}
	return p
}

// addSnapshots puts the installed copies of version 9 in the place of the packages that they are made from.
func (l *pnpmLock) addSnapshots(snapshots []*document.Node) {
	packages, used := l.nodes, make([]bool, len(l.graph.Nodes))
	l.nodes = make(map[string]int, len(snapshots))
	for _, snapshot := range snapshots {
		key := snapshot.Key
		if _, found := packages[key]; !found {
			key, _, _ = strings.Cut(key, "(")
		}
		node, found := packages[key]
		switch {
		case !found:
			node, l.missing = unusable, append(l.missing, key)
		case node == unusable:
		case used[node]:
			node = l.graph.Add(l.graph.Nodes[node])
		default:
			used[node] = true
		}
		l.nodes[snapshot.Key] = node
	}
}

// find follows a reference: a version, or a whole key where the name is an alias or the source no registry.
func (l *pnpmLock) find(name, reference string) int {
	prefix, separator := "", "@"
	if l.major <= 6 {
		prefix = "/"
	}
	if l.major == 5 {
		separator = "/"
	}
	var buffer [256]byte
	node, found := l.nodes[string(append(append(append(append(buffer[:0], prefix...), name...), separator...), reference...))]
	if !found {
		node, found = l.nodes[reference]
	}
	if found {
		return node
	}
	if !strings.HasPrefix(reference, "link:") {
		l.missing = append(l.missing, name)
	}
	return unusable
}

func (l *pnpmLock) readImporter(dir string, importer *document.Node) {
	if dir == "." {
		dir = ""
	}
	l.dirs = append(l.dirs, dir)
	specifiers := map[string]string{}
	for _, entry := range importer.Children("specifiers") {
		specifiers[entry.Key] = entry.Text()
	}
	for _, group := range []string{"dependencies", "optionalDependencies", "devDependencies", "configDependencies", "packageManagerDependencies"} {
		for _, entry := range importer.Children(group) {
			reference := cmp.Or(entry.Text(), entry.Text("version"))
			node := l.find(entry.Key, reference)
			if strings.HasPrefix(reference, "link:") {
				node = l.addPackage(entry.Key, model.Package{Name: entry.Key, Source: model.Local, Line: entry.Line("version")})
			}
			l.imports[dir] = append(l.imports[dir], pnpmImport{group, cmp.Or(entry.Text("specifier"), specifiers[entry.Key]), entry, node})
		}
	}
}

// declareProject takes the manifest's word first, and the lockfile's for what the manifest does not name.
func (l *pnpmLock) declareProject(project jsProject, removed map[string]bool) {
	requests, newRequest := project.requests(), project.requester()
	inManifest, nodes := map[string]bool{}, map[string]int{}
	for _, request := range requests {
		inManifest[request.name] = true
	}
	for _, imported := range l.imports[project.dir] {
		request := newRequest(imported.group, imported.entry, imported.spec)
		if imported.group == "configDependencies" || imported.group == "packageManagerDependencies" {
			request.Dev = true
			l.declare(project, []jsRequest{request}, func(jsRequest) (int, bool) { return imported.node, true })
		} else if nodes[request.name] = imported.node; !inManifest[request.name] {
			requests = append(requests, request)
		}
	}
	l.declare(project, requests, func(r jsRequest) (int, bool) {
		if node, found := nodes[r.name]; found {
			return node, true
		}
		return unusable, removed[r.name]
	})
}
