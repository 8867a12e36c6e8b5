package cli

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/sandbox"
)

// readPolicy reads the policy of a repository's root: the checkout's or a commit's.
func (a *auditRun) readPolicy(tree fs.FS) (*policy.Policy, error) {
	return policy.Load(tree, a.policyTarget(), a.organisationPolicy())
}

// fallbackPolicy stands in for a base's policy that cannot be had. Of the head's, only the private names are
// believed, as a leak cannot be undone. They are listed as unchecked.
func (a *auditRun) fallbackPolicy(head fs.FS) (*policy.Policy, error) {
	organisation := a.organisationPolicy()
	if organisation.Outside == nil {
		organisation = policy.Organisation{}
	}
	fallback, err := policy.Load(nothing, a.policyTarget(), organisation)
	if err != nil {
		return nil, err
	}
	if own, err := a.readPolicy(head); err == nil {
		fallback.PrivatePackages = append(own.PrivatePackages, fallback.PrivatePackages...)
	}
	return fallback, nil
}

func (a *auditRun) policyTarget() policy.Target {
	target := policy.Target{
		Folder: a.checkout.prefix(), File: a.checkout.only,
		Names: []string{filepath.Base(a.checkout.repository), filepath.Base(a.checkout.dir)},
	}
	if a.job != nil {
		target.Names = append(target.Names, path.Base(a.job.Repository()))
	}
	return target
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

// excuse sets aside what the user has accepted, and the gaps of examples and of the base. change may be nil.
func (a *auditRun) excuse(change *policy.Change, result *model.Result) {
	if change == nil {
		a.policy.ExcuseExamples(result)
		a.waive(result)
		return
	}
	// The base's gaps go last, since no ignore is called unused beside a gap.
	change.ExcuseExamples(result)
	a.waive(result)
	change.ExcuseOldGaps(result)
}

// waive applies the ignores and VEX statements.
func (a *auditRun) waive(result *model.Result) {
	a.policy.Waive(result, len(a.cfg.exclude) == 0)
}

// undecided reports whether a finding is a new flaw that the user has yet to decide on.
func undecided(f *model.Finding) bool {
	return f.New && f.Ignored == nil && f.Kind != model.Denied && f.Kind != model.Tampering
}
