package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// AllFlaws stands in an ignore for every vulnerability and notice of a package.
const AllFlaws = "all"

// Ignore is an entry of a policy's ignore list.
type Ignore struct {
	ID       string `yaml:"id"`
	Selector `yaml:",inline"`
	Path     string `yaml:"path,omitempty"`
	Reason   string `yaml:"reason"`
	// Expires is the first day, in UTC, on which the ignore no longer holds.
	Expires string `yaml:"expires,omitempty"`

	from *origin
	line int
}

func (i *Ignore) covers(f *model.Finding, lockfiles []model.Lockfile) bool {
	if !i.picks(f.Release()) {
		return false
	}
	where := glob{i.Path, i.from.prefix}
	// A flaw of Go's toolchain is one finding for all the modules that share it, so the path must name them all.
	sharesElsewhere := func(l model.Lockfile) bool {
		return !where.matches(l.Path) && slices.ContainsFunc(l.Packages, func(p model.Package) bool {
			return l.Release(&p) == f.Release() && p.Scope != model.Example
		})
	}
	return i.Path == "" || (where.matches(f.Lockfile) || where.matches(f.Path())) && (!isToolchain(f) || !slices.ContainsFunc(lockfiles, sharesElsewhere))
}

func (i *Ignore) expired(now time.Time) bool {
	return i.Expires != "" && i.Expires <= now.UTC().Format(time.DateOnly)
}

// Waive marks the findings that an ignore or a VEX statement covers on the day of the run, and notes
// the ignores that have expired. When whole says that nothing was left out, it also notes those that match nothing.
func (p *Policy) Waive(result *model.Result, whole bool) {
	byID := map[string][]*Ignore{}
	for i := range p.ignores {
		id := strings.ToLower(p.ignores[i].ID)
		byID[id] = append(byID[id], &p.ignores[i])
	}
	used := map[*Ignore]bool{}
	for i := range result.Findings {
		f := &result.Findings[i]
		ids := f.IDs()
		if f.Kind == model.Vulnerability || f.Kind == model.Notice {
			ids = append(ids, AllFlaws)
		}
		for _, id := range ids {
			for _, ignore := range byID[strings.ToLower(id)] {
				if !ignore.covers(f, result.Lockfiles) {
					continue
				}
				if used[ignore] = true; f.Ignored == nil && !ignore.expired(result.Run.Time) {
					f.Ignored = &model.Waiver{Reason: ignore.Reason, Expires: ignore.Expires, File: ignore.from.shown, Line: ignore.line}
				}
			}
		}
	}
	p.applyVEX(result)

	whole = whole && p.target.File == "" && len(result.Problems) == 0 && !result.LayerFailed()
	for i := range p.ignores {
		switch ignore := &p.ignores[i]; {
		case ignore.from.shared && !used[ignore]: // It is there for other repositories.
		case ignore.expired(result.Run.Time):
			ignore.from.note(result, ignore.line, fmt.Sprintf("the ignore of %s expired on %s; renew or remove it", ignore.ID, ignore.Expires))
		case !used[ignore] && whole && ignore.from.prefix == "":
			ignore.from.note(result, ignore.line, fmt.Sprintf("the ignore of %s is unused: it matches no finding", ignore.ID))
		}
	}
	result.Notes = model.SortProblems(result.Notes)
}

func (o *origin) note(result *model.Result, line int, message string) {
	note := model.Problem{Path: o.shown, Line: line, Message: message}
	if o.outside {
		note = model.Problem{Message: note.String()}
	}
	result.Notes = append(result.Notes, note)
}
