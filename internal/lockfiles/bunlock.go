package lockfiles

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// bunLock reads bun.lock. Its keys are a folder tree without the node_modules: "a/b" is a's own copy of b.
type bunLock struct {
	jsLock
	installed map[string]int
}

func readBunLock(f *file) error {
	projects := f.jsProjects(nil)
	root, err := document.JSONC(f.text)
	if err != nil {
		return err
	}
	if root.Get("lockfileVersion") == nil {
		return errors.New("is not a Bun lockfile: it has no lockfileVersion")
	}
	entries := root.Children("packages")
	if err := checkInstallPaths(entries); err != nil {
		return err
	}

	lock := &bunLock{jsLock{file: f}, make(map[string]int, len(entries))}
	lock.graph.Nodes = make([]model.Package, 0, len(entries))
	lock.catalogs.read(projects[0].manifest, root)
	details := make([]*document.Node, len(entries))
	for i, entry := range entries {
		details[i] = lock.add(entry)
	}
	for i, entry := range entries {
		lock.link(entry.Key, details[i])
	}
	lock.declareProjects(projects, root.Children("workspaces"))
	f.emit(f.path, model.NPM, model.ManagerBun, &lock.graph)
	return nil
}

// add reads ["name@version", address, {details}, hash], in which other sources have no address.
func (l *bunLock) add(entry *document.Node) (details *document.Node) {
	p := model.Package{Line: entry.Line()}
	var spec string
	for i, field := range entry.Children() {
		switch text := field.Text(); {
		case i == 0:
			p.Name, spec = model.CutLabel(text)
		case field.Is(document.Map):
			details = field
		case i == 1:
			p.URL = text
		case strings.HasPrefix(text, "sha"):
			p.Hash = text
		}
	}
	switch p.Source = jsSpecSource(spec); {
	case p.Source == model.Local:
		if strings.HasPrefix(spec, "workspace:") {
			p.Scope, details = model.Prod, nil
		}
	case p.Source != model.Registry:
		p.URL = spec
	case strings.Contains(spec, "/-/"):
		p.URL, p.Version = spec, jsArchiveVersion(p.Name, spec)
	default:
		p.Version = spec
	}
	l.installed[entry.Key] = l.addPackage(entry.Key, p)
	return details
}

func (l *bunLock) link(key string, details *document.Node) {
	// An optional peer is there only if something else asks for it.
	optional := map[string]bool{}
	for _, name := range details.Children("optionalPeers") {
		optional[name.Text()] = true
	}
	for _, group := range []string{"dependencies", "optionalDependencies", "peerDependencies"} {
		for _, need := range details.Children(group) {
			if to, found := l.find(key, need.Key); found && (group != "peerDependencies" || !optional[need.Key]) {
				l.addEdge(l.installed[key], to, need.Text())
			}
		}
	}
}

func (l *bunLock) declareProjects(projects []jsProject, workspaces []*document.Node) {
	var dirs []string
	copies := map[string]*document.Node{}
	for _, workspace := range workspaces {
		dirs, copies[workspace.Key] = append(dirs, workspace.Key), workspace
	}
	for _, project := range l.withLocked(projects, dirs) {
		project.root = cmp.Or(project.root, copies[project.dir])
		workspace := project.workspace()
		l.declare(project, project.requests(), func(r jsRequest) (int, bool) { return l.find(workspace, r.name) })
	}
}

func (l *bunLock) find(from, name string) (node int, found bool) {
	for ; from != ""; from, _ = cutJSPath(from) {
		if node, found = l.installed[from+"/"+name]; found {
			return node, true
		}
	}
	node, found = l.installed[name]
	return node, found
}

func refuseBinaryBunLocks(s *scan, files []string) {
	for _, name := range files {
		if _, err := s.open(path.Join(path.Dir(name), "bun.lock")); err != nil {
			(&file{scan: s, path: name}).jsProjects(nil)
			s.problem(name, 0, "not scanned: Bun's binary format is not read; commit the bun.lock that "+
				"`bun install --save-text-lockfile --frozen-lockfile --lockfile-only` writes")
		}
	}
}
