package fresh

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

// countingRegistries count the runs, and withhold the name "secret".
type countingRegistries struct{ runs atomic.Int32 }

func (c *countingRegistries) Prepare(*sandbox.Scratch, model.Ecosystem) ([]string, error) {
	c.runs.Add(1)
	return nil, nil
}

func (*countingRegistries) Withheld(_ model.Ecosystem, name string) bool { return name == "secret" }

// withStandIn gives a resolver whose uv is a script that answers each name with version 2.0.
// The real package managers are tested through the command line.
func withStandIn(t *testing.T) (*Resolver, *atomic.Int32) {
	bin := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(bin, "uv"), []byte(`#!/bin/sh
while read -r line; do
  case $line in
    deep*) echo "No solution found when resolving dependencies: Because below has no wheel" >&2; exit 1;;
    down*) echo "no route" >&2; exit 2;;
  esac
  echo "${line%%[<>=]*}" >>requirements.txt
done <wanted.in
`), 0o755))
	t.Setenv("PATH", bin)
	registries := &countingRegistries{}
	return &Resolver{Launcher: &sandbox.Launcher{}, Registries: registries, Read: func(folder fs.FS, name string) ([]model.Package, error) {
		text, err := fs.ReadFile(folder, name)
		var packages []model.Package
		for name := range strings.FieldsSeq(string(text)) {
			packages = append(packages, model.Package{Name: name, Version: "2.0"})
		}
		return packages, err
	}}, &registries.runs
}

// python makes a manifest of "name range" lines.
func python(path string, lines ...string) model.Manifest {
	manifest := model.Manifest{Path: path, Ecosystem: model.PyPI, Manager: model.ManagerUV, Runtime: "==3.12.*"}
	for i, line := range lines {
		name, wanted, _ := strings.Cut(line, " ")
		manifest.Requests = append(manifest.Requests, model.Request{Name: name, Line: i + 1, Manifest: path, Range: wanted})
	}
	return manifest
}

func describe(lockfiles []model.Lockfile, problems []model.Problem) []string {
	var lines []string
	for _, lockfile := range lockfiles {
		for _, p := range lockfile.Packages {
			lines = append(lines, fmt.Sprintf("%s:%d %s resolved=%t", lockfile.Path, p.Line, p.Label(), lockfile.Resolved))
		}
	}
	for _, problem := range problems {
		lines = append(lines, problem.String())
	}
	return lines
}

func TestEqualRequestsShareOneRun(t *testing.T) {
	r, runs := withStandIn(t)
	manifests := []model.Manifest{python("a", "x >=1", "y"), python("b", "y", "x >=1")}
	want := []string{"a:1 x@2.0 resolved=true", "a:2 y@2.0 resolved=true", "b:2 x@2.0 resolved=true", "b:1 y@2.0 resolved=true"}
	for range 2 {
		testkit.Equal(t, describe(r.Resolve(t.Context(), manifests, nil)), want)
	}
	testkit.Equal(t, runs.Load(), 1)
}

func TestOneFailingRequestKeepsTheRest(t *testing.T) {
	r, _ := withStandIn(t)
	testkit.Equal(t, describe(r.Resolve(t.Context(), []model.Manifest{python("m", "a", "deep ==1.0", "b", "secret", "c")}, nil)), []string{
		"m:1 a@2.0 resolved=true", "m:3 b@2.0 resolved=true", "m:5 c@2.0 resolved=true", "m:2 deep@1.0 resolved=true",
		"m:4: secret is not audited: it is private and its registry was not given; give that registry, or commit a lockfile",
		"m:2: the dependencies of deep are not audited: uv says: below has no wheel; change that dependency, or commit a lockfile",
	})
}

func TestLockedPinsAreReplacedOnlyOnSuccess(t *testing.T) {
	r, runs := withStandIn(t)
	pins := []model.Package{{Name: "pin", Version: "2.0", Line: 1}}
	testkit.Equal(t, describe(r.Resolve(t.Context(),
		[]model.Manifest{python("a", "pin ==2.0", "x"), python("b", "pin ==2.0", "down")},
		[]model.Lockfile{{Path: "a", Packages: pins}, {Path: "b", Packages: pins}},
	)), []string{
		"a:1 pin@2.0 resolved=true", "a:2 x@2.0 resolved=true", "b:1 pin@2.0 resolved=false",
		"b: unpinned down and indirect dependencies are not audited: no lockfile covers this file and uv failed: no route; commit a lockfile",
	})
	testkit.Equal(t, runs.Load(), 2)
}

func TestExamplesAreNotResolved(t *testing.T) {
	r, runs := withStandIn(t)
	got := describe(r.Resolve(t.Context(), []model.Manifest{python("examples/m", "x")}, nil))
	testkit.Contains(t, strings.Join(got, "\n"), "example projects are not resolved")
	testkit.Equal(t, runs.Load(), 0)
}

func TestMissingProgramIsNamed(t *testing.T) {
	r, _ := withStandIn(t)
	t.Setenv("PATH", t.TempDir())
	got := describe(r.Resolve(t.Context(), []model.Manifest{python("m", "x")}, nil))
	testkit.Contains(t, strings.Join(got, "\n"), "uv is not installed; install it, or commit a lockfile")
}

func TestOnlyNamesAndRangesAreAccepted(t *testing.T) {
	request := func(name, wanted, marker string, features ...string) model.Request {
		return model.Request{Name: name, Range: wanted, Marker: marker, Features: features}
	}
	for ecosystem, cases := range map[model.Ecosystem]struct{ good, bad []model.Request }{
		model.NPM: {
			[]model.Request{request("@a/b", "^1 || >=2.1 <3", ""), request("a", "npm:a@next", ""), request("a", "", "")},
			[]model.Request{request("../a", "1", ""), request("a", "b/c", ""), request("a", "..", ""), request("a", "1.0.0-b.tgz", ""), request("a", "file:b", "")},
		},
		model.PyPI: {
			[]model.Request{request("a-b", ">=1,!=1.2.*", `os_name == "nt" and python_version < '3.9'`, "Fast_IO")},
			[]model.Request{
				request("-e", "", ""), request("a.whl", "", ""), request("a", "@ ./b", ""), request("a", ">=1\n-e .", ""),
				request("a", "", "os_name == 'a'\n-e ."), request("a", "", "os_name == '${HOME}'"), request("a", "", "", "b] @ ./c"),
			},
		},
		model.Cargo: {
			[]model.Request{request("a_b", ">=1, <3", "", "c++")},
			[]model.Request{request("a", `1", path = "b`, ""), request("a", "", ""), request("a", "1", "", `b"], git = ["c`)},
		},
	} {
		for i, r := range append(cases.good, cases.bad...) {
			if want := i < len(cases.good); toolFor(ecosystem).accepts(r) != want {
				t.Errorf("%s: accepts(%+v) is not %t", ecosystem, r, want)
			}
		}
	}
}

func TestPythonVersions(t *testing.T) {
	for runtime, want := range map[string]string{"": "3.13 3.8", ">=3.10": "3.13 3.10", ">=3.9.2,<3.12": "3.11 3.9", ">=3.14": "3.14", "==2.7": "3.13 3.8"} {
		testkit.Equal(t, strings.Join(pythonVersions(runtime), " "), want)
	}
}
