package registry_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

type (
	release = registrytest.Release
	pairs   = map[string]string
)

// samples has, for each ecosystem, a library that needs a leaf.
var samples = map[model.Ecosystem]struct{ lib, leaf, v, needs, runtime string }{
	model.NPM:   {"@acme/lib", "leaf", "", "^1.0.0", ">=8"},
	model.PyPI:  {"my-lib", "leaf", "", ">=1.0.0", ">=3.6"},
	model.Go:    {"example.com/Lib", "example.com/leaf", "v", "v1.0.0", ""},
	model.Cargo: {"My_lib", "lf", "", "^1.0.0", "1.60"},
	model.Maven: {"org.example:lib", "org.example:leaf", "", "1.0.0", ""},
}

func serveSamples(t *testing.T) *registrytest.Server {
	var releases []release
	for ecosystem, s := range samples {
		releases = append(releases,
			release{Ecosystem: ecosystem, Name: s.leaf, Version: s.v + "1.0.0"},
			release{Ecosystem: ecosystem, Name: s.lib, Version: s.v + "1.2.0", Yanked: true},
			release{Ecosystem: ecosystem, Name: s.lib, Version: s.v + "1.10.0", Runtime: s.runtime, Dependencies: pairs{s.leaf: s.needs}, Files: pairs{"docs/NEWS": "news"}},
		)
	}
	return registrytest.New(t, releases...)
}

func clientOf(settings *registry.Settings, cacheDir string) *registry.Client {
	return registry.NewClient(fetch.New("test"), fetch.NewCache(cacheDir), settings)
}

func packageOf(t *testing.T, client *registry.Client, ecosystem model.Ecosystem, name string) *registry.Package {
	t.Helper()
	p, err := client.Package(t.Context(), ecosystem, name)
	testkit.Must(t, err)
	return p
}

func TestVersionsRequirementsAndSource(t *testing.T) {
	for _, plain := range []bool{false, true} {
		server := serveSamples(t)
		server.PlainIndex = plain
		client := server.Client()
		for ecosystem, s := range samples {
			p := packageOf(t, client, ecosystem, s.lib)
			testkit.Equal(t, []string{p.Versions[0].Version, p.Latest, p.Versions[1].Runtime}, []string{s.v + "1.2.0", s.v + "1.10.0", s.runtime})
			testkit.Equal(t, p.Versions[0].Yanked, ecosystem != model.NPM && ecosystem != model.Maven)

			latest := model.Release{Ecosystem: ecosystem, Name: s.lib, Version: p.Latest}
			if needs, err := client.Requirements(t.Context(), latest); ecosystem != model.Maven {
				testkit.Must(t, err)
				testkit.Equal(t, needs, []registry.Requirement{{Name: s.leaf, Range: s.needs}})
			}
			tree, err := client.Source(t.Context(), latest)
			testkit.Must(t, err)
			news, _ := fs.ReadFile(tree, "docs/NEWS")
			testkit.Equal(t, string(news), "news")

			_, err = client.Package(t.Context(), ecosystem, s.lib+"x")
			testkit.Equal(t, errors.Is(err, registry.ErrNotFound), true)
		}
	}
}

func TestEachQuestionIsAskedOnce(t *testing.T) {
	server, cacheDir := serveSamples(t), t.TempDir()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 {
		client := clientOf(registry.NewSettings(server.Options()), cacheDir)
		_, _ = client.Package(cancelled, model.NPM, "leaf")
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() { _, _ = client.Package(t.Context(), model.NPM, "leaf") })
		}
		group.Wait()
		testkit.Equal(t, packageOf(t, client, model.NPM, "leaf").Latest, "1.0.0")
		_, _ = client.Package(t.Context(), model.NPM, "absent")
	}
	testkit.Equal(t, server.Requests(), []string{"/npm/leaf", "/npm/absent"})
}

func TestPrivateAndOddNamesNeverReachThePublicRegistry(t *testing.T) {
	public, own := serveSamples(t), registrytest.New(t)
	for _, env := range [][]string{nil, {"PIP_EXTRA_INDEX_URL=" + own.URL + "/pypi/simple", "GOPROXY=" + own.URL + "/go," + public.URL + "/go"}} {
		client := clientOf(registry.NewSettings(registry.Options{Private: []string{"my-lib @acme example.com"}, Environ: env}).StandIn(public.URL), "")
		for _, ecosystem := range []model.Ecosystem{model.NPM, model.PyPI, model.Go, model.Cargo} {
			for _, name := range []string{samples[ecosystem].lib, "", "../a", "@a/..", "a?b", "a%2fb"} {
				_, listErr := client.Package(t.Context(), ecosystem, name)
				_, sourceErr := client.Source(t.Context(), model.Release{Ecosystem: ecosystem, Name: name, Version: samples[ecosystem].v + "1.10.0"})
				testkit.Equal(t, listErr != nil && sourceErr != nil, true)
			}
		}
	}
	testkit.Equal(t, public.Requests(), nil)
	testkit.Equal(t, slices.Contains(own.Requests(), "/pypi/simple/my-lib/"), true)
}

