package githubtest

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// Commit is a commit that the server has.
type Commit struct {
	SHA     string
	Parents []string
	Files   map[string]string
	// Links maps the paths of symbolic links to their targets.
	Links map[string]string
}

type entry struct {
	Path string `json:"path"`
	Mode string `json:"mode"`
	Type string `json:"type"`
	SHA  string `json:"sha"`
	Size int    `json:"size,omitzero"`
}

type git struct {
	commits   map[string]Commit
	roots     map[string]string
	trees     map[string][]entry
	blobs     map[string]string
	treeLimit int
}

func newGit() git {
	return git{map[string]Commit{}, map[string]string{}, map[string][]entry{}, map[string]string{}, 100_000}
}

// AddCommit stores a commit. Its blobs have the ids that git gives them.
func (s *Server) AddCommit(commit Commit) {
	defer s.lock()()
	blobs := map[string]entry{}
	for mode, files := range map[string]map[string]string{"100644": commit.Files, "120000": commit.Links} {
		for name, content := range files {
			sha := objectID("blob", content)
			s.blobs[sha] = content
			blobs[name] = entry{Mode: mode, Type: "blob", SHA: sha, Size: len(content)}
		}
	}
	s.commits[commit.SHA], s.roots[commit.SHA] = commit, s.addTree(blobs)
}

// TruncateTreesAt lowers the number of entries after which a recursive tree is cut.
func (s *Server) TruncateTreesAt(entries int) {
	defer s.lock()()
	s.treeLimit = entries
}

func objectID(kind, content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)))
}

func (g *git) addTree(blobs map[string]entry) (sha string) {
	var entries []entry
	folders := map[string]map[string]entry{}
	for name, blob := range blobs {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested {
			blob.Path = name
			entries = append(entries, blob)
			continue
		}
		if folders[folder] == nil {
			folders[folder] = map[string]entry{}
		}
		folders[folder][rest] = blob
	}
	for folder := range folders {
		entries = append(entries, entry{Path: folder, Mode: "040000", Type: "tree", SHA: g.addTree(folders[folder])})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	sha = objectID("tree", fmt.Sprint(entries))
	g.trees[sha] = entries
	return sha
}

func (g *git) list(tree, folder string, recursive bool) []entry {
	all := []entry{}
	for _, e := range g.trees[tree] {
		e.Path = path.Join(folder, e.Path)
		if all = append(all, e); recursive && e.Type == "tree" {
			all = append(all, g.list(e.SHA, e.Path, true)...)
		}
	}
	return all
}

func (s *Server) gitRoutes() map[string]handler {
	return forbidden(&s.settings.NoContents, notAccessible, map[string]handler{
		"GET /commits/{sha}": s.getCommit, "GET /git/commits/{sha}": s.getCommit, "GET /git/trees/{sha}": s.getTree,
		"GET /git/blobs/{sha}": s.getBlob, "GET /contents/{path...}": s.getContents, "GET /compare/{range}": s.compare,
	})
}

func (g *git) getCommit(c call) (int, any) {
	commit, ok := g.commits[c.PathValue("sha")]
	if !ok {
		return notFound()
	}
	parents := []object{}
	for _, sha := range commit.Parents {
		parents = append(parents, object{"sha": sha})
	}
	tree := object{"sha": g.roots[commit.SHA]}
	if strings.Contains(c.Pattern, "/git/") {
		return http.StatusOK, object{"sha": commit.SHA, "parents": parents, "tree": tree}
	}
	return http.StatusOK, object{"sha": commit.SHA, "parents": parents, "commit": object{"tree": tree}}
}

// compare gives the merge base alone.
func (g *git) compare(c call) (int, any) {
	base, head, _ := strings.Cut(c.PathValue("range"), "...")
	ours := g.history(base)
	for _, sha := range g.history(head) {
		if slices.Contains(ours, sha) {
			return http.StatusOK, object{"merge_base_commit": object{"sha": sha}}
		}
	}
	return notFound()
}

// history lists a commit and its ancestors, the nearest first.
func (g *git) history(sha string) []string {
	found := []string{sha}
	for i := 0; i < len(found); i++ {
		found = append(found, g.commits[found[i]].Parents...)
	}
	return found
}

func (g *git) getTree(c call) (int, any) {
	sha := c.PathValue("sha")
	if root, ok := g.roots[sha]; ok {
		sha = root
	}
	if _, ok := g.trees[sha]; !ok {
		return notFound()
	}
	recursive := c.URL.Query().Has("recursive")
	entries := g.list(sha, "", recursive)
	truncated := recursive && len(entries) > g.treeLimit
	if truncated {
		entries = entries[:g.treeLimit]
	}
	return http.StatusOK, object{"sha": sha, "tree": entries, "truncated": truncated}
}

func (g *git) getBlob(c call) (int, any) {
	return g.blob(c, c.PathValue("sha"), 100<<20)
}

// getContents serves files alone.
func (g *git) getContents(c call) (int, any) {
	content, ok := g.commits[c.URL.Query().Get("ref")].Files[c.PathValue("path")]
	if !ok {
		return notFound()
	}
	return g.blob(c, objectID("blob", content), 1<<20)
}

func (g *git) blob(c call, sha string, maxInline int) (int, any) {
	content, ok := g.blobs[sha]
	if !ok {
		return notFound()
	}
	if strings.Contains(c.Header.Get("Accept"), ".raw") {
		return http.StatusOK, []byte(content)
	}
	answer := object{"sha": sha, "type": "file", "size": len(content), "encoding": "none", "content": ""}
	if len(content) <= maxInline {
		answer["encoding"], answer["content"] = "base64", base64.StdEncoding.EncodeToString([]byte(content))
	}
	return http.StatusOK, answer
}
