// Package registrytest is a loopback registry for all five ecosystems. Real npm, uv, cargo and go
// resolve against it.
package registrytest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/version"
)

// Release is one published version.
type Release struct {
	Ecosystem     model.Ecosystem
	Name, Version string
	// Dependencies map names to ranges in the ecosystem's own syntax; in Go, to versions.
	Dependencies map[string]string
	// Peers are npm's peer dependencies.
	Peers map[string]string
	// Yanked is for Python and Cargo. In Go the newest version retracts this one.
	Yanked bool
	// SourceOnly gives a Python release an old source archive, which states no requirements, in place of a wheel.
	SourceOnly bool
	// Deprecated is npm's notice or, on a Go module's newest version, the module's.
	Deprecated string
	// Runtime is engines.node, Requires-Python, rust-version or the go directive.
	Runtime string
	// Files go into the archive, beside or in place of the manifest that is made.
	Files map[string]string
}

// Server serves each ecosystem below a folder of its own; Options has the addresses.
type Server struct {
	URL string
	// Authorization, if set before the first request, is the header that every request must have.
	Authorization string
	// PlainIndex makes the Python index answer in HTML and serve no metadata files, as simple mirrors do.
	PlainIndex bool

	mu       sync.Mutex
	files    map[string][]byte
	requests []string
}

// New starts a server that ends with the test.
func New(t testing.TB, releases ...Release) *Server {
	s := &Server{files: map[string][]byte{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL

	s.mu.Lock()
	defer s.mu.Unlock()
	packages := map[model.Release][]Release{}
	for _, r := range releases {
		key := model.Release{Ecosystem: r.Ecosystem, Name: r.Name}
		packages[key] = append(packages[key], r)
	}
	publish := map[model.Ecosystem]func([]Release){
		model.NPM: s.publishNPM, model.PyPI: s.publishPython, model.Go: s.publishGo, model.Cargo: s.publishCargo, model.Maven: s.publishMaven,
	}
	for key, list := range packages {
		slices.SortFunc(list, func(a, b Release) int { return version.Compare(key.Ecosystem, a.Version, b.Version) })
		publish[key.Ecosystem](list)
	}
	return s
}

// Put serves a body at a path, in place of what was made for it.
func (s *Server) Put(path, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = []byte(body)
}

// Requests gives the paths that were asked for, in order.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := r.URL.Path
	s.requests = append(s.requests, path)
	if s.Authorization != "" && r.Header.Get("Authorization") != s.Authorization {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	contentType := "application/json"
	switch page := strings.HasPrefix(path, "/pypi/simple/"); {
	case page && !s.PlainIndex && strings.Contains(r.Header.Get("Accept"), "+json"):
		contentType = "application/vnd.pypi.simple.v1+json"
	case page:
		path, contentType = path+"index.html", "text/html"
	}
	body, ok := s.files[path]
	switch {
	case path == "/cargo/config.json":
		body = toJSON(object{"dl": s.URL + "/crates", "auth-required": s.Authorization != ""})
	case !ok || s.PlainIndex && strings.HasSuffix(path, ".metadata"):
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(body)
}

// Options lead every ecosystem to this server, and keep go from the checksum database.
func (s *Server) Options() registry.Options {
	return registry.Options{
		NPMRegistry: s.URL + "/npm", PyPIIndexes: []string{s.URL + "/pypi/simple"}, GoProxy: s.URL + "/go",
		CargoIndex: s.URL + "/cargo", MavenURL: s.URL + "/maven", Environ: []string{"GOSUMDB=off"},
	}
}

// Flags are the addresses of Options for the command line. A test that runs go also sets GOSUMDB=off.
func (s *Server) Flags() []string {
	o := s.Options()
	return []string{
		"--npm-registry", o.NPMRegistry, "--pypi-index", o.PyPIIndexes[0], "--go-proxy", o.GoProxy,
		"--cargo-index", o.CargoIndex, "--maven-url", o.MavenURL,
	}
}

// Client gives a client for this server that keeps nothing on disk.
func (s *Server) Client() *registry.Client {
	return registry.NewClient(fetch.New("test"), nil, registry.NewSettings(s.Options()))
}
