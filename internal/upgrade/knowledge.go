package upgrade

import (
	"context"
	"slices"
	"sync"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
)

// knowledge holds the advisories met so far. A record covers a range, so one look-up tells about
// many versions. It changes only between rounds.
type knowledge struct {
	source   advisory.Source
	withheld func(model.Ecosystem, string) bool
	asked    map[model.Release]bool
	records  map[packageID][]*advisory.Record
	failures []string
	// verdicts holds the answers of against until the records change.
	verdicts sync.Map
}

type packageID struct {
	ecosystem model.Ecosystem
	name      string
}

func packageOf(release model.Release) packageID {
	return packageID{release.Ecosystem, release.Name}
}

func newKnowledge(source advisory.Source, withheld func(model.Ecosystem, string) bool) *knowledge {
	return &knowledge{source: source, withheld: withheld, asked: map[model.Release]bool{}, records: map[packageID][]*advisory.Record{}}
}

// learn looks up the releases that are new to it, and tells which packages gained a record.
func (k *knowledge) learn(ctx context.Context, releases []model.Release) map[packageID]bool {
	var batch []model.Release
	for _, release := range releases {
		if !k.asked[release] && (k.withheld == nil || !k.withheld(release.Ecosystem, release.Name)) {
			k.asked[release], batch = true, append(batch, release)
		}
	}
	if len(batch) == 0 || len(k.failures) > 0 {
		return nil
	}
	answer, err := k.source.Lookup(ctx, batch)
	if err != nil {
		k.failures = append(k.failures, "cannot look up advisories: "+err.Error())
	}
	for _, problem := range answer.Problems {
		k.failures = append(k.failures, problem.String())
	}
	k.verdicts.Clear()
	news := map[packageID]bool{}
	for _, release := range batch {
		id := packageOf(release)
		for _, record := range answer.Records[release] {
			if record.Kind != model.Notice && !slices.ContainsFunc(k.records[id], func(r *advisory.Record) bool { return r.ID == record.ID }) {
				k.records[id], news[id] = append(k.records[id], record), true
			}
		}
	}
	return news
}

// against gives the known records that affect a release.
func (k *knowledge) against(release model.Release) []*advisory.Record {
	if found, known := k.verdicts.Load(release); known {
		return found.([]*advisory.Record)
	}
	var found []*advisory.Record
	for _, record := range k.records[packageOf(release)] {
		if record.Affects(release.Version) {
			found = append(found, record)
		}
	}
	found = slices.Clip(found)
	k.verdicts.Store(release, found)
	return found
}
