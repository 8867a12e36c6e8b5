package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

const latency = 100 * time.Millisecond

// services stand in for OSV, the feeds and the native tools' databases.
type services struct {
	osv     *osvtest.Server
	rustSec string
	// env sends every request that would leave the machine to a proxy, which refuses and counts it.
	env    []string
	strays atomic.Int64
}

func (b *bench) loopback() *services {
	if b.services != nil {
		return b.services
	}
	s := &services{osv: osvtest.Load(b, b.advisories())}
	s.osv.SetFaults(osvtest.Faults{Latency: latency})
	flags := s.osv.ToolFlags(b)
	s.rustSec = flags[slices.Index(flags, "--cargo-audit-db")+1]
	proxy := b.serve(func(w http.ResponseWriter, _ *http.Request) {
		s.strays.Add(1)
		w.WriteHeader(http.StatusForbidden)
	})
	s.env = []string{"GOSUMDB=off", "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		s.env = append(s.env, name+"="+proxy)
	}
	b.services = s
	return s
}

func (b *bench) serve(handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	b.Cleanup(server.Close)
	return server.URL
}

// registries are the loopback registries of one project, behind one address.
type registries struct {
	url      string
	delay    atomic.Int64
	requests atomic.Int64
}

// registriesFor publishes each package of a project, its fixed versions and a far newer one, all with the same dependencies.
// Go modules are served from Go's own cache, because govulncheck needs their real source.
func (b *bench) registriesFor(dir, npmFolder string) *registries {
	needs := map[string]map[string]string{}
	for folder, p := range decode[npmLock](must(os.ReadFile(filepath.Join(dir, npmFolder, "package-lock.json")))).Packages {
		names := strings.Split(folder, "node_modules/")
		needs[names[len(names)-1]+"@"+p.Version] = p.Dependencies
	}
	var releases []registrytest.Release
	seen := map[model.Release]bool{}
	publish := func(ecosystem model.Ecosystem, name, installed, number string) {
		if key := (model.Release{Ecosystem: ecosystem, Name: name, Version: number}); ecosystem != model.Go && number != "" && !seen[key] {
			seen[key] = true
			releases = append(releases, registrytest.Release{Ecosystem: ecosystem, Name: name, Version: number, Dependencies: needs[name+"@"+installed]})
		}
	}
	result := b.result(b.offline(dir, b.advisories()))
	for _, lockfile := range result.Lockfiles {
		for _, p := range lockfile.Packages {
			publish(lockfile.Ecosystem, p.Name, p.Version, p.Version)
			publish(lockfile.Ecosystem, p.Name, p.Version, "9999.0.0")
		}
	}
	for _, f := range result.Findings {
		publish(f.Ecosystem, f.Package, f.Version, f.Fixed)
	}
	packages := httputil.NewSingleHostReverseProxy(must(url.Parse(registrytest.New(b, releases...).URL)))
	packages.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	modules := http.StripPrefix("/go", http.FileServer(http.Dir(filepath.Join(setUp(testkit.Root(), "go", "env", "GOMODCACHE"), "cache", "download"))))
	advisories, r := b.loopback().osv.Config.Handler, &registries{}
	r.url = b.serve(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if strings.HasPrefix(request.URL.Path, "/npm/-/") {
			advisories.ServeHTTP(w, request)
			return
		}
		time.Sleep(time.Duration(r.delay.Load()))
		if strings.HasPrefix(request.URL.Path, "/go/") {
			modules.ServeHTTP(w, request)
		} else {
			packages.ServeHTTP(w, request)
		}
	})
	return r
}

// online is a scan with default flags, but for the addresses. Each of the layers must have run.
func (b *bench) online(dir string, r *registries, layers []string, flags ...string) command {
	s := b.loopback()
	scan := b.scan(dir, slices.Concat((&registrytest.Server{URL: r.url}).Flags(), []string{
		"--osv-url", s.osv.URL, "--kev-url", s.osv.KEVURL(), "--epss-url", s.osv.EPSSURL(),
		"--govulncheck-db", s.osv.URL + "/govulndb", "--cargo-audit-db", s.rustSec,
	}, flags)...)
	scan.env = s.env
	return scan.checking(func(result model.Result) {
		expect(s.strays.Swap(0) == 0, "a request tried to leave the machine")
		for _, name := range layers {
			expect(slices.ContainsFunc(result.Layers, func(l model.Layer) bool { return l.Name == name && l.Outcome == model.Ran }), "%s did not run: %v", name, result.Layers)
		}
	})
}
