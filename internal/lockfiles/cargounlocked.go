package lockfiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// readCargoManifests gives one manifest for each workspace, and each crate outside one, that has no Cargo.lock.
func readCargoManifests(s *scan, files []string) {
	roots := map[string]*document.Node{}
	for _, name := range files {
		roots[name] = s.companion(name, document.TOML)
	}
	claimed := map[string]bool{}
	for _, wantWorkspace := range []bool{true, false} {
		for _, name := range files {
			root := roots[name]
			if root == nil || claimed[name] || (root.Get("workspace") != nil) != wantWorkspace {
				continue
			}
			if !wantWorkspace && cmp.Or(root.Text("package", "name"), root.Text("project", "name")) == "" {
				s.problem(name, 0, "names no package and no workspace; the file may be truncated")
			}
			members := s.cargoMembers(name, root)
			for _, member := range members {
				claimed[member.manifest] = true
			}
			s.unlocked(s.cargoManifest(name, root, members))
		}
	}
}

func (s *scan) cargoManifest(name string, root *document.Node, members []crate) model.Manifest {
	patched := map[string]model.Source{}
	for _, entry := range root.Children("patch", "crates-io") {
		patch := newCrateRequest(name, entry)
		patched[patch.Name] = patch.Source
	}
	manifest := model.Manifest{Path: name, Ecosystem: model.Cargo, Manager: model.ManagerCargo, Runtime: rustVersionLimit(root)}
	for _, member := range members {
		if s.excluded(member.manifest) {
			continue
		}
		for _, request := range member.requests {
			request.Source = cmp.Or(request.Source, patched[request.Name])
			manifest.Requests = append(manifest.Requests, request.Request)
		}
	}
	if !slices.ContainsFunc(manifest.Requests, func(r model.Request) bool { return r.Source != model.Local }) {
		manifest.Requests = nil
	}
	return manifest
}

// rustVersionLimit gives the project's Rust version where it steers Cargo's choice: from resolver 3 on.
func rustVersionLimit(root *document.Node) string {
	setting := func(key string) string {
		return cmp.Or(root.Text("package", key), root.Text("workspace", "package", key))
	}
	resolver := cmp.Or(root.Text("workspace", "resolver"), root.Text("package", "resolver"))
	if resolver == "3" || resolver == "" && root.Get("package") != nil && setting("edition") >= "2024" {
		return strings.TrimSpace(setting("rust-version"))
	}
	return ""
}
