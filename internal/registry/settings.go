package registry

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// Options are the user's flags, each of which wins over the settings of the ecosystem's own client.
// An address may hold user:password@.
type Options struct {
	NPMRegistry string
	// NPMScopes are @scope=ADDRESS pairs.
	NPMScopes []string
	NPMToken  string
	// PyPIIndexes are asked in order.
	PyPIIndexes []string
	// GoProxy is a list like GOPROXY.
	GoProxy                 string
	CargoIndex, CargoToken  string
	MavenURL, MavenSettings string
	MavenRepositories       []string
	// Private holds patterns of private names; see Settings.Private.
	Private []string

	// Environ is the user's environment as NAME=VALUE pairs. It also leads to the settings files.
	Environ []string
	// Checkout is the untrusted folder, with links resolved. No settings file in it is read.
	Checkout string
}

// Settings say which registries the user has and which names are private. An ecosystem's settings
// are read when they are first needed. Settings are safe for concurrent use.
type Settings struct {
	options  Options
	patterns []privatePattern
	// publicURL is a field so that tests can stand a loopback server in for the public registries.
	publicURL func(model.Ecosystem) string

	npm    func() *npmSettings
	python func() *pythonSettings
	golang func() *goSettings
	cargo  func() *cargoSettings
}

// NewSettings reads nothing yet: a fault in an ecosystem's settings is the error of each use of them.
func NewSettings(options Options) *Settings {
	s := &Settings{options: options, patterns: privatePatterns(options.Private), publicURL: defaultURL}
	s.npm = sync.OnceValue(s.readNPM)
	s.python = sync.OnceValue(s.readPython)
	s.golang = sync.OnceValue(s.readGo)
	s.cargo = sync.OnceValue(s.readCargo)
	return s
}

// Maven gives the options for NewMaven.
func (s *Settings) Maven() MavenOptions {
	return MavenOptions{
		URL: s.options.MavenURL, Extra: s.options.MavenRepositories, Settings: s.options.MavenSettings,
		Private: func(name string) bool { return s.Private(model.Maven, name) },
		Getenv: func(name string) string {
			if name == "HOME" && s.inCheckout(s.inHome(".m2", "settings.xml")) {
				return ""
			}
			return s.getenv(name)
		},
	}
}

// endpoints gives the registries that the settings have for a name, in the order to ask them.
func (s *Settings) endpoints(ecosystem model.Ecosystem, name string) ([]endpoint, error) {
	switch ecosystem {
	case model.NPM:
		return []endpoint{s.npm().registryOf(name)}, s.npm().err
	case model.PyPI:
		return s.python().indexes, s.python().err
	case model.Go:
		return s.golang().proxiesOf(name)
	case model.Cargo:
		return []endpoint{s.cargo().index}, s.cargo().err
	}
	return nil, nil
}

// certificates gives the CA bundle that the ecosystem's client is set to trust, if any.
func (s *Settings) certificates(ecosystem model.Ecosystem) string {
	switch ecosystem {
	case model.NPM:
		return s.read(cmp.Or(s.npm().values["cafile"], s.getenv("NODE_EXTRA_CA_CERTS")))
	case model.PyPI:
		return s.read(s.python().caFile)
	case model.Cargo:
		return s.read(s.cargo().caFile)
	}
	return ""
}

func (s *Settings) getenv(name string) string {
	for _, pair := range slices.Backward(s.options.Environ) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// inHome gives a path below the user's home. With no home the path is relative, and so never read.
func (s *Settings) inHome(parts ...string) string {
	return filepath.Join(s.getenv("HOME"), filepath.Join(parts...))
}

func (s *Settings) inConfigHome(parts ...string) string {
	return filepath.Join(cmp.Or(s.getenv("XDG_CONFIG_HOME"), s.inHome(".config")), filepath.Join(parts...))
}

// inMacConfigHome is where pip and go keep their settings on macOS.
func (s *Settings) inMacConfigHome(parts ...string) string {
	return s.inHome("Library", "Application Support", filepath.Join(parts...))
}

// read gives the text of a settings file. As with the clients, one that cannot be read is absent.
func (s *Settings) read(path string) string {
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		path = s.inHome(below)
	}
	if !filepath.IsAbs(path) || s.inCheckout(path) {
		return ""
	}
	text, _ := sandbox.ReadText(sandbox.Host(filepath.Dir(path)), filepath.Base(path))
	return string(text)
}

func (s *Settings) inCheckout(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path)
	return s.options.Checkout != "" && slices.ContainsFunc([]string{path, resolved}, func(path string) bool {
		relative, err := filepath.Rel(s.options.Checkout, path)
		return err == nil && filepath.IsLocal(relative)
	})
}

// withNetrc gives an endpoint that has no credential the one that ~/.netrc has for its host.
func (s *Settings) withNetrc(e endpoint) endpoint {
	hostname, _, _ := strings.Cut(e.host, ":")
	entry := map[string]string{}
	words := strings.Fields(s.read(cmp.Or(s.getenv("NETRC"), s.inHome(".netrc"))))
	for i := 0; i+1 < len(words) && e.authorization == ""; i++ {
		switch key := words[i]; key {
		case "default":
			clear(entry)
		case "machine":
			clear(entry)
			fallthrough
		case "login", "password":
			i++
			entry[key] = words[i]
		}
		if len(entry) == 3 && (entry["machine"] == hostname || entry["machine"] == e.host) {
			e.authorization = basicAuth(entry["login"], entry["password"])
		}
	}
	return e
}
