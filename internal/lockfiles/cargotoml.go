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
	model.Request
	// path is the manifest of a path dependency.
	path string
}

// cargoMembers reads the crates of the workspace whose root manifest is given: the listed members
// and, as Cargo has it, every path dependency below the root. It covers their manifests.
func (s *scan) cargoMembers(top string, root *document.Node) []crate {
	dir, workspace := path.Dir(top), root.Get("workspace")
	patterns, excluded := workspace.Texts("members"), workspace.Texts("exclude")
	isMember := func(manifest string) bool {
		return workspace != nil && within(dir, manifest) && !slices.ContainsFunc(excluded, func(folder string) bool {
			return within(path.Join(dir, folder), manifest)
		})
	}
	inheritable := map[string]*document.Node{}
	for _, entry := range workspace.Children("dependencies") {
		inheritable[entry.Key] = entry
	}
	read := func(manifest string) crate {
		s.cover(manifest)
		doc := root
		if manifest != top {
			doc = s.companion(manifest, document.TOML)
		}
		member := crate{manifest: manifest, name: cmp.Or(doc.Text("package", "name"), doc.Text("project", "name"))}
		if member.name != "" {
			s.readCrateRequests(&member, doc, top, inheritable)
		}
		return member
	}

	var crates []crate
	var queue []string
	seen := map[string]bool{}
	add := func(manifest string) {
		if !seen[manifest] {
			seen[manifest], queue = true, append(queue, manifest)
		}
	}
	add(top)
	for _, manifest := range s.members(dir, "Cargo.toml", patterns) {
		if isMember(manifest) || slices.Contains(patterns, strings.TrimPrefix(path.Dir(manifest), dir+"/")) {
			add(manifest)
		}
	}
	for len(queue) > 0 {
		members := slices.DeleteFunc(readEach(queue, read), func(member crate) bool { return member.name == "" })
		crates, queue = append(crates, members...), nil
		for _, member := range members {
			for _, request := range member.requests {
				if request.path != "" && isMember(request.path) {
					add(request.path)
				}
			}
		}
	}
	return crates
}

func (s *scan) readCrateRequests(c *crate, doc *document.Node, top string, inheritable map[string]*document.Node) {
	enabled := enabledFeatures(doc)
	for _, table := range append([]*document.Node{doc}, doc.Children("target")...) {
		for _, section := range table.Children() {
			group := strings.ReplaceAll(section.Key, "_", "-")
			if group != "dependencies" && group != "dev-dependencies" && group != "build-dependencies" {
				continue
			}
			for _, entry := range section.Children() {
				spec, manifest, features := entry, c.manifest, enabled[entry.Key]
				if entry.True("workspace") {
					spec, manifest, features = inheritable[entry.Key], top, slices.Concat(features, entry.Texts("features"))
				}
				if spec == nil {
					s.problem(c.manifest, entry.Line(), "inherits %s, which no workspace in the scanned folder declares", entry.Key)
					continue
				}
				request := newCrateRequest(manifest, spec)
				request.Group, request.Dev = group, group == "dev-dependencies"
				request.Features = append(request.Features, features...)
				request.NoDefaultFeatures = request.NoDefaultFeatures && !entry.True("default-features")
				if c.manifest != top {
					request.Workspace = c.name
				}
				c.requests = append(c.requests, request)
			}
		}
	}
}

func newCrateRequest(manifest string, spec *document.Node) crateRequest {
	request := crateRequest{
		Manifest: manifest, Range: cmp.Or(spec.Text(), spec.Text("version")),
		Name:              cmp.Or(spec.Text("package"), spec.Key),
		Line:              spec.Line("version"),
		Features:          spec.Texts("features"),
		NoDefaultFeatures: cmp.Or(spec.Text("default-features"), spec.Text("default_features")) == "false"}
	if request.Name != spec.Key {
		request.Alias = spec.Key
	}
	switch {
	case spec.Text("path") != "":
		request.Source, request.path = model.Local, path.Join(path.Dir(manifest), spec.Text("path"), "Cargo.toml")
	case spec.Text("git") != "":
		request.Source = model.Git
	case cmp.Or(spec.Text("registry"), spec.Text("registry-index"), "crates-io") != "crates-io":
		// The public registry's crate of this name would be another one.
		request.Source = model.Tarball
	}
	return request
}

// enabledFeatures gives, for each dependency, the features that the crate's own can turn on.
// Cargo locks a member with all of them.
func enabledFeatures(doc *document.Node) map[string][]string {
	enabled := map[string][]string{}
	for _, own := range doc.Children("features") {
		for _, value := range own.Texts() {
			if key, feature, found := strings.Cut(value, "/"); found {
				key = strings.TrimSuffix(key, "?")
				enabled[key] = append(enabled[key], feature)
			}
		}
	}
	return enabled
}
