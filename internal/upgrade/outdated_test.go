package upgrade

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestOutdated(t *testing.T) {
	for name, c := range map[string]struct {
		ecosystem model.Ecosystem
		name      string
		// published are versions; "!" marks a yanked one and "?" a deprecated one.
		published string
		want      model.Outdated
	}{
		"major":            {model.NPM, "a", "1.0.0? 2.1.0 3.0.0-rc.1", model.Outdated{Current: "1.0.0", Latest: "2.1.0", Bump: "major", Deprecated: "gone"}},
		"only deprecated":  {model.NPM, "a", "1.0.0?", model.Outdated{Current: "1.0.0", Latest: "1.0.0", Deprecated: "gone"}},
		"ahead of stable":  {model.NPM, "a", "1.0.0 2.0.0-rc.1", model.Outdated{Current: "2.0.0-rc.1"}},
		"minor":            {model.PyPI, "a", "1.0! 1.1 1.2! 2.0b1", model.Outdated{Current: "1.0", Latest: "1.1", Bump: "minor", Yanked: true}},
		"patch":            {model.Cargo, "a", "1.0.0 1.0.1", model.Outdated{Current: "1.0.0", Latest: "1.0.1", Bump: "patch"}},
		"current":          {model.Cargo, "a", "1.0.0", model.Outdated{Current: "1.0.0"}},
		"next module path": {model.Go, "example.com/a", "v1.0.0 v1.1.0 v2.3.0", model.Outdated{Current: "v1.0.0", Latest: "v2.3.0", Bump: "major"}},
		"pseudo-version":   {model.Go, "example.com/a", "v0.1.0?", model.Outdated{Current: "v0.0.0-20200101000000-abcdefabcdef", Latest: "v0.1.0", Bump: "minor", Deprecated: "gone"}},
		"dated":            {model.Maven, "g:a", "3.1 3.2.2 4.0-M1 20040616", model.Outdated{Current: "3.1", Latest: "3.2.2", Bump: "minor"}},
		"platform":         {model.Maven, "g:a", "32.0-android 33.0-android 33.0-jre", model.Outdated{Current: "32.0-android", Latest: "33.0-android", Bump: "major"}},
	} {
		t.Run(name, func(t *testing.T) {
			var releases []registrytest.Release
			for v := range strings.FieldsSeq(c.published) {
				r := registrytest.Release{Ecosystem: c.ecosystem, Name: c.name, Version: strings.TrimRight(v, "!?"), Yanked: strings.HasSuffix(v, "!")}
				if strings.HasSuffix(v, "?") {
					r.Deprecated = "gone"
				}
				if strings.HasPrefix(v, "v2") {
					r.Name += "/v2"
				}
				releases = append(releases, r)
			}
			got, layer := StartOutdated(t.Context(), registrytest.New(t, releases...).Client(), []model.Lockfile{{Ecosystem: c.ecosystem, Packages: []model.Package{
				{Name: c.name, Version: c.want.Current, Direct: true},
				{Name: "indirect", Version: "1"},
				{Name: "forked", Version: "1", Direct: true, Source: model.Git},
				{Name: "shown", Version: "1", Direct: true, Scope: model.Example},
			}}, {Ecosystem: model.Go, Packages: []model.Package{{Name: "stdlib", Version: "v1.21.0", Direct: true}}}})()
			var want []model.Outdated
			if c.want.Package = c.name; c.want.Latest != "" {
				want = append(want, c.want)
			}
			testkit.Equal(t, got, want)
			testkit.Equal(t, layer, model.Layer{Name: model.OutdatedLayer, Outcome: model.Ran, Detail: "1 of 1 direct dependencies looked up"})
		})
	}
}

func TestOutdatedGivesUpOnASilentRegistry(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel(errors.New("time is up"))
		<-r.Context().Done()
	}))
	defer silent.Close()
	client := registry.NewClient(fetch.New("test"), nil, registry.NewSettings(registry.Options{NPMRegistry: silent.URL}))
	_, layer := StartOutdated(ctx, client, []model.Lockfile{{Ecosystem: model.NPM, Packages: []model.Package{{Name: "a", Version: "1.0.0", Direct: true}}}})()
	testkit.Equal(t, layer.Outcome, model.Failed)
	testkit.Contains(t, layer.Detail, "0 of 1", "not a (time is up)")
}
