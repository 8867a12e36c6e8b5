package lockfiles

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// crate is a Cargo.toml of the project.
type crate struct {
	manifest string
	name     string
	requests []crateRequest
}

// crateRequest is one dependency of a crate, with what it inherits from the workspace filled in.
type crateRequest struct {
	name string
	// path is the manifest of a path dependency.
	path string
	model.Declaration
}

// cargoMembers reads the crates of the workspace whose root manifest is given: the listed members
// and, as Cargo has it, every path dependency below the root. It covers their manifests.
func (s *scan) cargoMembers(top string, root *document.Node) []crate {
	dir, workspace := path.Dir(top), root.Get("workspace")
	isMember := func(manifest string) bool {
		return workspace != nil && within(dir, manifest) && !slices.ContainsFunc(workspace.Texts("exclude"), func(excluded string) bool {
			return within(path.Join(dir, excluded), manifest)
		})
	}
	queue := append([]string{top}, slices.DeleteFunc(s.members(dir, "Cargo.toml", workspace.Texts("members")), func(manifest string) bool {
		listed := slices.Contains(workspace.Texts("members"), strings.TrimPrefix(path.Dir(manifest), dir+"/"))
		return !listed && !isMember(manifest)
	})...)

	var crates []crate
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		manifest, doc := queue[0], root
		if seen[manifest] {
			continue
		}
		seen[manifest] = true
		s.cover(manifest)
		if manifest != top {
			doc = s.companion(manifest, document.TOML)
		}
		member := crate{manifest: manifest, name: cmp.Or(doc.Text("package", "name"), doc.Text("project", "name"))}
		if member.name == "" {
			continue
		}
		member.readRequests(doc, top, workspace.Get("dependencies"))
		crates = append(crates, member)
		for _, request := range member.requests {
			if request.path != "" && isMember(request.path) {
				queue = append(queue, request.path)
			}
		}
	}
	return crates
}

func (c *crate) readRequests(doc *document.Node, top string, inheritable *document.Node) {
	for _, table := range append([]*document.Node{doc}, doc.Children("target")...) {
		for _, section := range table.Children() {
			group := strings.ReplaceAll(section.Key, "_", "-")
			if group != "dependencies" && group != "dev-dependencies" && group != "build-dependencies" {
				continue
			}
			for _, entry := range section.Children() {
				request := crateRequest{Declaration: model.Declaration{Manifest: c.manifest, Group: group, Dev: group == "dev-dependencies"}}
				if c.manifest != top {
					request.Workspace = c.name
				}
				spec := entry
				if entry.True("workspace") {
					spec, request.Manifest = inheritable.Get(entry.Key), top
				}
				request.name = cmp.Or(spec.Text("package"), entry.Key)
				request.Range = cmp.Or(spec.Text(), spec.Text("version"))
				if request.name != entry.Key {
					request.Alias = entry.Key
				}
				if folder := spec.Text("path"); folder != "" {
					request.path = path.Join(path.Dir(request.Manifest), folder, "Cargo.toml")
				}
				c.requests = append(c.requests, request)
			}
		}
	}
}

// within reports whether name lies below dir.
func within(dir, name string) bool {
	return dir == "." && !strings.HasPrefix(name, "../") || strings.HasPrefix(name, dir+"/")
}
