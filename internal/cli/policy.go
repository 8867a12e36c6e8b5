package cli

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/sandbox"
)

// loadPolicy takes the policy from the repository's root: the checkout's or, on a pull request, the
// base's. Call it once, before any graph is read. a.policy.Files then lists the paths that it stands on.
func (a *auditRun) loadPolicy(tree fs.FS) error {
	loaded, err := a.readPolicy(tree)
	if err != nil {
		return err
	}
	loaded.FailOn, loaded.PullRequest = cmp.Or(a.cfg.failOn, loaded.FailOn), a.policy.PullRequest
	*a.policy = *loaded
	a.registries.AddPrivate(loaded.PrivatePackages...)
	return nil
}

func (a *auditRun) readPolicy(tree fs.FS) (*policy.Policy, error) {
	target := policy.Target{
		Folder: a.checkout.prefix(), File: a.checkout.only,
		Names: []string{filepath.Base(a.checkout.repository), filepath.Base(a.checkout.dir)},
	}
	if a.job != nil {
		target.Names = append(target.Names, path.Base(a.job.Repository()))
	}
	return policy.Load(tree, target, a.organisationPolicy())
}

// loadOwnPolicy takes the policy from the checkout.
func (a *auditRun) loadOwnPolicy() error {
	tree, err := sandbox.OpenTree(a.checkout.repository)
	if err != nil {
		return sandbox.Cause(err)
	}
	defer tree.Close()
	return a.loadPolicy(tree)
}

// organisationPolicy counts a file as the repository's as soon as its path enters the repository.
// Links are not followed from there on, since a change could plant one that leads out again.
func (a *auditRun) organisationPolicy() policy.Organisation {
	if a.cfg.orgPolicy == "" {
		return policy.Organisation{}
	}
	file, _ := filepath.Abs(a.cfg.orgPolicy)
	for end := 1; end <= len(file); end++ {
		if end < len(file) && file[end] != filepath.Separator {
			continue
		}
		if entry, inside := relativeTo(a.checkout.repository, realPath(file[:end])); inside {
			return policy.Organisation{Name: filepath.ToSlash(filepath.Join(entry, file[end:]))}
		}
	}
	return policy.Organisation{Outside: sandbox.Host(filepath.Dir(file)), Name: filepath.Base(file)}
}

// excluded reports whether --exclude or the policy leaves a path out.
func (a *auditRun) excluded(name string) bool {
	return a.policy.Excluded(name) || slices.ContainsFunc(a.cfg.exclude, func(pattern string) bool { return policy.MatchPath(pattern, name) })
}

// waive applies the ignores and VEX statements.
func (a *auditRun) waive(result *model.Result) {
	a.policy.Waive(result, len(a.cfg.exclude) == 0)
}

// undecided reports whether a finding is a new flaw that the user has yet to decide on.
func undecided(f *model.Finding) bool {
	return f.New && f.Ignored == nil && f.Kind != model.Denied && f.Kind != model.Tampering
}
