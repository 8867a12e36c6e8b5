package maven

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/testkit"
)

// All fixtures are in one group, and "name@version" is short for their coordinates.
const group = "org.example"

func tag(name string, content ...string) string {
	return "<" + name + ">" + strings.Join(content, "") + "</" + name + ">"
}

func named(label string) string {
	artifact, version, ok := strings.Cut(label, "@")
	text := tag("groupId", group) + tag("artifactId", artifact)
	if ok {
		text += tag("version", version)
	}
	return text
}

func pomOf(label string, content ...string) string {
	return tag("project", tag("modelVersion", "4.0.0"), named(label), strings.Join(content, ""))
}

func dep(label string, more ...string) string {
	return tag("dependency", named(label), strings.Join(more, ""))
}
func needs(list ...string) string   { return tag("dependencies", list...) }
func manages(list ...string) string { return tag("dependencyManagement", needs(list...)) }
func bom(label string) string       { return dep(label, tag("type", "pom"), scope("import")) }
func scope(name string) string      { return tag("scope", name) }
func without(name string) string    { return tag("exclusions", tag("exclusion", named(name))) }
func sets(name, v string) string    { return tag("properties", tag(name, v)) }
func parent(label string, more ...string) string {
	return tag("parent", named(label), strings.Join(more, ""))
}

const isPOM = "<packaging>pom</packaging>"

// published maps name@version to the content of its POM.
type published map[string]string

// files lays the POMs out as a repository does.
func (poms published) files() map[string]string {
	files, versions := map[string]string{}, map[string]string{}
	for label, content := range poms {
		artifact, version, _ := strings.Cut(label, "@")
		files[fmt.Sprintf("/org/example/%s/%s/%[1]s-%[2]s.pom", artifact, version)] = pomOf(label, content)
		versions[artifact] += tag("version", version)
	}
	for artifact, list := range versions {
		files["/org/example/"+artifact+"/maven-metadata.xml"] = tag("metadata", tag("versioning", tag("versions", list)))
	}
	return files
}

// server is a Maven repository on loopback.
type server struct {
	*registry.Maven
	mu    sync.Mutex
	asked map[string]int
}

// serve publishes POMs. The content "429" is answered as that status, and "html" with a web page.
func serve(t *testing.T, poms published) *server {
	s := &server{asked: map[string]int{}}
	files := poms.files()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked[path.Base(r.URL.Path)]++
		s.mu.Unlock()
		switch body, ok := files[r.URL.Path]; {
		case !ok:
			http.NotFound(w, r)
		case strings.HasSuffix(body, "429</project>"):
			w.WriteHeader(http.StatusTooManyRequests)
		case strings.HasSuffix(body, "html</project>"):
			fmt.Fprint(w, "<html>Sign in</html>")
		default:
			fmt.Fprint(w, body)
		}
	}))
	t.Cleanup(listener.Close)
	client := fetch.New("test")
	client.FirstWait = time.Millisecond
	s.Maven = registry.NewMaven(client, nil, registry.MavenOptions{URL: listener.URL})
	return s
}

func mapFS(files testkit.Files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

// resolve gives the graphs and problems by path.
func resolve(t *testing.T, files testkit.Files, repo Repository) (map[string]model.Lockfile, map[string]model.Problem) {
	t.Helper()
	fsys := mapFS(files)
	lockfiles, problems := Resolve(t.Context(), fsys, findPOMs(t, fsys), repo)
	graphs, faults := map[string]model.Lockfile{}, map[string]model.Problem{}
	for _, lockfile := range lockfiles {
		graphs[lockfile.Path] = lockfile
	}
	for _, problem := range problems {
		faults[problem.Path] = problem
	}
	testkit.Equal(t, len(faults), len(problems))
	return graphs, faults
}

// listing gives "a@1 b@2(dev) c@3(local)".
func listing(lockfile model.Lockfile) string {
	var words []string
	for _, p := range lockfile.Packages {
		word := strings.TrimPrefix(p.Label(), group+":")
		if p.Scope != model.Prod {
			word += "(" + string(p.Scope) + ")"
		}
		if p.Source != model.Registry {
			word += "(" + string(p.Source) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
