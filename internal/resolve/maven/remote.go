package maven

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/sandbox"
)

var errOffline = errors.New("no repository is asked offline")

// remote is the repository during one call, in which nothing is asked twice. Nil means offline.
type remote struct {
	ctx      context.Context
	resolver *Resolver
	poms     lazy.Map[coordinates, *pom]
	lists    lazy.Map[string, []string]
}

func (r *remote) pom(c coordinates) (*pom, error) {
	if r == nil {
		return nil, errOffline
	}
	if known, ok := r.resolver.parsed.Load(c); ok {
		return known.(*pom), nil
	}
	if err, ok := r.resolver.missing.Load(c); ok {
		return nil, err.(error)
	}
	return r.poms.Try(c, func() (*pom, error) {
		data, err := r.resolver.Repository.POM(r.ctx, c.name(), c.version)
		if errors.Is(err, registry.ErrNotFound) {
			r.resolver.missing.Store(c, err)
		}
		if err == nil {
			data, err = sandbox.Text(data)
		}
		if err != nil {
			return nil, err
		}
		p, err := parsePOM("", data)
		if err != nil {
			return nil, fmt.Errorf("the repository's POM is unreadable: %w", err)
		}
		first, _ := r.resolver.parsed.LoadOrStore(c, p)
		return first.(*pom), nil
	})
}

func (r *remote) versions(name string) ([]string, error) {
	if r == nil {
		return nil, errOffline
	}
	return r.lists.Try(name, func() ([]string, error) { return r.resolver.Repository.Versions(r.ctx, name) })
}
