package lockfiles

import (
	"cmp"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// jsProject is a package.json: the root of a lockfile or a member of its workspace.
type jsProject struct {
	manifest string
	// dir is relative to the lockfile's folder, and empty for the root.
	dir  string
	root *document.Node
}

// jsRequest is one line of a project's dependency sections.
type jsRequest struct {
	name string
	line int
	model.Declaration
}

// jsProjects reads the package.json beside a lockfile and those of the members that it and the
// lockfile's own patterns name. The root comes first; a document is nil when its file is absent.
func (f *file) jsProjects(extraPatterns []string) []jsProject {
	top := f.jsProject("")
	return append([]jsProject{top}, f.jsMembers(append(jsWorkspacePatterns(top.root), extraPatterns...))...)
}

func (f *file) jsMembers(patterns []string) []jsProject {
	return readEach(f.members(f.beside(), "package.json", patterns), func(manifest string) jsProject {
		return f.jsProject(strings.TrimPrefix(path.Dir(manifest), f.beside()+"/"))
	})
}

// jsProject reads and covers the package.json in a folder.
func (f *file) jsProject(dir string) jsProject {
	if dir == "." {
		dir = ""
	}
	manifest := f.beside(dir, "package.json")
	f.cover(manifest)
	return jsProject{manifest, dir, f.companion(manifest, document.JSON)}
}

// withLocked adds the members that only the lockfile names.
func (f *file) withLocked(projects []jsProject, dirs []string) []jsProject {
	known := map[string]bool{".": true, "": true}
	for _, project := range projects {
		known[project.dir] = true
	}
	for _, dir := range dirs {
		if !known[dir] {
			known[dir], projects = true, append(projects, f.jsProject(dir))
		}
	}
	return projects
}

func jsWorkspacePatterns(manifest *document.Node) []string {
	if workspaces := manifest.Get("workspaces"); workspaces.Is(document.List) {
		return workspaces.Texts()
	}
	return manifest.Texts("workspaces", "packages")
}

// workspace is the name by which reports and package managers know a member.
func (p jsProject) workspace() string {
	if p.dir == "" {
		return ""
	}
	return cmp.Or(p.root.Text("name"), p.dir)
}

// requester makes the project's requests. It looks the project's name up once for them all.
func (p jsProject) requester() func(group string, entry *document.Node, spec string) jsRequest {
	workspace := p.workspace()
	return func(group string, entry *document.Node, spec string) jsRequest {
		return jsRequest{entry.Key, entry.Line(), model.Declaration{
			Manifest: p.manifest, Workspace: workspace, Range: spec, Group: group, Dev: group == "devDependencies",
		}}
	}
}

func (p jsProject) requests() []jsRequest {
	// A peer is not installed for production if it is optional or also a development dependency.
	notAsPeer := map[string]bool{}
	for _, meta := range p.root.Children("peerDependenciesMeta") {
		notAsPeer[meta.Key] = meta.True("optional")
	}
	var requests []jsRequest
	newRequest := p.requester()
	for _, group := range []string{"dependencies", "optionalDependencies", "devDependencies", "peerDependencies"} {
		for _, entry := range p.root.Children(group) {
			if entry.Key != "" && !strings.HasPrefix(entry.Key, "//") && (group != "peerDependencies" || !notAsPeer[entry.Key]) {
				requests = append(requests, newRequest(group, entry, entry.Text()))
				notAsPeer[entry.Key] = true
			}
		}
	}
	return requests
}

// required reports whether every install has the package, so that a lockfile must too.
func (r jsRequest) required() bool {
	return (r.Group == "dependencies" || r.Group == "devDependencies") && jsSpecSource(r.Range) != model.Local
}
