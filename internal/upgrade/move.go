package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/version"
)

// FindMove works out what NAME or NAME@VERSION asks for, where VERSION may be the start of one. The target is that
// of the result's plan if it has one that fits, and else the newest that fits. The client is nil offline.
func FindMove(ctx context.Context, client *registry.Client, result *model.Result, query string) (*model.Move, error) {
	name, wanted := query, ""
	if at := strings.LastIndexByte(query, '@'); at > 0 {
		name, wanted = query[:at], strings.TrimSuffix(strings.TrimLeft(query[at+1:], "^~=v"), ".x")
	}
	uses, err := usesOf(result, name)
	if err != nil {
		return nil, err
	}
	ecosystem, name := uses[0].lockfile.Ecosystem, uses[0].Name
	move := &model.Move{Ecosystem: ecosystem}
	to := plannedTarget(move, result.Upgrades, name, wanted)
	if to == "" {
		if uses = slices.DeleteFunc(uses, func(u use) bool { return !u.Direct }); len(uses) == 0 {
			return nil, fmt.Errorf("%s is an indirect dependency, and the upgrade plan has no such step; `agent-audit why %[1]s` shows what to upgrade", name)
		}
		if to, move.NewName, err = publishedTarget(ctx, client, ecosystem, name, wanted); err != nil {
			return nil, err
		}
	}
	from := ""
	for _, u := range uses {
		planned := slices.ContainsFunc(move.Planned, func(step model.Upgrade) bool { return step.Serves(u.lockfile.Path) })
		if version.Compare(ecosystem, u.Version, to) >= 0 || !u.Direct && !planned {
			continue
		}
		if from == "" || u.Direct && version.Compare(ecosystem, u.Version, from) < 0 {
			from = u.Version
		}
		move.Lockfiles = union(move.Lockfiles, []string{u.lockfile.Path})
		for _, declaration := range u.Declarations {
			move.Manifests = union(move.Manifests, []string{declaration.Manifest})
		}
	}
	if from == "" {
		return nil, fmt.Errorf("there is nothing to migrate: the project has %s, and the target is %s", uses[0].Label(), to)
	}
	move.Changes = slices.Insert(move.Changes, 0, model.Change{Package: name, From: from, To: to})
	return move, nil
}

// use is a package in a lockfile.
type use struct {
	*model.Package
	lockfile *model.Lockfile
}

// usesOf gives the copies of the one package that a name means, the direct ones first.
func usesOf(result *model.Result, name string) ([]use, error) {
	var direct, indirect []use
	for i := range result.Lockfiles {
		lockfile := &result.Lockfiles[i]
		for j := range lockfile.Packages {
			switch p := &lockfile.Packages[j]; {
			case p.Scope == model.Example || !p.Answers(lockfile.Ecosystem, name):
			case p.Direct:
				direct = append(direct, use{p, lockfile})
			default:
				indirect = append(indirect, use{p, lockfile})
			}
		}
	}
	uses := slices.Concat(direct, indirect)
	unread := slices.IndexFunc(result.Problems, func(p model.Problem) bool { return p.Path != "" })
	if len(uses) == 0 && unread >= 0 {
		return nil, fmt.Errorf("%s is not among the dependencies that could be read: %s", name, result.Problems[unread])
	} else if len(uses) == 0 {
		return nil, fmt.Errorf("%s is not a dependency of the project", name)
	}
	first := uses[0]
	other := func(u use) bool { return u.Name != first.Name || u.lockfile.Ecosystem != first.lockfile.Ecosystem }
	if at := slices.IndexFunc(uses, other); at >= 0 && uses[at].Direct == first.Direct {
		return nil, fmt.Errorf("%s may mean %s in %s or %s in %s; give its full name, or the folder of one project",
			name, first.Name, first.lockfile.Path, uses[at].Name, uses[at].lockfile.Path)
	}
	return slices.DeleteFunc(uses, other), nil
}

// plannedTarget adds the steps that fit to the move, and gives their highest target, or "".
func plannedTarget(move *model.Move, steps []model.Upgrade, name, wanted string) (to string) {
	for _, step := range steps {
		changes := step.Changes
		if changes == nil {
			changes = []model.Change{{Package: step.Package, From: step.From, To: step.To}}
		}
		at := slices.IndexFunc(changes, func(c model.Change) bool { return c.Package == name && c.To != "" && begins(c.To, wanted) })
		if at < 0 || step.Ecosystem != move.Ecosystem || !version.Breaking(step.Ecosystem, changes[at].From, changes[at].To) {
			continue
		}
		if to == "" || version.Compare(step.Ecosystem, changes[at].To, to) > 0 {
			to = changes[at].To
		}
		move.Planned = append(move.Planned, step)
		if step.Method != model.Refresh {
			move.Changes = union(move.Changes, slices.DeleteFunc(slices.Clone(changes), func(c model.Change) bool { return c.Package == name }))
		}
	}
	return to
}

func publishedTarget(ctx context.Context, client *registry.Client, ecosystem model.Ecosystem, name, wanted string) (to, newName string, err error) {
	var listing *registry.Package
	if client != nil {
		listing, err = client.Package(ctx, ecosystem, name)
	}
	if client == nil || errors.Is(err, registry.ErrPrivate) {
		if strings.Count(wanted, ".") < 2 {
			return "", "", fmt.Errorf("the upgrade plan has no such step, and no registry may be asked; give the whole version, as in %s@1.2.3", name)
		}
		if ecosystem == model.Go {
			wanted = "v" + wanted
		}
		return wanted, "", nil
	}
	listings := []*registry.Package{listing}
	if err == nil && ecosystem == model.Go {
		var majors []*registry.Package
		majors, err = client.NewerMajors(ctx, name)
		listings = append(listings, majors...)
	}
	if err != nil {
		return "", "", &RegistryError{fmt.Errorf("cannot list the versions of %s: %w", name, err)}
	}
	for _, listing := range slices.Backward(listings) {
		if to = newestBeginning(listing, wanted); to != "" && listing.Name != name {
			return to, listing.Name, nil
		} else if to != "" {
			return to, "", nil
		}
	}
	return "", "", fmt.Errorf("%s has no release %s; the latest is %s", name, wanted, cmp.Or(listings[len(listings)-1].Latest, "not stable"))
}

// RegistryError is FindMove's error when the fault is not in what was asked for.
type RegistryError struct{ error }

// newestBeginning takes a pre-release only when it is named whole.
func newestBeginning(listing *registry.Package, wanted string) string {
	if wanted == "" || wanted == "latest" || listing.Latest != "" && begins(listing.Latest, wanted) {
		return listing.Latest
	}
	for _, v := range slices.Backward(listing.Versions) {
		if strings.TrimPrefix(v.Version, "v") == wanted || !v.Yanked && version.Stable(listing.Ecosystem, v.Version) && begins(v.Version, wanted) {
			return v.Version
		}
	}
	return ""
}

func begins(v, start string) bool {
	return start == "" || strings.HasPrefix(strings.TrimPrefix(v, "v")+".", start+".")
}
