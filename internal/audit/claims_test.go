package audit_test

import (
	"fmt"
	"testing"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestClaimsJoinTheSourcesRecords(t *testing.T) {
	record := func(id string, change func(*osvtest.Record)) osvtest.Record {
		r := osvtest.Record{Ecosystem: model.PyPI, Name: "leaky", ID: id, Fixed: "1.5.0", Severity: "LOW"}
		change(&r)
		return r
	}
	db := osvtest.Dir(t,
		record("A-1", func(*osvtest.Record) {}),
		record("A-2", func(*osvtest.Record) {}),
		record("GONE-1", func(r *osvtest.Record) { r.Withdrawn = "2025-01-01T00:00:00Z" }),
		record("LATER-1", func(r *osvtest.Record) { r.Introduced, r.Aliases = "1.2.0", []string{"CVE-1"} }))
	claim := func(id string, aliases ...string) advisory.Claim {
		return advisory.Claim{Release: model.Release{Ecosystem: model.PyPI, Name: "leaky", Version: "1.0.0"}, Record: advisory.Record{
			ID: id, Aliases: aliases, Kind: model.Vulnerability, Tool: "tool", Fixed: "9.0", Rating: advisory.Rate("", "critical"),
		}}
	}
	claims := func() []advisory.Claim {
		return []advisory.Claim{claim("BRIDGE-1", "A-1", "A-2"), claim("GONE-1"), claim("LATER-1"), claim("NEW-1")}
	}
	lockfiles := []model.Lockfile{{Path: "requirements.txt", Ecosystem: model.PyPI, Packages: []model.Package{{Name: "leaky", Version: "1.0.0"}}}}
	for later, source := range map[string]advisory.Source{
		"LATER-1 [CVE-1] low 9.0 [tool]": advisory.NewAPI(fetch.New("test"), osvtest.Load(t, db).URL, t.TempDir()),
		"LATER-1 [] critical 9.0 [tool]": advisory.OpenFolder(db, t.TempDir()),
	} {
		var got []string
		for _, f := range audit.Match(t.Context(), advisory.WithClaims(source, claims), lockfiles, nil).Findings {
			got = append(got, fmt.Sprintf("%s %v %s %s %v", f.ID, f.Aliases, f.Severity, f.Fixed, f.Sources))
		}
		testkit.Equal(t, got, []string{"A-1 [A-2 BRIDGE-1] low 1.5.0 [osv tool]", later, "NEW-1 [] critical 9.0 [tool]"})
	}
}
