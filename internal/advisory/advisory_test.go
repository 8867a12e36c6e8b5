package advisory_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

var leaky = npm("leaky", "1.0.0")

func npm(name, version string) model.Release {
	return model.Release{Ecosystem: model.NPM, Name: name, Version: version}
}

// flaw is a record of leaky, fixed in 1.5.0.
func flaw(id string) osvtest.Record {
	return osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: id, Fixed: "1.5.0"}
}

func client() *fetch.Client {
	c := fetch.New("test")
	c.FirstWait = time.Millisecond
	return c
}

func lookup(t testing.TB, source advisory.Source, releases ...model.Release) advisory.Answer {
	t.Helper()
	answer, err := source.Lookup(t.Context(), releases)
	testkit.Must(t, err)
	return answer
}

func ids(records []*advisory.Record) (list []string) {
	for _, record := range records {
		list = append(list, record.ID)
	}
	return list
}

// expect checks a complete answer about leaky.
func expect(t *testing.T, source advisory.Source, want ...string) {
	t.Helper()
	answer := lookup(t, source, leaky)
	testkit.Equal(t, answer.Problems, nil)
	testkit.Equal(t, ids(answer.Records[leaky]), want)
}

// bothSources serves the same records from a folder and from the API.
func bothSources(t *testing.T, records ...string) map[string]advisory.Source {
	files := testkit.Files{}
	for i, record := range records {
		files[fmt.Sprint(i, ".json")] = record
	}
	return map[string]advisory.Source{
		"folder": advisory.OpenFolder(files.Dir(t), t.TempDir()),
		"api":    advisory.NewAPI(client(), osvtest.New(t, records...).URL, t.TempDir()),
	}
}

// entry writes a record of leaky whose only entry has the given fields.
func entry(ecosystem model.Ecosystem, fields string) string {
	return fmt.Sprintf(`{"id":"T-1","modified":"2024-01-01T00:00:00Z","affected":[{"package":{"ecosystem":%q,"name":"leaky"},%s}]}`,
		advisory.OSVName(ecosystem), fields)
}

func events(kind, list string) string {
	return fmt.Sprintf(`"ranges":[{"type":%q,"events":[%s]}]`, kind, list)
}

