package registry

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

type files = testkit.Files

func settingsOf(t *testing.T, home files, options Options, env ...string) *Settings {
	options.Environ = append([]string{"HOME=" + home.Dir(t)}, env...)
	return NewSettings(options).StandIn("https://public.example")
}

// route lists the registries of a name, each with its credential, or gives the error.
func route(s *Settings, ecosystem model.Ecosystem, name string) string {
	endpoints, err := s.endpoints(ecosystem, name)
	if err != nil {
		return err.Error()
	}
	var list []string
	for _, e := range endpoints {
		if _, _, basic := e.login(); basic {
			list = append(list, e.withLogin())
		} else {
			list = append(list, strings.TrimSpace(e.url+" "+e.authorization))
		}
	}
	return strings.Join(list, ", ")
}

func TestNPMSettings(t *testing.T) {
	global := files{"etc/npmrc": "registry=https://global.example\n@old:registry=https://old.example\n//old.example/:_auth=bWU6cHc="}.Dir(t)
	home := files{".npmrc": "\ufeff; registry=https://no.example\r\nregistry = \"https://registry.example/all/\"\r\n" +
		"@acme:registry=https://registry.example/team/npm/ # ours\r\n//registry.example/team/:_authToken=${KEY}\r\n"}
	s := settingsOf(t, home, Options{}, "KEY=key", "NPM_CONFIG_PREFIX="+global)
	testkit.Equal(t, route(s, model.NPM, "a"), "https://registry.example/all")
	testkit.Equal(t, route(s, model.NPM, "@acme/a"), "https://registry.example/team/npm Bearer key")
	testkit.Equal(t, route(s, model.NPM, "@old/a"), "https://me:pw@old.example")
	testkit.Equal(t, route(settingsOf(t, home, Options{}, "npm_config_registry=https://env.example"), model.NPM, "a"), "https://env.example")

	s = settingsOf(t, home, Options{NPMScopes: []string{"@new=https://new.example"}, NPMToken: "token"})
	testkit.Equal(t, route(s, model.NPM, "@new/a"), "https://new.example Bearer token")
	testkit.Equal(t, route(s, model.NPM, "a"), "https://registry.example/all")

	two := Options{NPMRegistry: "https://one.example", NPMScopes: []string{"@new=https://new.example"}, NPMToken: "token"}
	testkit.Contains(t, fmt.Sprint(settingsOf(t, nil, two).Check()), "several hosts")
	two.NPMScopes = []string{"@new=https://:own@new.example"}
	s = settingsOf(t, nil, two)
	testkit.Equal(t, route(s, model.NPM, "a")+", "+route(s, model.NPM, "@new/a"), "https://one.example Bearer token, https://new.example Bearer own")
}

func TestPythonGoAndCargoSettings(t *testing.T) {
	const replaced = "[source.crates-io]\nreplace-with = 'my-mirror'\n"
	for _, c := range []struct {
		ecosystem model.Ecosystem
		home      files
		env       []string
		want      string
	}{
		{model.PyPI, files{
			".config/pip/pip.conf": "[global]\nindex_url = https://a.example/simple/\nextra-index-url =\n  https://b.example\n  https://c.example\n[freeze]\nindex-url: https://no.example",
			".netrc":               "machine b.example\n login me password pw\ndefault login all password no",
		}, nil, "https://me:pw@b.example, https://c.example, https://a.example/simple"},
		{model.PyPI, files{".config/uv/uv.toml": "[[index]]\nname='my-a'\nurl='https://a.example'\ndefault=true\n[[index]]\nurl='https://no.example'\nexplicit=true"},
			[]string{"UV_INDEX_MY_A_USERNAME=me", "UV_INDEX_MY_A_PASSWORD=pw"}, "https://me:pw@a.example"},
		{model.PyPI, files{".config/uv/uv.toml": "index-url='https://a.example'"}, nil, "https://a.example"},
		{model.PyPI, nil, []string{"PIP_INDEX_URL=https://a.example", "PIP_EXTRA_INDEX_URL=https://public.example/pypi/simple"}, "https://a.example, https://public.example/pypi/simple"},
		{model.PyPI, files{".config/uv/uv.toml": "\nindex-url = secret"}, nil, "cannot read the user's uv.toml: line 2 is not valid"},
		{model.Go, files{".config/go/env": "GOPROXY=a.example|https://b.example/go,direct,https://no.example\n"}, nil, "https://a.example, https://b.example/go"},
		{model.Go, files{".config/go/env": "GOPROXY=a.example"}, []string{"GOPROXY=direct"}, "GOPROXY names no proxy: set go-proxy"},
		{model.Go, nil, []string{"GOPRIVATE=name"}, "the name is private: GOPRIVATE or GONOPROXY keeps it from every proxy"},
		{model.Go, nil, []string{"GOPRIVATE=name", "GONOPROXY=none", "GOPROXY=a.example"}, "https://a.example"},
		{model.Cargo, files{".cargo/config.toml": replaced + "[source.my-mirror]\nregistry='sparse+https://a.example/'"}, nil, "https://a.example"},
		{model.Cargo, files{
			".cargo/config.toml":      replaced + "[registries.my-mirror]\nindex='sparse+https://a.example/'",
			".cargo/credentials.toml": "[registry]\ntoken='publish'\n[registries.my-mirror]\ntoken='key'",
		}, nil, "https://a.example key"},
		{model.Cargo, files{".cargo/credentials.toml": "[registry]\ntoken='publish'"}, nil, "https://public.example/cargo"},
		{model.Cargo, files{".cargo/config": replaced + "[source.my-mirror]\ndirectory='vendor'"}, nil,
			"the user's Cargo config replaces the default registry with a source that is not a sparse index: set cargo-index"},
	} {
		testkit.Equal(t, route(settingsOf(t, c.home, Options{}, c.env...), c.ecosystem, "name"), c.want)
	}
}

