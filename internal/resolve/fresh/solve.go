package fresh

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/org/agent-audit/internal/model"
)

// maxRuns bounds the package manager's runs for one manifest.
const maxRuns = 24

// conflict says that the package manager worked but found no answer, so fewer requests may have one.
type conflict struct {
	message string
	// names are the packages that it blames.
	names []string
}

func (c *conflict) Error() string { return c.message }

// solve resolves as many of the requests as it can. With an error it gives those still open.
func (r *Resolver) solve(ctx context.Context, p *project, requests []model.Request) ([]model.Request, error) {
	// When two requests conflict, the later one gives way.
	slices.SortStableFunc(requests, func(a, b model.Request) int { return scopeOf(b).Exposure() - scopeOf(a).Exposure() })
	runs := 0
	// attempt gives the conflict of the preferred input when none has an answer.
	attempt := func(requests []model.Request) (_ []model.Package, first error) {
		for _, input := range p.tool.inputs(p.Manifest, requests) {
			runs++
			packages, err := r.answer(ctx, p, input)
			if !errors.As(err, new(*conflict)) {
				return packages, err
			}
			first = cmp.Or(first, err)
		}
		return nil, first
	}
	for len(requests) > 0 {
		packages, err := attempt(requests)
		if err == nil {
			p.solved, p.packages = requests, packages
			r.addForOlderPython(ctx, p)
			break
		}
		failure, isConflict := errors.AsType[*conflict](err)
		if !isConflict || runs >= maxRuns {
			return requests, err
		}
		culprit := lastNamed(requests, failure.names)
		if culprit < 0 {
			// The fault lies deeper in the graph: find the first request with which it appears.
			culprit = sort.Search(len(requests)-1, func(last int) bool {
				_, err := attempt(requests[:last+1])
				return err != nil
			})
		}
		p.setApart(requests[culprit], failure.message+"; change that dependency")
		requests = slices.Delete(requests, culprit, culprit+1)
	}
	return nil, nil
}

// addForOlderPython resolves the ranges whose marker rules out the preferred Python, within the
// limits that the project's other requests set.
func (r *Resolver) addForOlderPython(ctx context.Context, p *project) {
	manifest, byName := p.Manifest, p.byName()
	var left []model.Request
	for _, request := range p.solved {
		if request.Marker != "" && p.tool.pin(request) == "" && len(p.answers(request, byName[request.Name])) == 0 {
			left = append(left, request)
		} else {
			request.Features = nil
			manifest.Constraints = append(manifest.Constraints, request)
		}
	}
	if len(left) == 0 {
		return
	}
	inputs := p.tool.inputs(manifest, left)
	packages, err := r.answer(ctx, p, inputs[len(inputs)-1])
	if err != nil {
		for _, request := range left {
			p.setApart(request, err.Error()+"; change that dependency")
		}
	}
	offset := len(p.packages)
	p.packages = slices.Clone(p.packages)
	for _, added := range packages {
		added.Dependencies = slices.Clone(added.Dependencies)
		for i := range added.Dependencies {
			added.Dependencies[i].To += offset
		}
		p.packages = append(p.packages, added)
	}
}

func lastNamed(requests []model.Request, names []string) int {
	for i, request := range slices.Backward(requests) {
		if slices.Contains(names, request.Name) {
			return i
		}
	}
	return -1
}

func scopeOf(request model.Request) model.Scope {
	if request.Dev {
		return model.Dev
	}
	return model.Prod
}