func TestRanges(t *testing.T) {
	const clean = "clean"
	for name, c := range map[string]struct {
		ecosystem model.Ecosystem
		fields    string
		// want maps a version to its fix, or to clean.
		want map[string]string
	}{
		"each branch has its own fix": {model.NPM, events("SEMVER", `{"introduced":"0"},{"fixed":"1.5.0"},{"introduced":"2.0.0"},{"fixed":"2.2.0"}`),
			map[string]string{"0.0.0-a": "1.5.0", "1.5.0-rc.1": "1.5.0", "1.5.0": clean, "2.0.0": "2.2.0", "2.1.0": "2.2.0", "2.2.0": clean}},
		"unsorted events": {model.NPM, events("SEMVER", `{"fixed":"10.0.0"},{"fixed":"2.0.0"},{"introduced":"9.0.0"},{"introduced":"0"}`),
			map[string]string{"1.0.0": "2.0.0", "3.0.0": clean, "9.1.0": "10.0.0", "10.0.0": clean}},
		"touching intervals": {model.NPM, events("SEMVER", `{"introduced":"1.0.0"},{"fixed":"2.0.0"},{"introduced":"2.0.0"},{"fixed":"3.0.0"}`),
			map[string]string{"1.0.0": "3.0.0", "2.0.0": "3.0.0", "3.0.0": clean}},
		"empty interval": {model.NPM, events("SEMVER", `{"introduced":"2.0.0"},{"fixed":"2.0.0"}`),
			map[string]string{"2.0.0": clean, "3.0.0": clean}},
		"last affected": {model.NPM, events("SEMVER", `{"introduced":"1.0.0"},{"last_affected":"1.0.0"}`),
			map[string]string{"0.9.0": clean, "1.0.0": "", "1.0.1": clean}},
		"events that do not alternate": {model.PyPI, events("ECOSYSTEM", `{"introduced":"1"},{"introduced":"1.1"},{"last_affected":"1.2"},{"fixed":"1.4"}`),
			map[string]string{"1.0": "1.4", "1.2": "1.4", "1.3": clean}},
		"limit": {model.NPM, events("SEMVER", `{"introduced":"0"},{"limit":"1.0.0"},{"limit":"2.0.0"}`),
			map[string]string{"1.5.0": "", "2.0.0": clean}},
		"infinite limit": {model.NPM, events("SEMVER", `{"introduced":"0"},{"limit":"1.0.0"},{"limit":"*"}`),
			map[string]string{"9.0.0": ""}},
		"short bound": {model.NPM, events("SEMVER", `{"introduced":"0"},{"fixed":"1.90"}`),
			map[string]string{"1.89.0": "1.90", "1.90.0": clean}},
		"commits are no versions": {model.PyPI, events("GIT", `{"introduced":"0"},{"fixed":"9abc"}`), map[string]string{"1.0": clean}},
		"no range and no version": {model.PyPI, `"versions":[]`, map[string]string{"1.0": clean}},
		"listed versions in another spelling": {model.PyPI, `"versions":["1.0","2.1rc1"]`,
			map[string]string{"1.0.0": "", "2.1.0-RC1": "", "10": clean, "2.1": clean}},
		"a local build of the last affected version": {model.PyPI, events("ECOSYSTEM", `{"introduced":"0"},{"last_affected":"2.1.0"}`),
			map[string]string{"2.1.0+cpu": "", "2.1.1+cpu": clean}},
		"SemVer order in a Maven record": {model.Maven, events("SEMVER", `{"introduced":"0"},{"fixed":"1.5.0"}`),
			map[string]string{"1.5.0-sp1": "1.5.0", "1.5.0": clean}},
		"Maven qualifiers": {model.Maven, events("ECOSYSTEM", `{"introduced":"0"},{"fixed":"1.5.0"}`),
			map[string]string{"1.5.0.Final": clean, "1.5.0.RELEASE": clean, "1.5": clean, "1.5.0.jre11": clean, "1.5.0-RC1": "1.5.0", "1.5.0-SNAPSHOT": "1.5.0"}},
		"bound given beside an open range": {model.PyPI,
			events("ECOSYSTEM", `{"introduced":"0"}`) + `,"versions":["1.2","1.3"],"database_specific":{"last_known_affected_version_range":"<= 1.2"}`,
			map[string]string{"1.2": "", "1.3": clean}},
		"bound given beside a fix": {model.NPM,
			events("SEMVER", `{"introduced":"0"},{"fixed":"2.0.0"}`) + `,"database_specific":{"last_known_affected_version_range":"< 1.2.0"}`,
			map[string]string{"1.3.0": "2.0.0"}},
		"Rust floor": {model.Cargo, events("SEMVER", `{"introduced":"0.0.0-0"},{"fixed":"0.2.0"}`), map[string]string{"0.0.0": "0.2.0"}},
		"pseudo-versions": {model.Go, events("SEMVER", `{"introduced":"0"},{"fixed":"0.0.0-20240601000000-bbbbbbbbbbbb"}`),
			map[string]string{"v0.0.0-20240101000000-aaaaaaaaaaaa": "v0.0.0-20240601000000-bbbbbbbbbbbb", "v0.0.0-20260101000000-cccccccccccc": clean}},
		"incompatible": {model.Go, events("SEMVER", `{"introduced":"0"},{"fixed":"4.2.0"}`),
			map[string]string{"v4.1.0+incompatible": "v4.2.0+incompatible", "v4.2.0+incompatible": clean}},
		"free-form parts of any shape": {model.NPM, `"versions":["1.0.0"],"database_specific":{"informational":7},"ecosystem_specific":{"imports":"x"}`,
			map[string]string{"1.0.0": ""}},
	} {
		for kind, source := range bothSources(t, entry(c.ecosystem, c.fields)) {
			t.Run(name+"/"+kind, func(t *testing.T) {
				got := map[string]string{}
				for version := range c.want {
					release := model.Release{Ecosystem: c.ecosystem, Name: "leaky", Version: version}
					answer := lookup(t, source, release)
					testkit.Equal(t, answer.Problems, nil)
					got[version] = clean
					if records := answer.Records[release]; len(records) > 0 {
						got[version] = advisory.Fix(release, records)
					}
				}
				testkit.Equal(t, got, c.want)
			})
		}
	}
}

