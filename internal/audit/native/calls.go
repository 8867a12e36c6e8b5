package native

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
)

const maxEvidence = 5

// goFlaw is an advisory that affects a module's build, and how close the module's code comes to it.
type goFlaw struct {
	advisory.Claim
	imports  []goImport
	imported bool
	usage    model.Usage
}

func unknown(format string, args ...any) model.Usage {
	return model.Usage{Level: model.UnknownUsage, Reason: fmt.Sprintf(format, args...)}
}

// note takes in a finding. govulncheck repeats one for the module, each imported package and each called function.
func (m *goModule) note(entry *goEntry, fixed string, trace []goFrame) {
	release := model.Release{Ecosystem: model.Go, Name: trace[0].Module, Version: trace[0].Version}
	at := slices.IndexFunc(m.flaws, func(f *goFlaw) bool { return f.Record.ID == entry.ID && f.Release == release })
	if at < 0 {
		at, m.flaws = len(m.flaws), append(m.flaws, newGoFlaw(entry, release, fixed))
	}
	flaw := m.flaws[at]
	flaw.imported = flaw.imported || trace[0].Package != ""
	if trace[0].Function == "" {
		return
	}
	flaw.usage.Level = model.Called
	// The project's own call that is nearest to the flaw is the one to look at.
	for _, frame := range trace[1:] {
		if place := frame.Position; frame.Module == trace[len(trace)-1].Module && place.Line > 0 && place.Filename != "" {
			flaw.usage.Evidence = append(flaw.usage.Evidence, model.Evidence{Path: path.Join(m.dir, place.Filename), Line: place.Line})
			break
		}
	}
}

func newGoFlaw(entry *goEntry, release model.Release, fixed string) *goFlaw {
	flaw := &goFlaw{Release: release, Record: advisory.Record{
		ID: entry.ID, Aliases: entry.Aliases, Summary: entry.Summary, Details: entry.Details, Rating: advisory.Rate("", ""), Fixed: fixed,
	}}
	for _, affected := range entry.Affected {
		if affected.Package.Name == release.Name {
			flaw.imports = append(flaw.imports, affected.Specific.Imports...)
		}
	}
	for _, imported := range flaw.imports {
		flaw.Record.Symbols = append(flaw.Record.Symbols, model.Symbols{Import: imported.Path, Names: imported.Symbols})
	}
	return flaw
}

// doubt settles the flaws for which no call was found. They are not called only if the analysis could have seen a call.
func (m *goModule) doubt(ctx context.Context, source *goSource) error {
	var open []*goFlaw
	for _, flaw := range m.flaws {
		if flaw.usage.Level == "" {
			if flaw.usage = m.obstacle(flaw); flaw.usage.Level == model.NotCalled {
				open = append(open, flaw)
			}
		}
	}
	if len(open) == 0 {
		return nil
	}
	reachedFrom, err := m.blindSpots(ctx, source)
	for _, flaw := range open {
		for _, imported := range flaw.imports {
			if err != nil {
				flaw.usage = unknown("%v", err)
			} else if file := reachedFrom[imported.Path]; file != "" {
				flaw.usage = unknown("%s was not analysed and can reach %s", file, imported.Path)
			}
		}
	}
	if err != nil {
		return ctx.Err()
	}
	return nil
}

func (m *goModule) obstacle(flaw *goFlaw) model.Usage {
	elsewhere := func(i goImport) bool {
		return len(i.OS) > 0 && !slices.Contains(i.OS, runtime.GOOS) || len(i.Arch) > 0 && !slices.Contains(i.Arch, runtime.GOARCH)
	}
	standsIn := func(p model.Package) bool {
		return p.Name == flaw.Release.Name && slices.ContainsFunc(p.Declarations, func(d model.Declaration) bool { return d.Alias != "" })
	}
	switch {
	case len(flaw.imports) == 0, flaw.imported && slices.ContainsFunc(flaw.imports, func(i goImport) bool { return len(i.Symbols) == 0 }):
		return unknown("the advisory names no function")
	case slices.ContainsFunc(flaw.imports, elsewhere):
		return unknown("the flaw is in code for another system")
	case slices.ContainsFunc(m.lockfile.Packages, standsIn):
		return unknown("the module replaces one of another name")
	}
	return model.Usage{Level: model.NotCalled}
}

// AddCalls gives the Go findings of the scanned tree their usage: called, not called, or unknown with the reason.
func (r *Report) AddCalls(findings []model.Finding) {
	for i := range findings {
		f := &findings[i]
		if f.Ecosystem != model.Go {
			continue
		}
		var usages []model.Usage
		for _, m := range r.modules {
			// A flaw of the standard library is reported once for all modules with that toolchain.
			if m.lockfile.Path == f.Lockfile || f.Package == model.Stdlib && m.stdlib == f.Version {
				usages = append(usages, m.usages(f)...)
			}
		}
		if len(usages) > 0 {
			f.Usage = closest(usages)
		}
	}
}

func (m *goModule) usages(f *model.Finding) (usages []model.Usage) {
	if m.err != nil {
		return []model.Usage{unknown("%v", m.err)}
	}
	for _, flaw := range m.flaws {
		if flaw.Release == f.Release() && slices.Contains(f.IDs(), flaw.Record.ID) {
			usages = append(usages, flaw.usage)
		}
	}
	switch {
	case usages != nil:
		return usages
	case !m.built[f.Package]:
		return []model.Usage{unknown("the analysed build does not use the module; tests, tools or other systems may")}
	}
	return []model.Usage{unknown("govulncheck's database does not have the advisory for this version")}
}

func closest(usages []model.Usage) model.Usage {
	usage := slices.MaxFunc(usages, func(a, b model.Usage) int { return a.Level.Closeness() - b.Level.Closeness() })
	var evidence []model.Evidence
	for _, other := range usages {
		evidence = append(evidence, other.Evidence...)
	}
	slices.SortFunc(evidence, func(a, b model.Evidence) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	evidence = slices.Compact(evidence)
	usage.Evidence = evidence[:min(len(evidence), maxEvidence)]
	return usage
}
