package cli

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/resolve/maven"
)

// registryFlags are plain strings that are checked later, because pflag repeats a value that it
// refuses and these may hold credentials.
func (c *config) registryFlags(flags *pflag.FlagSet) {
	o := &c.registries
	flags.StringArrayVar(&o.Private, "private-packages", nil, "keep the names that match `[ECOSYSTEM:]GLOB` from every public service; repeatable")
	flags.StringVar(&o.NPMRegistry, "npm-registry", "", "`URL` of the npm registry (default: as npm is set up)")
	flags.StringArrayVar(&o.NPMScopes, "npm-scope-registry", nil, "registry of a private npm scope, given as `@SCOPE=URL`; repeatable")
	flags.StringVar(&o.NPMToken, "npm-token", "", "`token` for the npm registry")
	flags.StringArrayVar(&o.PyPIIndexes, "pypi-index", nil, "`URL` of a Python index (default: as uv or pip is set up); repeatable")
	flags.StringVar(&o.GoProxy, "go-proxy", "", "`URL` of the Go module proxy, or a list like GOPROXY (default: as go is set up)")
	flags.StringVar(&o.CargoIndex, "cargo-index", "", "`URL` of a sparse index that mirrors Cargo's default registry (default: as Cargo is set up)")
	flags.StringVar(&o.CargoToken, "cargo-token", "", "`token` for the Cargo index")
	flags.StringVar(&o.MavenURL, "maven-url", "", "`URL` of a repository that stands in for Maven's default one (default: as Maven is set up)")
	flags.StringArrayVar(&o.MavenRepositories, "maven-repository", nil, "`URL` of a further Maven repository, asked first; repeatable")
	flags.StringVar(&o.MavenSettings, "maven-settings", "", "Maven settings `file`, outside the checkout (default: ~/.m2/settings.xml)")
}

// openRegistries checks the flags. It reads no settings and makes no request.
func (a *auditRun) openRegistries() error {
	options := a.cfg.registries
	options.Environ, options.Checkout = os.Environ(), a.checkout.untrusted
	if options.MavenSettings != "" {
		options.MavenSettings = realPath(options.MavenSettings)
	}
	a.registries = registry.NewSettings(options)
	if !a.cfg.offline {
		a.registryClient = registry.NewClient(a.client, fetch.NewCache(a.cacheDir), a.registries)
	}
	return a.registries.Check()
}

func (a *auditRun) mavenRepository() maven.Repository {
	if a.registryClient == nil {
		return nil
	}
	return a.registryClient.Maven
}

// withheld picks the names that the advisory source must not hear. A local database may hear all.
func (a *auditRun) withheld() func(model.Ecosystem, string) bool {
	if a.cfg.db != "" || a.cfg.offline {
		return nil
	}
	return a.registries.Private
}
