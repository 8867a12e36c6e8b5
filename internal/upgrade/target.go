package upgrade

import (
	"slices"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// target is a version that a flawed package could move to.
type target struct {
	version string
	clears  []*model.Finding
	// left are the advisories that it has, old or new.
	left []*advisory.Record
}

// anyVersion is the filter that allows all.
func anyVersion(string) bool { return true }

// candidates gives the stable versions above from, oldest first: those that the registry has not
// yanked or, without it, those that advisories name as fixes.
func (p *project) candidates(name, from string) []string {
	ecosystem := p.lockfile.Ecosystem
	var versions []string
	if listing := p.published(name); listing != nil {
		for _, v := range slices.Backward(listing.Versions) {
			if version.Compare(ecosystem, v.Version, from) <= 0 {
				break
			}
			if !v.Yanked && version.Stable(ecosystem, v.Version) {
				versions = append(versions, v.Version)
			}
		}
		slices.Reverse(versions)
		return versions
	}
	return p.known.fixes(p.release(name, from))
}

// smallest gives the oldest allowed version with no known advisory or, failing that, the oldest of
// those that clear the most. It is not ok when none clears anything.
func (p *project) smallest(f *flawed, allows func(string) bool) (best target, ok bool) {
	versions := p.candidates(f.Name, f.Version)
	// Nothing before the last fix clears all, so those versions are weighed only if no later one does.
	first, _ := slices.BinarySearchFunc(versions, p.lastFix(f), func(a, b string) int { return version.Compare(p.lockfile.Ecosystem, a, b) })
	if best = p.bestOf(f, versions[first:], allows); first > 0 && len(best.clears) < len(f.findings) {
		best = p.bestOf(f, versions, allows)
	}
	if len(best.clears) == 0 {
		return target{}, false
	}
	p.assume(f.Name, best.version)
	return best, true
}

func (p *project) bestOf(f *flawed, versions []string, allows func(string) bool) (best target) {
	for _, candidate := range versions {
		if !allows(candidate) {
			continue
		}
		t := p.weigh(f, candidate)
		if len(t.clears) > len(best.clears) || len(t.clears) == len(best.clears) && len(t.left) < len(best.left) {
			best = t
		}
		if len(best.clears) == len(f.findings) && len(best.left) == 0 {
			break
		}
	}
	return best
}

// lastFix gives the highest version that a package's findings name as fixed, or "".
func (p *project) lastFix(f *flawed) (last string) {
	for _, finding := range f.findings {
		if finding.Fixed != "" && (last == "" || version.Compare(p.lockfile.Ecosystem, finding.Fixed, last) > 0) {
			last = finding.Fixed
		}
	}
	return last
}

// judge says what moving to one version would clear and leave.
func (p *project) judge(f *flawed, to string) target {
	p.assume(f.Name, to)
	return p.weigh(f, to)
}

// advisories gives the known records that affect a version of any package.
func (p *project) advisories(name, version string) []*advisory.Record {
	p.assume(name, version)
	return p.known.against(p.release(name, version))
}

// assume has a version looked up before the plan is final.
func (p *project) assume(name, version string) {
	p.assumed = append(p.assumed, p.release(name, version))
}

func (p *project) weigh(f *flawed, to string) target {
	t := target{version: to, left: p.known.against(p.release(f.Name, to))}
	if slices.ContainsFunc(t.left, func(r *advisory.Record) bool { return r.Kind == model.Malware }) {
		return t
	}
	t.clears = make([]*model.Finding, 0, len(f.findings))
	for _, finding := range f.findings {
		// A finding that only a native tool knows has no record here, so its own fix counts too.
		if version.Compare(p.lockfile.Ecosystem, to, finding.Fixed) >= 0 && !covers(t.left, finding) {
			t.clears = append(t.clears, finding)
		}
	}
	return t
}

// covers reports whether one of the records describes the finding's flaw.
func covers(records []*advisory.Record, finding *model.Finding) bool {
	return slices.ContainsFunc(records, func(r *advisory.Record) bool {
		return r.ID == finding.ID || slices.Contains(finding.Aliases, r.ID) || slices.Contains(r.Aliases, finding.ID)
	})
}
