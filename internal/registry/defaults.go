package registry

import (
	"reflect"
	"strings"

	"github.com/git-pkgs/purl"
	"golang.org/x/mod/module"

	"github.com/org/agent-audit/internal/model"
)

// defaultURL gives the address at which an ecosystem's client finds the public registry. The purl
// specification names web sites, so the indexes are derived from those, and Go's proxy from the
// domain of the Go project's own modules.
func defaultURL(ecosystem model.Ecosystem) string {
	site := purl.DefaultRegistry(string(ecosystem))
	switch ecosystem {
	case model.PyPI:
		return site + "/simple"
	case model.Go:
		domain, _, _ := strings.Cut(reflect.TypeFor[module.Version]().PkgPath(), "/")
		return "https://proxy." + domain
	case model.Cargo:
		return strings.Replace(site, "://", "://index.", 1)
	}
	return site
}
