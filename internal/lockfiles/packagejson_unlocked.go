package lockfiles

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// jsWorkspace is what a folder's package.json, and the pnpm-workspace.yaml beside it, mean for its members.
type jsWorkspace struct {
	top      jsProject
	settings *document.Node
	// manifests holds the members' documents, the root's among them.
	manifests map[string]*document.Node
	names     map[string]bool
	catalogs  jsCatalogs
	// overrides are worked out once, and only if a member has something to resolve.
	overrides func() []model.Request
}

// readUnlockedJS hands on each package.json that no lockfile covers.
func readUnlockedJS(s *scan, files []string) {
	workspaces := map[string]*jsWorkspace{}
	at := func(dir string) *jsWorkspace {
		if workspaces[dir] == nil {
			workspaces[dir] = s.readJSWorkspace(dir)
		}
		return workspaces[dir]
	}
	for _, name := range files {
		own := path.Dir(name)
		workspace, project := at(own), jsProject{manifest: name}
		for dir := own; dir != "." && len(workspace.names) == 0; {
			if dir = path.Dir(dir); at(dir).manifests[name] != nil {
				workspace, project.dir = at(dir), strings.TrimPrefix(own, dir+"/")
			}
		}
		if project.root = workspace.manifests[name]; project.root == nil {
			project.root = s.companion(name, document.JSON)
		}
		s.unlocked(workspace.manifestOf(s, project))
	}
}

func (s *scan) readJSWorkspace(dir string) *jsWorkspace {
	w := &jsWorkspace{top: jsProject{manifest: path.Join(dir, "package.json")}, names: map[string]bool{}}
	if !s.excluded(w.top.manifest) {
		w.top.root = s.companion(w.top.manifest, document.JSON)
	}
	w.settings = s.companion(path.Join(dir, pnpmWorkspaceFile), yamlSettings)
	w.manifests = map[string]*document.Node{w.top.manifest: w.top.root}
	for _, manifest := range s.members(dir, "package.json", append(jsWorkspacePatterns(w.top.root), w.settings.Texts("packages")...)) {
		if !s.excluded(manifest) {
			w.manifests[manifest] = s.companion(manifest, document.JSON)
			w.names[w.manifests[manifest].Text("name")] = true
		}
	}
	w.catalogs.read(w.top.manifest, w.top.root)
	w.catalogs.read(w.top.manifest, w.top.root.Get("workspaces"))
	w.catalogs.read(path.Join(dir, pnpmWorkspaceFile), w.settings)
	w.overrides = sync.OnceValue(func() []model.Request { return w.constraints(s) })
	return w
}

func (w *jsWorkspace) manifestOf(s *scan, project jsProject) model.Manifest {
	manifest := model.Manifest{Path: project.manifest, Ecosystem: model.NPM, Manager: w.manager()}
	for _, r := range project.requests() {
		if w.catalogs.expand(&r); strings.HasPrefix(r.Range, "catalog:") {
			s.problem(project.manifest, r.line, "%s is in no catalog of its workspace", r.name)
			continue
		}
		request := r.unresolved()
		if w.names[r.name] && request.Alias == "" {
			request.Source = model.Local
		}
		manifest.Requests = append(manifest.Requests, request)
	}
	if !slices.ContainsFunc(manifest.Requests, func(r model.Request) bool { return r.Source != model.Local }) {
		return model.Manifest{}
	}
	manifest.Constraints = w.overrides()
	return manifest
}

func (r jsRequest) unresolved() model.Request {
	request := model.Request{Declaration: r.Declaration, Name: r.name, Line: r.line, Source: jsSpecSource(r.Range)}
	if target := jsAliasTarget(r.Range); target != "" && target != r.name {
		request.Name, request.Alias = target, r.name
	}
	// An address is never fetched, even if it looks like a registry's.
	if request.Source == model.Registry && strings.Contains(r.Range, "://") {
		request.Source = model.Tarball
	}
	return request
}

func (w *jsWorkspace) manager() model.Manager {
	switch name, release := model.CutLabel(w.top.root.Text("packageManager")); {
	case name == "pnpm", w.settings != nil:
		return model.ManagerPNPM
	case name == "bun":
		return model.ManagerBun
	case name == "yarn" && strings.HasPrefix(release, "1."):
		return model.ManagerYarn
	case name == "yarn":
		return model.ManagerBerry
	}
	return model.ManagerNPM
}

// constraints gives the overrides that hold for a package wherever it is needed.
func (w *jsWorkspace) constraints(s *scan) []model.Request {
	root := w.top.root
	own := map[string]string{}
	for _, request := range w.top.requests() {
		own["$"+request.name] = request.Range
	}
	var constraints []model.Request
	for _, section := range []*document.Node{root.Get("resolutions"), root.Get("overrides"), root.Get("pnpm", "overrides"), w.settings.Get("overrides")} {
		for _, entry := range section.Children() {
			spec := cmp.Or(entry.Text(), entry.Text("."))
			r := w.top.requester()(section.Key, entry, cmp.Or(own[spec], spec))
			r.name = strings.TrimPrefix(r.name, "**/")
			w.catalogs.expand(&r)
			parents, _ := cutJSPath(r.name)
			if _, selector := model.CutLabel(r.name); spec == "" || spec == "-" || parents != "" || selector != "" || strings.Contains(r.name, ">") {
				s.note(w.top.manifest, 0, "overrides that apply to one parent or range only, or remove a package, are left out when resolving; commit a lockfile")
				continue
			}
			constraints = append(constraints, r.unresolved())
		}
	}
	return constraints
}