func TestSettingsInTheCheckoutAreNotRead(t *testing.T) {
	checkout := files{".npmrc": "registry=https://stranger.example", ".m2/settings.xml": "<settings/>"}.Dir(t)
	s := NewSettings(Options{Checkout: checkout, Environ: []string{"HOME=" + checkout}}).StandIn("https://public.example")
	testkit.Equal(t, route(s, model.NPM, "a"), "https://public.example/npm")
	testkit.Equal(t, s.Maven().Getenv("HOME"), "")
	s = NewSettings(Options{Checkout: checkout, MavenSettings: filepath.Join(checkout, ".m2", "settings.xml")})
	testkit.Contains(t, fmt.Sprint(s.Check()), "inside the checkout")
}

func TestPrivateNames(t *testing.T) {
	home := files{".npmrc": "@own:registry=https://registry.example\n@open:registry=https://public.example/npm"}
	s := settingsOf(t, home, Options{Private: []string{"@acme/*, pypi:Acme_*", "maven:com.acme org.x:secret-*"}}, "GOPRIVATE=*.corp.example,std*")
	s.AddPrivate("go:example.com/Acme", "inner")
	for text, want := range map[string]bool{
		"npm @acme/a": true, "npm @acmeish/a": false, "npm @own/a": true, "npm @open/a": false, "npm acme-a": false, "npm inner": true,
		"pypi acme.tools": true, "pypi acme": false, "cargo inner": true, "cargo inner-x": false,
		"golang git.corp.example/a/b": true, "golang example.com/acme/a": true, "golang example.com/acmeish": false, "golang stdlib": false,
		"maven com.acme:a": true, "maven com.acme.sub:a": true, "maven com.acmeish:a": false, "maven org.x:secret-a": true, "maven org.x:a": false,
	} {
		if ecosystem, name, _ := strings.Cut(text, " "); s.Private(model.Ecosystem(ecosystem), name) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
	testkit.Equal(t, []bool{s.Withheld(model.NPM, "@acme/a"), s.Withheld(model.NPM, "@own/a"), s.Withheld(model.NPM, "a")}, []bool{true, false, false})
}

func TestAChildGetsOnlyItsOwnCredential(t *testing.T) {
	home := files{".npmrc": "//elsewhere.example/:_authToken=secret-other\nscript-shell=secret-shell"}
	s := settingsOf(t, home, Options{
		NPMRegistry: "https://registry.example", NPMToken: "secret-npm", PyPIIndexes: []string{"https://me:secret-pypi@registry.example"},
		GoProxy: "https://me:secret-golang@registry.example", CargoIndex: "https://registry.example", CargoToken: "secret-cargo",
	})
	for _, ecosystem := range []model.Ecosystem{model.NPM, model.PyPI, model.Go, model.Cargo} {
		scratch, err := new(sandbox.Launcher).Scratch()
		testkit.Must(t, err)
		env, err := s.Prepare(scratch, ecosystem)
		testkit.Must(t, err)
		npmrc, _ := fs.ReadFile(scratch.FS(), childFolder+"/npmrc")
		given, own := strings.Join(env, "\n")+string(npmrc), "secret-"+string(ecosystem)
		testkit.Contains(t, given, own)
		testkit.Equal(t, strings.Count(given, "secret-"), strings.Count(given, own))
		testkit.Must(t, scratch.Close())
	}
}
