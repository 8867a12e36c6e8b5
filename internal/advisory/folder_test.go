package advisory_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func archive(t *testing.T, records ...osvtest.Record) string {
	server := osvtest.New(t)
	for _, record := range records {
		server.Add(t, record.JSON())
	}
	return string(server.Archive(model.NPM))
}

func indexes(t *testing.T, cache string) []string {
	paths, err := filepath.Glob(filepath.Join(cache, "index", "*"))
	testkit.Must(t, err)
	return paths
}

func TestFolderLayouts(t *testing.T) {
	zipped, loose := archive(t, flaw("A")), flaw("A").JSON()
	for name, files := range map[string]testkit.Files{
		"export":          {"npm/all.zip": zipped, "RubyGems/all.zip": "not read"},
		"nested export":   {"mirror/NPM/all.zip": zipped},
		"bare archive":    {"all.zip": zipped},
		"both forms":      {"npm/all.zip": zipped, "npm/A.json": loose},
		"byte order mark": {"a/b/A.JSON": "\ufeff" + loose + "\r\n"},
		"UTF-16":          {"A.json": "\xff\xfe" + strings.Join(strings.Split(loose, ""), "\x00") + "\x00"},
		"other files": {"A.json": loose, "package.json": `{"name":"x"}`, "list.json": `[1]`, "n.json": `{"id":7}`,
			"README.md": "#", "._A.json": "\x00", ".git/x.json": "{"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, advisory.OpenFolder(files.Dir(t), t.TempDir()), "A") })
	}
}

func TestALongLookupAnswersEachReleaseOnce(t *testing.T) {
	releases := []model.Release{leaky}
	for i := range 1000 {
		releases = append(releases, model.Release{Ecosystem: model.NPM, Name: strconv.Itoa(i), Version: "1.0.0"}, leaky)
	}
	answer := lookup(t, advisory.OpenFolder(testkit.Files{"A.json": flaw("A").JSON()}.Dir(t), t.TempDir()), releases...)
	testkit.Equal(t, len(answer.Records), 1)
	testkit.Equal(t, ids(answer.Records[leaky]), []string{"A"})
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	dir, elsewhere := t.TempDir(), testkit.Files{"all.zip": archive(t, flaw("A"))}.Dir(t)
	testkit.Must(t, os.Symlink(elsewhere, filepath.Join(dir, "npm")))
	testkit.Must(t, os.Symlink(dir, filepath.Join(elsewhere, "loop")))
	expect(t, advisory.OpenFolder(dir, t.TempDir()), "A")
}

func TestTheLatestCopyOfARecordCounts(t *testing.T) {
	withdrawn, older := flaw("A"), flaw("B")
	withdrawn.Modified, withdrawn.Withdrawn = "2025-01-01T00:00:00Z", "2025-01-01T00:00:00Z"
	older.Modified, older.Fixed = "2020-01-01T00:00:00Z", "0.1.0"
	files := testkit.Files{"npm/all.zip": archive(t, flaw("A"), flaw("B")), "A.json": withdrawn.JSON(), "B.json": older.JSON()}
	source := advisory.OpenFolder(files.Dir(t), t.TempDir())
	expect(t, source, "B")
	testkit.Equal(t, lookup(t, source, leaky).Database.Updated, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))
}

func TestADatabaseIsAsOldAsItsStalestEcosystem(t *testing.T) {
	old, mistyped, python := flaw("A"), flaw("B"), flaw("C")
	old.Modified, mistyped.Modified = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"
	python.Ecosystem, python.Modified = model.PyPI, "2025-01-01T00:00:00Z"
	source := advisory.OpenFolder(testkit.Files{"A.json": old.JSON(), "B.json": mistyped.JSON(), "C.json": python.JSON()}.Dir(t), t.TempDir())
	answer := lookup(t, source, leaky, model.Release{Ecosystem: model.PyPI, Name: "leaky", Version: "1.0.0"})
	testkit.Equal(t, answer.Database.Updated, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))
}

func TestUnreadableRecordsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"cut.json", "{\n" + flaw("B").JSON()[1:60], "invalid JSON on line 2"},
		{"empty.json", "", "invalid JSON on line 1"},
		{"type.json", `{"id":"B","affected":[{"versions":"1"}]}`, "/affected/0/versions has the wrong type"},
		{"anonymous.json", `{"affected":[]}`, "no id"},
		{"list.json", "[" + flaw("B").JSON() + "]", "a list of records"},
		{"npm/all.zip", "cut short", "not a valid zip"},
	} {
		source := advisory.OpenFolder(testkit.Files{"A.json": flaw("A").JSON(), c[0]: c[1]}.Dir(t), t.TempDir())
		for range 2 {
			answer := lookup(t, source, leaky)
			testkit.Equal(t, ids(answer.Records[leaky]), []string{"A"})
			testkit.Contains(t, fmt.Sprint(answer.Problems), c[0], c[2])
		}
	}
}

func TestALackingEcosystemIsAProblem(t *testing.T) {
	flask := model.Release{Ecosystem: model.PyPI, Name: "flask", Version: "1.0"}
	for _, files := range []testkit.Files{{"A.json": flaw("A").JSON()}, {"npm/all.zip": archive(t, flaw("A"))}} {
		answer := lookup(t, advisory.OpenFolder(files.Dir(t), t.TempDir()), leaky, flask)
		testkit.Equal(t, ids(answer.Records[leaky]), []string{"A"})
		testkit.Equal(t, len(answer.Problems), 1)
		testkit.Contains(t, fmt.Sprint(answer.Problems), "no PyPI advisories")
	}
}