func TestACredentialStaysWithItsRegistry(t *testing.T) {
	server, downloads := serveSamples(t), serveSamples(t)
	server.Authorization, downloads.Authorization = "Bearer key", "Bearer key"
	server.Put("/npm/far", `{"versions":{"1.0.0":{"dist":{"tarball":"`+downloads.URL+`/npm/leaf/-/leaf-1.0.0.tgz"}}}}`)
	options := server.Options()
	options.NPMToken = "key"
	source := func(client *registry.Client, name string) error {
		_, err := client.Source(t.Context(), model.Release{Ecosystem: model.NPM, Name: name, Version: "1.0.0"})
		return err
	}
	testkit.Must(t, source(clientOf(registry.NewSettings(options), ""), "leaf"))
	testkit.Contains(t, fmt.Sprint(source(clientOf(registry.NewSettings(options), ""), "far")), "401")
	// A mirror's link to the public registry is led back to the mirror.
	testkit.Must(t, source(clientOf(registry.NewSettings(options).StandIn(downloads.URL), ""), "far"))
}

func TestTheClientsOwnCABundleIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"versions":{"1.0.0":{}}}`) }))
	defer server.Close()
	dir := testkit.Files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}.Dir(t)
	settings := registry.NewSettings(registry.Options{NPMRegistry: server.URL, Environ: []string{"npm_config_cafile=" + filepath.Join(dir, "ca.pem")}})
	testkit.Equal(t, packageOf(t, clientOf(settings, ""), model.NPM, "a").Latest, "1.0.0")
}

func TestNPMMetadataAsItWasPublished(t *testing.T) {
	server := registrytest.New(t)
	server.Put("/npm/a", `{"dist-tags":{"latest":"1.0.0"},"versions":{
		"0.1.0":{"engines":["node >=0.1"],"dependencies":[],"deprecated":true},
		"1.0.0":{"deprecated":false,"dependencies":{"x":"npm:@s/b@^2","o":"1"},"optionalDependencies":{"o":"2"},
			"peerDependencies":{"p":"*"},"peerDependenciesMeta":{"p":{"optional":true}}},
		"2.0.0":{"deprecated":"a mistake"}}}`)
	server.Put("/npm/portal", "<html>Sign in</html>")
	client := server.Client()
	p := packageOf(t, client, model.NPM, "a")
	testkit.Equal(t, []string{p.Latest, p.Versions[0].Deprecated, p.Versions[1].Deprecated, p.Versions[2].Deprecated}, []string{"1.0.0", "deprecated", "", "a mistake"})
	needs, err := client.Requirements(t.Context(), model.Release{Ecosystem: model.NPM, Name: "a", Version: "1.0.0"})
	testkit.Must(t, err)
	testkit.Equal(t, needs, []registry.Requirement{{Name: "@s/b", Range: "^2"}, {Name: "o", Range: "2", Optional: true}, {Name: "p", Range: "*", Optional: true, Peer: true}})
	_, err = client.Package(t.Context(), model.NPM, "portal")
	testkit.Contains(t, fmt.Sprint(err), "not npm metadata")
}

func TestPythonPagesAndTheJSONAPI(t *testing.T) {
	server := registrytest.New(t)
	server.Put("/pypi/simple/a-b/", `<a href="A.B-1.0.tar.gz">x</a><a data-yanked href='a_b-1.0.0-py3-none-any.whl'>x</a>
		<A HREF="a-b-2.0rc1.zip" data-requires-python=">=3">x</A><a href="a_b-3.0-py2.7.egg">x</a><a href="a-b-4.linux-x86_64.tar.gz">x</a>`)
	server.Put("/pypi/pypi/a-b/1.0/json", `{"info":{"requires_dist":["C_d[x, y] (>=1,<2) ; extra == 'z'","e"]}}`)
	client := server.Client()
	p := packageOf(t, client, model.PyPI, "A_b")
	testkit.Equal(t, fmt.Sprintln(len(p.Versions), p.Latest, p.Versions[1].Runtime), "2 1.0 >=3\n")
	needs, err := client.Requirements(t.Context(), model.Release{Ecosystem: model.PyPI, Name: "a-b", Version: "1.0.0"})
	testkit.Must(t, err)
	testkit.Equal(t, needs, []registry.Requirement{{Name: "c-d", Range: ">=1,<2", Marker: "extra == 'z'"}, {Name: "e"}})
}

func TestGoMajorsDeprecationAndUntaggedModules(t *testing.T) {
	const pseudo = "v0.0.0-20260101000000-abcdefabcdef"
	module := func(name, version, notice string) release {
		return release{Ecosystem: model.Go, Name: "example.com/" + name, Version: version, Deprecated: notice}
	}
	client := registrytest.New(t,
		module("a", "v1.0.0", ""), module("a", "v1.1.0", "use v3"), module("a", "v2.0.0+incompatible", ""),
		module("a/v3", "v3.1.0", ""), module("a/v4", "v4.0.0", ""), module("a/v5", "v5.0.0-rc.1", ""), module("b", pseudo, ""),
	).Client()
	p := packageOf(t, client, model.Go, "example.com/a")
	testkit.Equal(t, []string{p.Latest, p.Find("v1.0.0").Deprecated}, []string{"v1.1.0", "use v3"})
	majors, err := client.NewerMajors(t.Context(), "example.com/a")
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprintln(len(majors), majors[0].Name, majors[1].Latest), "2 example.com/a/v3 v4.0.0\n")
	p = packageOf(t, client, model.Go, "example.com/b")
	testkit.Equal(t, []string{p.Latest, p.Versions[0].Version}, []string{"", pseudo})
}
