package registry

import (
	"github.com/git-pkgs/purl"

	"github.com/org/agent-audit/internal/model"
)

// defaultURL gives the public registry that the purl specification names for an ecosystem.
// For Go and Cargo that is the web site, not the module proxy or the index.
func defaultURL(ecosystem model.Ecosystem) string {
	return purl.DefaultRegistry(string(ecosystem))
}
