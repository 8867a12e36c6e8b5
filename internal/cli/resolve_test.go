package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// freshRegistry serves, for npm, uv and Cargo, leaky 1.0.0 and 1.6.0, a "middle" that needs the first,
// and a "tester" that needs nothing. The npm packages "forked" and "linked" need something from elsewhere.
type freshRegistry struct {
	*httptest.Server
	mu    sync.Mutex
	asked []string
}

func newFreshRegistry(t *testing.T) *freshRegistry {
	r, pages := &freshRegistry{}, map[string]string{}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.asked = append(r.asked, request.URL.Path)
		r.mu.Unlock()
		if page, found := pages[request.URL.Path]; found {
			w.Header().Set("Content-Type", "text/html")
			_, _ = fmt.Fprint(w, page)
		} else {
			http.NotFound(w, request)
		}
	}))
	address := "http://" + r.Listener.Addr().String()
	npmVersions := map[string][]string{}
	for _, release := range []struct{ name, version, npm, python, cargo string }{
		{name: "leaky", version: "1.0.0"},
		{name: "leaky", version: "1.6.0"},
		{name: "tester", version: "1.0.0"},
		{"middle", "1.0.0", `"leaky": "1.0.0"`, "Requires-Dist: leaky==1.0.0\n",
			`{"name": "leaky", "req": "=1.0.0", "features": [], "optional": false, "default_features": true, "kind": "normal"}`},
		{name: "forked", version: "1.0.0", npm: `"fork": "git+` + address + `/elsewhere.git"`},
		{name: "linked", version: "1.0.0", npm: `"link": "` + address + `/elsewhere.tgz"`},
	} {
		name, version := release.name, release.version
		npmVersions[name] = append(npmVersions[name], fmt.Sprintf(`%q: {"name": %q, "version": %[1]q, "dependencies": {%[3]s},
			"dist": {"tarball": "%s/npm/%[2]s/-/%[2]s-%[1]s.tgz"}}`, version, name, release.npm, address))
		pages["/npm/"+name] = fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": %q}, "versions": {%s}}`, name, version, strings.Join(npmVersions[name], ","))
		wheel := name + "-" + version + "-py3-none-any.whl"
		pages["/pypi/"+name+"/"] += fmt.Sprintf(`<a href="/%s" data-core-metadata="true">%[1]s</a>`, wheel)
		pages["/"+wheel+".metadata"] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, release.python)
		pages["/cargo/"+name[:2]+"/"+name[2:4]+"/"+name] += fmt.Sprintf(
			`{"name": %q, "vers": %q, "deps": [%s], "features": {}, "cksum": "%064d"}`+"\n", name, version, release.cargo, 0)
	}
	pages["/cargo/config.json"] = `{"dl": "` + address + `/crates"}`
	r.Start()
	t.Cleanup(r.Close)
	return r
}

// scan audits a tree as a user who has the program and this registry.
func (r *freshRegistry) scan(t *testing.T, program string, tree files) outcome {
	t.Helper()
	testkit.Tool(t, program)
	rustup := os.Getenv("RUSTUP_HOME")
	if rustup == "" {
		rustup = filepath.Join(os.Getenv("HOME"), ".rustup")
	}
	got := newUser(t, "PATH="+os.Getenv("PATH"), "RUSTUP_HOME="+rustup).run(
		"scan", tree.Dir(t), "--db", leakyAdvisories(t), "--format", "json",
		"--npm-registry", r.URL+"/npm", "--pypi-index", r.URL+"/pypi", "--cargo-index", r.URL+"/cargo",
	)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range r.asked {
		if strings.Contains(path, "elsewhere") {
			t.Errorf("%s was requested", path)
		}
	}
	return got
}

func (o outcome) problems() string {
	o.t.Helper()
	return fmt.Sprint(o.result().Problems)
}

