// Package advisory tells which OSV records affect a package version, from the API or from a local index.
package advisory

import (
	"context"
	"slices"
	"time"

	"github.com/ossf/osv-schema/bindings/go/osvconstants"

	"github.com/org/agent-audit/internal/model"
)

// Source is a place that advisories come from. It is safe for concurrent use.
type Source interface {
	// Lookup finds the records that affect each release. What could not be had is in the answer's
	// problems, beside all that could; the error is only that of a context that has ended.
	Lookup(ctx context.Context, releases []model.Release) (Answer, error)
}

// Answer is the outcome of a lookup.
type Answer struct {
	// Records holds the records of each affected release, sorted by id. None is withdrawn.
	Records  map[model.Release][]*Record
	Database model.Database
	// Problems name the gaps. While there is one, a release without records is not known to be clean.
	Problems []model.Problem
}

// Record is what one advisory says about one package. Releases share it, so it must not be changed.
type Record struct {
	ID      string
	Aliases []string
	Kind    model.Kind
	// Summary is empty in many records.
	Summary   string
	Details   string
	Published time.Time
	Rating
	CWEs    []string
	Symbols []model.Symbols
	// Tool names the native tool that a record comes from, and Fixed is the fix that it gave.
	Tool, Fixed string

	extent extent
}

// IDs gives every name of the flaw, the record's own first.
func (r *Record) IDs() []string {
	return append([]string{r.ID}, r.Aliases...)
}

// Affects reports whether the record covers a version of its package.
func (r *Record) Affects(version string) bool {
	return r.extent.contains(version)
}

// OSVName spells an ecosystem as OSV does, in records and as a folder of the export.
func OSVName(ecosystem model.Ecosystem) string {
	switch ecosystem {
	case model.PyPI:
		return string(osvconstants.EcosystemPyPI)
	case model.Go:
		return string(osvconstants.EcosystemGo)
	case model.Cargo:
		return string(osvconstants.EcosystemCratesIO)
	case model.Maven:
		return string(osvconstants.EcosystemMaven)
	}
	return string(ecosystem)
}

// toolchain names the go command. It is released with the standard library, so its records count as that one's.
const toolchain = "toolchain"

// packageKey is the name under which a package's records are kept.
func packageKey(ecosystem model.Ecosystem, name string) string {
	if ecosystem == model.Go && name == toolchain {
		return model.Stdlib
	}
	return ecosystem.Normalize(name)
}

// problemsOf gives each message once, in a fixed order.
func problemsOf(messages []string) []model.Problem {
	var problems []model.Problem
	for _, message := range slices.Compact(slices.Sorted(slices.Values(messages))) {
		problems = append(problems, model.Problem{Message: message})
	}
	return problems
}
