package audit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/audit"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// spy records what its source is asked, and adds an error to the answer.
type spy struct {
	advisory.Source
	asked [][]model.Release
	err   error
}

func (s *spy) Lookup(ctx context.Context, releases []model.Release) (advisory.Answer, error) {
	s.asked = append(s.asked, releases)
	answer, err := s.Source.Lookup(ctx, releases)
	return answer, errors.Join(err, s.err)
}

// database fills in leaky of npm where a record names no package.
func database(t *testing.T, records ...osvtest.Record) *spy {
	for i := range records {
		if records[i].Name == "" {
			records[i].Ecosystem, records[i].Name = model.NPM, "leaky"
		}
	}
	return &spy{Source: advisory.OpenFolder(osvtest.Dir(t, records...), t.TempDir())}
}

func lock(path string, packages ...model.Package) model.Lockfile {
	return model.Lockfile{Path: path, Ecosystem: model.NPM, Packages: packages}
}

var leaky = model.Package{Name: "leaky", Version: "1.0.0"}

func onlyFinding(t *testing.T, source advisory.Source) model.Finding {
	t.Helper()
	matches := audit.Match(t.Context(), source, []model.Lockfile{lock("a", leaky)}, nil)
	if len(matches.Findings) != 1 || len(matches.Problems) > 0 {
		t.Fatalf("got %+v", matches)
	}
	return matches.Findings[0]
}

func TestAFindingIsComplete(t *testing.T) {
	const vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"
	lockfile := lock("web/lock",
		model.Package{Name: "app", Version: "2.0.0", Direct: true, Dependencies: []model.Edge{{To: 1}}, Declarations: []model.Declaration{{Workspace: "ui"}}},
		model.Package{Name: "leaky", Version: "1.0.0", Scope: model.Dev, File: "web/other", Line: 7, Marker: "os"})
	lockfile.Resolved = true
	source := database(t, osvtest.Record{ID: "T-1", Aliases: []string{"X", "X"}, Fixed: "1.5.0", CVSS: vector, Summary: "Leaks\nmemory", Details: "More."})
	matches := audit.Match(t.Context(), source, []model.Lockfile{lockfile}, nil)
	testkit.Equal(t, matches.Findings, []model.Finding{{
		ID: "T-1", Aliases: []string{"X"}, Kind: model.Vulnerability, Summary: "Leaks memory", Ecosystem: model.NPM,
		Lockfile: "web/lock", File: "web/other", Line: 7, Package: "leaky", Version: "1.0.0", Scope: model.Dev, Marker: "os", Resolved: true,
		Severity: model.High, Score: 7.5, Fixed: "1.5.0", Paths: [][]string{{"app@2.0.0", "leaky@1.0.0"}}, Workspaces: []string{"ui"},
		Sources: []string{"osv"}, New: true, Usage: model.Usage{Level: model.UnknownUsage}, Triage: model.Triage{Verdict: model.Untriaged},
	}})
	testkit.Equal(t, matches.Advisories, []model.Advisory{{
		ID: "T-1", Details: "More.", URL: "https://osv.dev/vulnerability/T-1", Published: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), CVSS: vector,
	}})
}

func TestChainedAliasesBecomeOneFinding(t *testing.T) {
	finding := onlyFinding(t, database(t,
		osvtest.Record{ID: "T-1", Aliases: []string{"X"}, Fixed: "1.2.0", Severity: "LOW", Summary: "Titled"},
		osvtest.Record{ID: "T-2", Aliases: []string{"Y"}, Fixed: "1.4.0", Published: "2020-01-01T00:00:00Z", Details: "Untitled"},
		osvtest.Record{ID: "T-3", Aliases: []string{"X", "Y"}, Fixed: "1.3.0", Published: "2020-01-01T00:00:00Z", Severity: "MODERATE"},
	))
	testkit.Equal(t, finding.IDs(), []string{"T-2", "T-1", "T-3", "X", "Y"})
	testkit.Equal(t, []string{string(finding.Severity), finding.Fixed, finding.Summary}, []string{"medium", "1.4.0", "Titled"})
}

func TestNoFixIsNamedWhileAnAliasHasNone(t *testing.T) {
	source := database(t, osvtest.Record{ID: "T-1", Fixed: "1.2.0"}, osvtest.Record{ID: "T-2", Aliases: []string{"T-1"}})
	testkit.Equal(t, onlyFinding(t, source).Fixed, "")
}

func TestTheGravestKindWins(t *testing.T) {
	notice := strings.Replace(osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "N", Aliases: []string{"X"}}.JSON(),
		`"ranges"`, `"database_specific":{"informational":"unsound"},"ranges"`, 1)
	for id, want := range map[string]model.Kind{"": model.Notice, "A": model.Vulnerability, "Z": model.Vulnerability, "MAL-1": model.Malware} {
		files := testkit.Files{"n.json": notice}
		if id != "" {
			files["other.json"] = osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: id, Aliases: []string{"X"}}.JSON()
		}
		testkit.Equal(t, onlyFinding(t, advisory.OpenFolder(files.Dir(t), "")).Kind, want)
	}
}