func TestPackageJSONIsResolvedAsAFreshInstall(t *testing.T) {
	t.Parallel()
	r := newFreshRegistry(t)
	got := r.scan(t, "npm", files{
		".npmrc": "registry=" + r.URL + "/elsewhere\n",
		"package.json": `{"scripts": {"prepare": "exit 1"}, "dependencies": {
			"nick": "npm:leaky@^1.0.0",
			"absent": "^1",
			"forked": "1",
			"linked": "1",
			"own": "git+` + r.URL + `/elsewhere.git"},
			"devDependencies": {"middle": "latest"}}`,
	}).exits(exitIncomplete)
	testkit.Equal(t, got.findings(), []string{"package.json:7 leaky@1.0.0 LEAK-1 dev blocking"})
	result := got.result()
	testkit.Equal(t, result.Findings[0].Paths, [][]string{{"middle@1.0.0", "leaky@1.0.0"}})
	testkit.Equal(t, result.Lockfiles[0].Resolved, true)
	testkit.Equal(t, result.Unchecked[0].Package, "own")
	testkit.Equal(t, len(result.Problems), 3)
	testkit.Contains(t, got.problems(), "package.json:3: absent is not audited", "package.json:4: forked is", "package.json:5: linked is")
}

func TestCargoTOMLIsResolvedAsAFreshInstall(t *testing.T) {
	t.Parallel()
	r := newFreshRegistry(t)
	got := r.scan(t, "cargo", files{
		"Cargo.toml":   "[workspace]\nmembers = [\"a\"]\n[workspace.dependencies]\ntester = \"1\"\n",
		"a/Cargo.toml": "[package]\nname = \"a\"\n[dependencies]\nmiddle = \"1\"\ntester.workspace = true\nabsent = \"1\"\n",
	}).exits(exitIncomplete)
	testkit.Equal(t, got.findings(), []string{"a/Cargo.toml:4 leaky@1.0.0 LEAK-1 prod blocking"})
	testkit.Equal(t, len(got.result().Lockfiles[0].Packages), 3)
	testkit.Contains(t, got.problems(), "a/Cargo.toml:6: absent is not audited: cargo says: no matching package")
}

func TestFieldCase10RangeIsResolved(t *testing.T) {
	t.Parallel()
	r := newFreshRegistry(t)
	got := r.scan(t, "uv", files{"requirements.txt": "--index-url " + r.URL + "/elsewhere\ntester==1.0.0\nleaky>=1.0,<3\n"}).exits(exitPassed)
	lockfiles := got.result().Lockfiles
	testkit.Equal(t, len(lockfiles), 1)
	testkit.Equal(t, lockfiles[0].Packages[0].Label(), "leaky@1.6.0")

	got = r.scan(t, "uv", files{"pyproject.toml": `[project]
name = "app"
dependencies = ["tester", "absent>=1"]
[dependency-groups]
dev = ["middle"]
`}).exits(exitIncomplete)
	testkit.Equal(t, got.findings(), []string{"pyproject.toml:5 leaky@1.0.0 LEAK-1 dev blocking"})
	testkit.Contains(t, got.problems(), "pyproject.toml:3: absent is not audited: uv says: absent was not found")
}

func TestFieldCase10RangeIsNamedOffline(t *testing.T) {
	t.Parallel()
	got := newUser(t).scanOffline(files{
		"requirements.txt": "leaky>=1.0,<3\n",
		"Cargo.toml":       "[package]\nname = \"a\"\n[dependencies]\nleaky = \"=1.1.0\"\nother = \"1.0.0\"\n",
	}.Dir(t), leakyAdvisories(t)).exits(exitIncomplete)
	testkit.Equal(t, got.findings(), []string{"Cargo.toml:4 leaky@1.1.0 LEAK-1 prod blocking"})
	testkit.Contains(t, got.problems(), "requirements.txt: unpinned leaky and", "Cargo.toml: unpinned other and", "the scan is offline")
}
