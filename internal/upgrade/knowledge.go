package upgrade

import (
	"context"
	"slices"
	"sync"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// knowledge holds the advisories met so far. A record covers a range, so one look-up tells about
// many versions. It changes only between rounds.
type knowledge struct {
	source   advisory.Source
	withheld func(model.Ecosystem, string) bool
	asked    map[model.Release]bool
	packages map[packageID]*dossier
	failures []string
}

// dossier holds one package's records, and the answers that were drawn from them, by version.
type dossier struct {
	records []*advisory.Record
	mu      sync.Mutex
	against map[string][]*advisory.Record
	fixes   map[string][]string
}

type packageID struct {
	ecosystem model.Ecosystem
	name      string
}

func packageOf(release model.Release) packageID {
	return packageID{release.Ecosystem, release.Name}
}

func newKnowledge(source advisory.Source, withheld func(model.Ecosystem, string) bool) *knowledge {
	return &knowledge{source: source, withheld: withheld, asked: map[model.Release]bool{}, packages: map[packageID]*dossier{}}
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
	news := map[packageID]bool{}
	for _, release := range batch {
		id := packageOf(release)
		for _, record := range answer.Records[release] {
			d := k.packages[id]
			if d == nil {
				d = &dossier{against: map[string][]*advisory.Record{}, fixes: map[string][]string{}}
				k.packages[id] = d
			}
			if record.Kind != model.Notice && !slices.ContainsFunc(d.records, func(r *advisory.Record) bool { return r.ID == record.ID }) {
				d.records, news[id] = append(d.records, record), true
				clear(d.against)
				clear(d.fixes)
			}
		}
	}
	return news
}

// against gives the known records that affect a release.
func (k *knowledge) against(release model.Release) []*advisory.Record {
	d := k.packages[packageOf(release)]
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	found, known := d.against[release.Version]
	if !known {
		for _, record := range d.records {
			if record.Affects(release.Version) {
				found = append(found, record)
			}
		}
		found = slices.Clip(found)
		d.against[release.Version] = found
	}
	return found
}

// fixes gives the stable versions above a release that the known records name as fixes, oldest first.
func (k *knowledge) fixes(release model.Release) []string {
	d := k.packages[packageOf(release)]
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	versions, known := d.fixes[release.Version]
	if !known {
		for i := range d.records {
			if fix := advisory.Fix(release, d.records[i:i+1]); fix != "" && !slices.Contains(versions, fix) && version.Stable(release.Ecosystem, fix) {
				versions = append(versions, fix)
			}
		}
		slices.SortFunc(versions, func(a, b string) int { return version.Compare(release.Ecosystem, a, b) })
		d.fixes[release.Version] = versions
	}
	return slices.Clone(versions)
}
