package advisory

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// Claim is a native tool's word that a release has a flaw. Its record has Tool set.
type Claim struct {
	Release model.Release
	Record  Record
}

// Rate gives the rating of a CVSS vector or, failing that, of a label such as "moderate".
func Rate(vector, label string) Rating {
	return rate([]osvSeverity{{vector}}, label)
}

// reviewer is a source that can be asked about an id.
type reviewer interface {
	// review drops the claims that the source has withdrawn, and may complete others from its records.
	review(ctx context.Context, claims []Claim) []Claim
}

type claimed struct {
	Source
	claims func() []Claim
}

// WithClaims adds claims to the answers of a source. It calls claims once the source has answered,
// so tools can run meanwhile. A claim holds for its release wherever that is found: when a base is
// matched against the same source, what only a tool knows of an unchanged release is not new.
func WithClaims(source Source, claims func() []Claim) Source {
	return claimed{source, claims}
}

// Lookup implements Source. The records of tools follow the source's own.
func (c claimed) Lookup(ctx context.Context, releases []model.Release) (Answer, error) {
	answer, err := c.Source.Lookup(ctx, releases)
	claims := c.claims()
	if len(claims) == 0 {
		return answer, err
	}
	asked := make(map[model.Release]bool, len(releases))
	for _, release := range releases {
		asked[release] = true
	}
	var known, unknown []Claim
	for _, claim := range claims {
		if slices.ContainsFunc(answer.Records[claim.Release], claim.Record.sharesID) {
			known = append(known, claim)
		} else if asked[claim.Release] {
			unknown = append(unknown, claim)
		}
	}
	if source, ok := c.Source.(reviewer); ok && len(unknown) > 0 && len(answer.Problems) == 0 {
		unknown = source.review(ctx, unknown)
	}
	if answer.Records == nil {
		answer.Records = map[model.Release][]*Record{}
	}
	for _, claim := range append(known, unknown...) {
		answer.Records[claim.Release] = append(slices.Clip(answer.Records[claim.Release]), &claim.Record)
	}
	return answer, err
}

func (r *Record) sharesID(other *Record) bool {
	return slices.ContainsFunc(r.IDs(), func(id string) bool { return id == other.ID || slices.Contains(other.Aliases, id) })
}

func (a *api) review(ctx context.Context, claims []Claim) (kept []Claim) {
	wanted := &query{}
	for i := range claims {
		wanted.hits = append(wanted.hits, hit{ID: claims[i].Record.ID})
	}
	records := a.hydrate(ctx, []*query{wanted})
	for _, claim := range claims {
		// A record that cannot be had leaves the claim as the tool made it.
		if record, err := records[claim.Record.ID].about(claim.Release); err != nil {
			kept = append(kept, claim)
		} else if record != nil {
			kept = append(kept, claim.completedBy(record))
		}
	}
	return kept
}

// tombstone is the release under which an index notes that a record is withdrawn. No package has such a name.
func tombstone(ecosystem model.Ecosystem, id string) model.Release {
	return model.Release{Ecosystem: ecosystem, Name: packageKey(ecosystem, "\x00withdrawn "+id), Version: "0"}
}

func (f *folder) review(ctx context.Context, claims []Claim) []Claim {
	tombstoneOf := func(claim Claim) model.Release { return tombstone(claim.Release.Ecosystem, claim.Record.ID) }
	releases := make([]model.Release, len(claims))
	for i, claim := range claims {
		releases[i] = tombstoneOf(claim)
	}
	answer, _ := f.Lookup(ctx, releases) // With no answer, the claims stand.
	return slices.DeleteFunc(claims, func(claim Claim) bool { return len(answer.Records[tombstoneOf(claim)]) > 0 })
}

func (c Claim) completedBy(record *Record) Claim {
	told := c.Record
	c.Record = *record
	c.Record.Tool, c.Record.Fixed = told.Tool, told.Fixed
	c.Record.Aliases = slices.Concat(record.Aliases, told.Aliases)
	c.Record.Summary = cmp.Or(record.Summary, told.Summary)
	if record.Severity == model.Unrated {
		c.Record.Rating = told.Rating
	}
	// The source does not count this release as affected, so its ranges say nothing of the fix.
	c.Record.extent = extent{}
	return c
}
