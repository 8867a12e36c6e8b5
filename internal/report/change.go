package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// What the reports say of a comparison with a base.

const (
	newUncheckedTitle = "New sources that cannot be checked"
	fixedTitle        = "Fixed by this change"
	existingTitle     = "Already in the base, not blocking"
	changesTitle      = "Dependency changes"
)

// change holds a comparison's lists in the order of a report. With no base, all but stillUnchecked are empty.
type change struct {
	fixed                     findings
	dependencies              []model.DependencyChange
	unchecked, stillUnchecked []model.Unchecked
}

func newChange(r *model.Result) change {
	if r.Base == nil {
		return change{stillUnchecked: foreign(r)}
	}
	var c change
	for _, u := range r.Unchecked {
		if u.New {
			c.unchecked = append(c.unchecked, u)
		} else if u.Reason != model.ReasonLocal {
			c.stillUnchecked = append(c.stillUnchecked, u)
		}
	}
	for i := range r.Base.Fixed {
		fixed := r.Base.Fixed[i]
		fixed.Blocking = false
		c.fixed = append(c.fixed, &fixed)
	}
	for _, direct := range []bool{true, false} {
		for _, d := range r.Base.Changes {
			if d.Direct == direct {
				c.dependencies = append(c.dependencies, d)
			}
		}
	}
	return c
}

// isQuiet reports whether a change gives a report nothing to say but its verdict and warnings.
func isQuiet(r *model.Result) bool {
	return r.Base != nil && r.Base.Untouched && r.Status == model.Pass && len(current(r)) == 0
}

// changeVerdict is the verdict's sentence for a complete audit with a base.
func changeVerdict(r *model.Result) string {
	if isQuiet(r) {
		return "this change touches no dependency."
	}
	text := "no new findings"
	if n := len(current(r)); r.Status == model.Fail {
		text = blockingShare(r) + ignoredShare(r)
	} else if n > 0 {
		text = count(n, "new finding") + ", none blocking" + ignoredShare(r)
	} else if len(prioritized(r).where(func(f *model.Finding) bool { return f.New })) > 0 {
		text = "every new finding is ignored"
	}
	c := newChange(r)
	if len(c.unchecked) > 0 {
		text += "; " + count(len(c.unchecked), "new package") + " could not be checked"
	}
	if len(c.fixed) > 0 {
		text += "; " + number(len(c.fixed)) + " fixed"
	}
	return text + "."
}

func changeFacts(r *model.Result, quote, explain quoter) []fact {
	if r.Base == nil {
		return nil
	}
	base := quote(cmp.Or(r.Base.Ref, r.Base.Commit))
	if commit := r.Base.Commit; r.Base.Ref != "" && !strings.HasPrefix(commit, r.Base.Ref) && commit != "" {
		base += " at " + quote(fmt.Sprintf("%.12s", commit))
	}
	added := len(prioritized(r).where(func(f *model.Finding) bool { return !isExisting(r, f) }))
	facts := []fact{
		{label: "Base", value: fmt.Sprintf("%s; findings: %s new, %s fixed, %s existing", base, number(added), number(len(r.Base.Fixed)), number(len(r.Findings)-added))},
		{label: "Changes", value: changeCounts(r.Base.Changes)},
	}
	if edited := r.Base.EditedPolicy; len(edited) > 0 {
		facts = append(facts, fact{label: "Policy edited", warning: true, value: "this change edits " + some(edited, 3, quote) + "; the base's policy applies until it is merged"})
	}
	if r.Base.PolicyError != "" {
		facts = append(facts, fact{label: "Policy broken", warning: true, value: "once this change is merged, every audit stops with: " + explain(r.Base.PolicyError)})
	}
	return facts
}

func changeCounts(changes []model.DependencyChange) string {
	counts := map[string]int{}
	for _, d := range changes {
		counts[movement(d)]++
	}
	return fmt.Sprintf("%s added, %s removed, %s bumped", number(counts["added"]), number(counts["removed"]), number(counts["bumped"]))
}

func movement(d model.DependencyChange) string {
	switch {
	case d.From == "":
		return "added"
	case d.To == "":
		return "removed"
	}
	return "bumped"
}

func versions(d model.DependencyChange, quote quoter) string {
	if d.From != "" && d.To != "" {
		return quote(d.From) + " → " + quote(d.To)
	}
	return quote(d.From + d.To)
}

func traits(d model.DependencyChange, quote quoter) string {
	all := []string{"transitive"}
	if d.Direct {
		all[0] = "direct"
	}
	if d.Scope == model.Dev || d.Scope == model.Example {
		all = append(all, string(d.Scope))
	}
	// A package with no version shows its source in that place.
	if d.Source != model.Registry && d.To != string(d.Source) {
		all = append(all, quote(string(d.Source))+" source")
	}
	return dotted(all...)
}

func (m *markdownReport) comparison() {
	markdownDetails(&m.page, fixedTitle, "Severity | Advisory | Package | Summary", m.change.fixed, func(f *model.Finding) {
		m.row(rating(f), advisoryLink(f), code(release(f.Package, f.Version))+" in "+code(f.Lockfile), prose(f.Summary, summaryLength))
	})
	markdownDetails(&m.page, changesTitle, "Change | Package | Version | File | Notes", m.change.dependencies, func(d model.DependencyChange) {
		m.row(movement(d), code(d.Package), versions(d, code), code(d.Lockfile), traits(d, code))
	})
	if len(m.existing) > 0 {
		m.details(existingTitle, len(m.existing), func() {
			m.header(fileColumns)
			markdownList(&m.page, m.existingFiles, m.countedFile)
		})
	}
}

func (t *textReport) comparison(c change, existing findings) {
	textList(t, span{caution, newUncheckedTitle}, c.unchecked, len(c.unchecked), t.unchecked)
	textList(t, span{success, fixedTitle}, c.fixed.byPackage(), textListed, t.counted)
	textList(t, span{bold, changesTitle}, c.dependencies, textListed, func(d model.DependencyChange) {
		t.pair(2, span{normal, fmt.Sprintf("%-8s%s", movement(d), release(d.Package, versions(d, Plain)))}, span{faint, traits(d, Plain) + t.inFile(d.Lockfile)})
	})
	textList(t, span{bold, existingTitle}, byLockfile(existing.byPackage()), textListed, t.countedFile)
}
