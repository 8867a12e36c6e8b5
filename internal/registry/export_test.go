package registry

import "github.com/org/agent-audit/internal/model"

// StandIn makes a test's server the public registry of every ecosystem, below the given folders.
func (s *Settings) StandIn(address string) *Settings {
	s.publicURL = func(ecosystem model.Ecosystem) string {
		return address + map[model.Ecosystem]string{model.NPM: "/npm", model.PyPI: "/pypi/simple", model.Go: "/go", model.Cargo: "/cargo"}[ecosystem]
	}
	return s
}