func TestASummaryIsAlwaysThere(t *testing.T) {
	for details, want := range map[string]string{
		"### Impact\n\nBefore 1.2 it\nleaks. Upgrade.":            "Before 1.2 it leaks.",
		"Leaky is a web framework. Before 1.2 it leaks. Upgrade.": "Before 1.2 it leaks.",
		"There is a leak. Upgrade.":                               "There is a leak.",
		"Leaky is a malicious package. Remove it.":                "Leaky is a malicious package.",
		"No full stop\n\nNext":                                    "No full stop",
		strings.Repeat("é", 200):                                  strings.Repeat("é", 159) + "…",
		" \n":                                                     "T-1",
	} {
		testkit.Equal(t, onlyFinding(t, database(t, osvtest.Record{ID: "T-1", Details: details})).Summary, want)
	}
}

func TestUncheckedPackages(t *testing.T) {
	from := func(source model.Source, name, version string) model.Package {
		return model.Package{Name: name, Version: version, Source: source}
	}
	source := database(t, osvtest.Record{ID: "T-1"}, osvtest.Record{ID: "MAL-1"})
	matches := audit.Match(t.Context(), source, []model.Lockfile{lock("a",
		from(model.Git, "leaky", "1.0.0"), from(model.Tarball, "leaky", "1.0.0"), from(model.Git, "leaky", ""),
		from(model.Local, "leaky", "1.0.0"), from(model.Local, "mine", "1.0.0"),
		from(model.Registry, "@corp/a", "1.0.0"), from(model.Git, "@corp/b", "1.0.0"), from(model.Registry, "leaky", ""),
	)}, func(_ model.Ecosystem, name string) bool { return strings.HasPrefix(name, "@corp/") })

	var got []string
	for _, u := range matches.Unchecked {
		got = append(got, fmt.Sprint(u.Package, " ", u.Reason, u.Namesakes))
	}
	testkit.Equal(t, got, []string{
		"leaky git source, not verified[T-1]", "leaky tarball source, not verified[T-1]", "leaky git source, not verified[]",
		"leaky local package[]", "mine local package[]", "@corp/a private package[]", "@corp/b git source, not verified[]", "leaky no version[]",
	})
	testkit.Equal(t, matches.Findings, nil)
	testkit.Equal(t, source.asked, [][]model.Release{{{Ecosystem: model.NPM, Name: "leaky", Version: "1.0.0"}}})
}

func TestNothingToAskIsNoProblem(t *testing.T) {
	source := database(t)
	matches := audit.Match(t.Context(), source, []model.Lockfile{lock("a", model.Package{Name: "mine", Source: model.Local})}, nil)
	testkit.Equal(t, matches.Problems, nil)
	testkit.Equal(t, source.asked, nil)
}

func TestFindingsSurviveAnError(t *testing.T) {
	source := database(t, osvtest.Record{ID: "T-1"})
	source.err = errors.New("interrupted")
	matches := audit.Match(t.Context(), source, []model.Lockfile{lock("a", leaky), lock("b", leaky)}, nil)
	testkit.Equal(t, []int{len(source.asked[0]), len(matches.Findings), len(matches.Advisories)}, []int{1, 2, 1})
	testkit.Contains(t, fmt.Sprint(matches.Problems), "interrupted")
}

func TestEachVersionOfGoIsReportedOnce(t *testing.T) {
	var lockfiles []model.Lockfile
	for _, module := range [][3]string{
		{"examples/go.mod", "v1.22.9", "example"}, {"a/go.mod", "v1.22.9", "prod"}, {"b/go.mod", "v1.22.9", "prod"}, {"docs/go.mod", "v1.21.0", "example"},
		// The policy decides what is an example, whatever the folder is called.
		{"playground/go.mod", "v1.20.0", "example"}, {"samples/go.mod", "v1.20.0", "prod"},
	} {
		stdlib := model.Package{Name: "stdlib", Version: module[1], Scope: model.Scope(module[2])}
		lockfiles = append(lockfiles, model.Lockfile{Path: module[0], Ecosystem: model.Go, Packages: []model.Package{stdlib}})
	}
	source := database(t, osvtest.Record{Ecosystem: model.Go, Name: "toolchain", ID: "T-1", Fixed: "1.22.10"})
	var got []string
	for _, finding := range audit.Match(t.Context(), source, lockfiles, nil).Findings {
		got = append(got, finding.Lockfile+" "+finding.Fixed)
	}
	testkit.Equal(t, got, []string{"a/go.mod v1.22.10", "docs/go.mod v1.22.10", "samples/go.mod v1.22.10"})
}
