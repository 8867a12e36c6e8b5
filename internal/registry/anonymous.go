package registry

import (
	"maps"
	"slices"

	"github.com/org/agent-audit/internal/sandbox"
)

// Anonymous gives the same registries without any credential, to Prepare a child that runs the project's own code.
func (s *Settings) Anonymous() *Settings {
	a := *s
	a.npm = func() *npmSettings {
		n := *s.npm()
		n.registry.authorization, n.scopes, n.values = "", maps.Clone(n.scopes), maps.Clone(n.values)
		for scope, e := range n.scopes {
			e.authorization = ""
			n.scopes[scope] = e
		}
		for _, key := range []string{"proxy", "https-proxy"} {
			if address := n.values[key]; address != "" {
				n.values[key] = sandbox.WithoutLogin(address)
			}
		}
		return &n
	}
	a.python = func() *pythonSettings {
		p := *s.python()
		p.indexes = anonymous(p.indexes)
		return &p
	}
	a.golang = func() *goSettings {
		g := *s.golang()
		g.proxies = anonymous(g.proxies)
		return &g
	}
	a.cargo = func() *cargoSettings {
		c := *s.cargo()
		c.index.authorization = ""
		return &c
	}
	return &a
}

func anonymous(endpoints []endpoint) []endpoint {
	endpoints = slices.Clone(endpoints)
	for i := range endpoints {
		endpoints[i].authorization = ""
	}
	return endpoints
}
