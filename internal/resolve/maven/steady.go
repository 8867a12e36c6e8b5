package maven

import (
	"context"
	"slices"
	"sync"
)

// Steady gives a repository that lists each artifact's versions once, so that a range means the same in a
// head and its base. For nil it gives nil.
func Steady(repository Repository) Repository {
	if repository == nil {
		return nil
	}
	return &steadyRepository{Repository: repository}
}

type steadyRepository struct {
	Repository
	versions sync.Map
}

func (r *steadyRepository) Versions(ctx context.Context, name string) ([]string, error) {
	known, found := r.versions.Load(name)
	if !found {
		versions, err := r.Repository.Versions(ctx, name)
		if err != nil {
			return nil, err
		}
		known, _ = r.versions.LoadOrStore(name, versions)
	}
	return slices.Clone(known.([]string)), nil
}