func TestTheIndexIsBuiltOnceAndFollowsTheFolder(t *testing.T) {
	dir, cache := osvtest.Dir(t, flaw("A"), osvtest.Record{Ecosystem: model.Go, Name: "x", ID: "G"}), t.TempDir()
	expect(t, advisory.OpenFolder(dir, cache), "A")
	built := indexes(t, cache)
	testkit.Equal(t, len(built), 1)
	before, _ := os.Stat(built[0])
	expect(t, advisory.OpenFolder(dir, cache), "A")
	after, _ := os.Stat(built[0])
	testkit.Equal(t, os.SameFile(before, after), true)

	testkit.Files{"new/B.json": flaw("B").JSON()}.Write(t, dir)
	expect(t, advisory.OpenFolder(dir, cache), "A", "B")
	testkit.Must(t, os.Remove(filepath.Join(dir, "npm", "A.json")))
	expect(t, advisory.OpenFolder(dir, cache), "B")
}

func TestDamageAtAnyByteRebuildsTheIndex(t *testing.T) {
	dir, cache := osvtest.Dir(t, flaw("A")), t.TempDir()
	expect(t, advisory.OpenFolder(dir, cache), "A")
	path := indexes(t, cache)[0]
	sound, err := os.ReadFile(path)
	testkit.Must(t, err)
	for i := range sound {
		flipped := []byte(string(sound))
		flipped[i] ^= 0x81
		for _, damaged := range [][]byte{flipped, sound[:i], make([]byte, i)} {
			testkit.Must(t, os.WriteFile(path, damaged, 0o644))
			expect(t, advisory.OpenFolder(dir, cache), "A")
			if rebuilt, _ := os.ReadFile(path); string(rebuilt) != string(sound) {
				t.Fatalf("damage at byte %d was not repaired", i)
			}
		}
	}
}

func TestParallelRunsShareACache(t *testing.T) {
	dir, cache := osvtest.Dir(t, flaw("A"), flaw("B")), t.TempDir()
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() { expect(t, advisory.OpenFolder(dir, cache), "A", "B") })
	}
	wg.Wait()
}

func TestScansWorkWithoutACache(t *testing.T) {
	blocked := filepath.Join(testkit.Files{"file": ""}.Dir(t), "file", "cache")
	for _, cache := range []string{blocked, ""} {
		source := advisory.OpenFolder(osvtest.Dir(t, flaw("A")), cache)
		expect(t, source, "A")
		expect(t, source, "A")
		expect(t, advisory.NewAPI(client(), osvtest.New(t, flaw("A").JSON()).URL, cache), "A")
	}
}

func TestAnInterruptedBuildLeavesNoIndex(t *testing.T) {
	dir, cache := osvtest.Dir(t, flaw("A")), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := advisory.OpenFolder(dir, cache).Lookup(ctx, []model.Release{leaky}); err == nil {
		t.Error("the lookup did not fail")
	}
	testkit.Equal(t, indexes(t, cache), nil)
}

func update(t *testing.T, url, cache string) error {
	return advisory.Update(t.Context(), client(), url, cache, []model.Ecosystem{model.NPM}, nil)
}

func TestAStoredDatabaseExpires(t *testing.T) {
	const day, remedy = 24 * time.Hour, "run `agent-audit db update`"
	cache := t.TempDir()
	testkit.Contains(t, fmt.Sprint(lookup(t, advisory.OpenStored(cache, time.Now()), leaky).Problems), remedy)

	testkit.Must(t, update(t, osvtest.New(t, flaw("A").JSON()).ExportURL, cache))
	testkit.Equal(t, len(indexes(t, cache)), 1)
	expect(t, advisory.OpenStored(cache, time.Now().Add(6*day)), "A")
	stale := lookup(t, advisory.OpenStored(cache, time.Now().Add(8*day)), leaky)
	testkit.Equal(t, ids(stale.Records[leaky]), []string{"A"})
	testkit.Contains(t, fmt.Sprint(stale.Problems), "over 7 days", remedy)

	expect(t, advisory.OpenFolder(cache, t.TempDir()), "A")
	testkit.Files{"db/npm/downloaded.txt": "2020-02-03T00:00:00Z\n"}.Write(t, cache)
	copied := lookup(t, advisory.OpenFolder(cache, t.TempDir()), leaky)
	testkit.Contains(t, fmt.Sprint(copied.Problems), "2020-02-03", remedy)
	testkit.Equal(t, copied.Database.Updated.Year(), 2020)
}

func TestAFailedUpdateKeepsTheOldCopy(t *testing.T) {
	server, cache := osvtest.New(t, flaw("A").JSON()), t.TempDir()
	testkit.Must(t, update(t, server.ExportURL, cache))
	server.Add(t, flaw("B").JSON())
	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer portal.Close()

	server.SetFaults(osvtest.Faults{CorruptExport: true})
	testkit.Contains(t, fmt.Sprint(update(t, server.ExportURL, cache)), "checksum")
	server.SetFaults(osvtest.Faults{Down: 503})
	testkit.Contains(t, fmt.Sprint(update(t, server.ExportURL, cache)), "503")
	testkit.Contains(t, fmt.Sprint(update(t, portal.URL, cache)), "not a zip of advisories")
	expect(t, advisory.OpenStored(cache, time.Now()), "A")
	left, _ := os.ReadDir(filepath.Join(cache, "db", "npm"))
	testkit.Equal(t, len(left), 2)

	server.SetFaults(osvtest.Faults{Statuses: []int{429, 500}})
	testkit.Must(t, update(t, server.ExportURL, cache))
	expect(t, advisory.OpenStored(cache, time.Now()), "A", "B")
}
