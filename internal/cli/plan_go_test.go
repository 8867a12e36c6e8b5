package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestGoPlanWorks(t *testing.T) {
	t.Parallel()
	const (
		head   = "module example.com/app\ngo 1.21\nrequire example.com/leaky v1.0.0\n"
		source = "package app\nimport _ \"example.com/leaky\"\n"
	)
	for want, tree := range map[string]files{
		"go get example.com/leaky@v1.6.0": {"app/go.mod": head},
		"go mod edit -replace=example.com/leaky=example.com/leaky@v1.6.0": {
			"app/go.mod": head + "replace example.com/leaky => example.com/leaky v1.1.0\n",
		},
		"go work edit -replace=": {"app/go.mod": head, "go.work": "go 1.21\nuse ./app\nreplace example.com/leaky => example.com/leaky v1.1.0\n"},
		"refresh example.com/leaky v1.6.0": {
			"app/go.mod": "module example.com/app\ngo 1.13\nrequire example.com/middle v1.0.0\n",
			"app/app.go": strings.Replace(source, "leaky", "middle", 1),
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			testkit.Tool(t, "go")
			releases := []registrytest.Release{{
				Ecosystem: model.Go, Name: "example.com/middle", Version: "v1.0.0",
				Dependencies: map[string]string{"example.com/leaky": "v1.0.0"}, Files: files{"a.go": source},
			}}
			for _, v := range []string{"v1.0.0", "v1.1.0", "v1.6.0", "v1.7.0"} {
				releases = append(releases, registrytest.Release{Ecosystem: model.Go, Name: "example.com/leaky", Version: v, Files: files{"a.go": "package leaky\n"}})
			}
			s := newServices(t, leakyAdvisories(t), releases...)
			u := newUser(t, "PATH="+os.Getenv("PATH"), "GOPROXY="+s.registry.Options().GoProxy, "GOSUMDB=off", "GOFLAGS=-modcacherw", "GOTOOLCHAIN=local")
			trial := planTrial{u, files{"app/app.go": source}.Dir(t), s.flags()}
			tree.Write(t, trial.project)
			trial.shell("go telemetry off && cd app && go mod tidy")
			o := trial.follow()
			testkit.Contains(t, strings.Join(stepLines(o.before), "\n"), want)
			testkit.Equal(t, o.after.Findings, nil)
		})
	}
}

func TestGoPlanRaisesTheToolchainOffline(t *testing.T) {
	t.Parallel()
	db := files{"GO-1.json": `{"id": "GO-1", "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": "Go", "name": "stdlib"},
		"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.22.5"}]}]}]}`}.Dir(t)
	result := newUser(t).scanOffline(files{"go.mod": "module a\ngo 1.22\ntoolchain go1.22.1\n"}.Dir(t), db).result()
	testkit.Equal(t, stepLines(result), []string{"bump stdlib v1.22.5 | go mod edit -toolchain=go1.22.5"})
	testkit.Contains(t, result.Upgrades[0].Caveat, "Not checked")
}

func TestGoPlanKnowsThatTheGoTeamKeepsV0Compatible(t *testing.T) {
	t.Parallel()
	for module, breaking := range map[string]bool{"golang.org/x/net": false, "golang.org/x/exp": true, "example.com/net": true} {
		db := files{"GO-1.json": `{"id": "GO-1", "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": "Go", "name": "` + module + `"},
			"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "0.56.0"}]}]}]}`}.Dir(t)
		result := newUser(t).scanOffline(files{"go.mod": "module a\ngo 1.22\nrequire " + module + " v0.7.0\n"}.Dir(t), db).result()
		testkit.Equal(t, result.Upgrades[0].Breaking, breaking)
	}
}

func TestGoPlanTakesAnIncompatibleVersionUnlessTheModuleHasLeftThem(t *testing.T) {
	t.Parallel()
	const name = "example.com/leaky"
	for goMod, want := range map[string][]string{
		"module " + name + "\n":            {"bump " + name + " v2.1.0+incompatible | go get " + name + "@v2.1.0+incompatible && go mod tidy"},
		"module " + name + "\n\ngo 1.21\n": nil,
	} {
		s := newServices(t, osvtest.Dir(t, osvtest.Record{Ecosystem: model.Go, Name: name, ID: "A", Fixed: "2.1.0+incompatible"}),
			registrytest.Release{Ecosystem: model.Go, Name: name, Version: "v1.0.0", Files: files{"go.mod": goMod}},
			registrytest.Release{Ecosystem: model.Go, Name: name, Version: "v2.1.0+incompatible"})
		tree := files{"go.mod": "module a\ngo 1.22\nrequire " + name + " v1.0.0\n"}
		testkit.Equal(t, stepLines(planTrial{newUser(t), tree.Dir(t), s.flags()}.scan()), want)
	}
}
