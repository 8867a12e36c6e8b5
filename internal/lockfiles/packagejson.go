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
	model.Declaration
}

// jsProjects reads the package.json beside a lockfile and those of its workspace members.
// The root comes first; its document is nil when the file is absent.
func (f *file) jsProjects(extraPatterns []string) []jsProject {
	top := jsProject{manifest: f.beside("package.json")}
	top.root = f.companion(top.manifest, document.JSON)
	f.cover(top.manifest)
	patterns := append(jsWorkspacePatterns(top.root), extraPatterns...)

	projects := []jsProject{top}
	for _, manifest := range f.members(f.beside(), "package.json", patterns) {
		f.cover(manifest)
		dir := strings.TrimPrefix(path.Dir(manifest), f.beside()+"/")
		projects = append(projects, jsProject{manifest, dir, f.companion(manifest, document.JSON)})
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

func (p jsProject) requests() []jsRequest {
	var requests []jsRequest
	for _, group := range []string{"dependencies", "optionalDependencies", "devDependencies", "peerDependencies"} {
		for _, entry := range p.root.Children(group) {
			// A peer that is also a development dependency is installed for development only.
			if entry.Key == "" || entry.Key == "//" || group == "peerDependencies" && p.root.Get("devDependencies", entry.Key) != nil {
				continue
			}
			requests = append(requests, jsRequest{entry.Key, model.Declaration{
				Manifest: p.manifest, Workspace: p.workspace(), Range: entry.Text(), Group: group, Dev: group == "devDependencies",
			}})
		}
	}
	return requests
}

// required reports whether every install has the package, so that a lockfile must too.
func (r jsRequest) required() bool {
	return (r.Group == "dependencies" || r.Group == "devDependencies") && jsSpecSource(r.Range) != model.Local
}

// declare marks node as the answer to the request.
func (r jsRequest) declare(graph *model.Graph, node int) {
	if graph.Nodes[node].Name != r.name {
		r.Alias = r.name
	}
	graph.Declare(node, r.Declaration)
}

// splitJSName splits "name@rest" at the first "@" that does not open a scope.
func splitJSName(text string) (name, rest string) {
	if len(text) > 1 {
		if at := strings.IndexByte(text[1:], '@'); at >= 0 {
			return text[:at+1], text[at+2:]
		}
	}
	return text, ""
}

// jsSpecSource says what a specifier or a resolved address points at.
func jsSpecSource(spec string) model.Source {
	scheme, _, hasScheme := strings.Cut(spec, ":")
	switch {
	case !hasScheme && !strings.Contains(spec, "/"), scheme == "npm", scheme == "catalog", scheme == "jsr", scheme == "patch":
		return model.Registry
	case strings.HasPrefix(scheme, "git"), scheme == "ssh", scheme == "bitbucket", scheme == "gist", strings.Contains(spec, ".git#"):
		return model.Git
	case scheme == "http", scheme == "https":
		return jsAddressSource(spec)
	case strings.HasSuffix(spec, ".tgz"), strings.HasSuffix(spec, ".tar.gz"):
		return model.Tarball
	case !hasScheme && !strings.ContainsAny(spec[:1], "./~"):
		return model.Git // owner/repository
	}
	return model.Local
}

func jsAddressSource(address string) model.Source {
	switch {
	case strings.Contains(address, "/-/") && strings.Contains(address, ".tgz"):
		return model.Registry
	case strings.HasSuffix(address, ".git"), strings.Contains(address, "//codeload."):
		return model.Git
	}
	return model.Tarball
}

// jsResolvedSource says where a locked package comes from. Registries lay out their archives in
// many ways, so an address that names the version counts as a registry's unless a specifier asked for it.
func jsResolvedSource(resolved, version string) model.Source {
	source := jsSpecSource(resolved)
	if source == model.Tarball && strings.HasPrefix(resolved, "http") && version != "" && strings.Contains(resolved, version) {
		return model.Registry
	}
	return source
}
