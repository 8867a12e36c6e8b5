package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

// freshRegistry serves, for npm, uv and Cargo, leaky 1.0.0 and 1.6.0, a "middle" that needs the first,
// and a "tester" that needs nothing.
type freshRegistry struct{ *registrytest.Server }

func newFreshRegistry(t *testing.T, releases ...registrytest.Release) freshRegistry {
	for ecosystem, exact := range map[model.Ecosystem]string{model.NPM: "1.0.0", model.PyPI: "==1.0.0", model.Cargo: "=1.0.0"} {
		releases = append(releases, []registrytest.Release{
			{Ecosystem: ecosystem, Name: "leaky", Version: "1.0.0"},
			{Ecosystem: ecosystem, Name: "leaky", Version: "1.6.0"},
			{Ecosystem: ecosystem, Name: "tester", Version: "1.0.0"},
			{Ecosystem: ecosystem, Name: "middle", Version: "1.0.0", Dependencies: map[string]string{"leaky": exact}},
		}...)
	}
	return freshRegistry{registrytest.New(t, releases...)}
}

// scan audits a tree as a user who has the program and this registry. No address with "elsewhere" may be asked.
func (r freshRegistry) scan(t *testing.T, program string, tree files) outcome {
	t.Helper()
	testkit.Tool(t, program)
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	s := newServices(t, leakyAdvisories(t))
	s.registry = r.Server
	got := newUser(t, "PATH="+os.Getenv("PATH"), "RUSTUP_HOME="+rustup).scanOnline(tree.Dir(t), s, "--native", "off")
	for _, path := range r.Requests() {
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
	other := registrytest.New(t)
	r := newFreshRegistry(t, []registrytest.Release{
		{Ecosystem: model.NPM, Name: "forked", Version: "1.0.0", Dependencies: map[string]string{"fork": "git+" + other.URL + "/fork.git"}},
		{Ecosystem: model.NPM, Name: "linked", Version: "1.0.0", Dependencies: map[string]string{"link": other.URL + "/link.tgz"}},
	}...)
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
	testkit.Equal(t, other.Requests(), nil)
	testkit.Contains(t, got.problems(), "package.json:3: absent is not audited", "package.json:4: forked is", "package.json:5: linked is")
}

func TestBundledDependenciesAreResolved(t *testing.T) {
	t.Parallel()
	r := newFreshRegistry(t, registrytest.Release{Ecosystem: model.NPM, Name: "bundle", Version: "1.0.0", Files: map[string]string{
		"node_modules/leaky/package.json": `{"name": "leaky", "version": "1.1.0"}`,
	}})
	r.Put("/npm/bundle", `{"name": "bundle", "versions": {"1.0.0": {"name": "bundle", "version": "1.0.0", "dependencies": {"leaky": "1"},
		"bundleDependencies": ["leaky"], "dist": {"tarball": "`+r.URL+`/npm/bundle/-/bundle-1.0.0.tgz"}}}}`)
	got := r.scan(t, "npm", files{"package.json": `{"dependencies": {"bundle": "1"}}`}).exits(exitFailed)
	testkit.Equal(t, got.findings(), []string{"package.json:1 leaky@1.1.0 LEAK-1 prod blocking"})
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
dev = ["middle; python_version < '3.11'"]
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