func TestNames(t *testing.T) {
	for _, source := range bothSources(t,
		osvtest.Record{Ecosystem: model.PyPI, Name: "Jw.Util", ID: "PY"}.JSON(),
		osvtest.Record{Ecosystem: model.NPM, Name: "JSONStream", ID: "JS"}.JSON(),
		osvtest.Record{Ecosystem: model.Go, Name: "stdlib", ID: "LIB", Fixed: "1.22.10"}.JSON(),
		osvtest.Record{Ecosystem: model.Go, Name: "toolchain", ID: "CMD", Fixed: "1.22.11"}.JSON(),
	) {
		for release, want := range map[model.Release][]string{
			{Ecosystem: model.PyPI, Name: "jw-util", Version: "1"}:     {"PY"},
			{Ecosystem: model.Go, Name: "stdlib", Version: "v1.22.9"}:  {"CMD", "LIB"},
			{Ecosystem: model.Go, Name: "stdlib", Version: "v1.22.10"}: {"CMD"},
			npm("JSONStream", "1.0.0"):                                 {"JS"},
			npm("jsonstream", "1.0.0"):                                 nil,
			npm("jw-util", "1.0.0"):                                    nil,
		} {
			testkit.Equal(t, ids(lookup(t, source, release, release).Records[release]), want)
		}
	}
}

func TestWithdrawnRecordsAreDropped(t *testing.T) {
	withdrawn := flaw("A")
	withdrawn.Withdrawn = "2020-01-01T00:00:00Z"
	for _, source := range bothSources(t, withdrawn.JSON(), flaw("B").JSON()) {
		expect(t, source, "B")
	}
}

func TestRating(t *testing.T) {
	const (
		v30 = "CVSS:3.0/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"
		v31 = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
		v40 = "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N"
	)
	for _, c := range []struct {
		top, own string
		want     advisory.Rating
	}{
		{`"severity":[{"score":"` + v31 + `"},{"score":"` + v40 + `"}],`, "", advisory.Rating{Severity: model.Medium, Score: 6.9, CVSS: v40}},
		{`"severity":[{"score":"CVSS:4.0/bad"},{"score":"` + v31 + `"}],"database_specific":{"severity":"LOW"},`, "", advisory.Rating{Severity: model.Critical, Score: 9.8, CVSS: v31}},
		{"", `,"severity":[{"score":"` + v30 + `"}]`, advisory.Rating{Severity: model.High, Score: 7.5, CVSS: v30}},
		{`"severity":[{"score":"AV:N/AC:L/Au:N/C:C/I:C/A:C"}],"database_specific":{"severity":"MODERATE"},`, "", advisory.Rating{Severity: model.Medium}},
		{`"severity":[{"score":"CVSS:9.0/X:Y"}],`, "", advisory.Rating{Severity: model.Unrated}},
	} {
		for _, source := range bothSources(t, "{"+c.top+entry(model.NPM, `"versions":["1.0.0"]`+c.own)[1:]) {
			testkit.Equal(t, lookup(t, source, leaky).Records[leaky][0].Rating, c.want)
		}
	}
}

func TestKindsAndSymbols(t *testing.T) {
	for _, c := range []struct {
		top, own string
		kind     model.Kind
		symbols  []model.Symbols
	}{
		{top: `"aliases":["MAL-2024-1"],`, kind: model.Malware},
		{top: `"database_specific":{"cwe_ids":["CWE-506"]},`, kind: model.Malware},
		{own: `,"database_specific":{"categories":["malicious"]}`, kind: model.Malware},
		{own: `,"database_specific":{"informational":"unsound"}`, kind: model.Notice},
		{own: `,"database_specific":{"informational":null},"ecosystem_specific":{"affects":{"functions":["a::B::c"]}}`,
			kind: model.Vulnerability, symbols: []model.Symbols{{Import: "a::B", Names: []string{"c"}}}},
		{own: `,"ecosystem_specific":{"imports":[{"path":"a/b","symbols":["C","D.E"]}]}`,
			kind: model.Vulnerability, symbols: []model.Symbols{{Import: "a/b", Names: []string{"C", "D.E"}}}},
	} {
		for _, source := range bothSources(t, "{"+c.top+entry(model.NPM, `"versions":["1.0.0"]`+c.own)[1:]) {
			record := lookup(t, source, leaky).Records[leaky][0]
			testkit.Equal(t, record.Kind, c.kind)
			testkit.Equal(t, record.Symbols, c.symbols)
		}
	}
}
