package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/testkit"
)

// savedScan gives the JSON result of a Python project.
func savedScan(u *user, db, name, requirements string) string {
	dir := files{name + "/requirements.txt": requirements}.Dir(u.t)
	return u.scanOffline(filepath.Join(dir, name), db).stdout
}

func TestReportRendersOneResultAsItsScanDid(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var outputs []string
	for _, format := range report.Formats() {
		outputs = append(outputs, "--output", format+"=scan."+format)
	}
	scan := u.scanOffline(sample, sampleAdvisories, outputs...)
	for _, format := range report.Formats() {
		got := u.run("report", "scan.json", "--format", format).exits(scan.exit)
		testkit.Equal(t, got.stdout, testkit.Read(t, filepath.Join(u.dir, "scan."+format)))
	}
}

func TestReportMergesWhatItCanRead(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	asPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		strings.ReplaceAll(savedScan(u, db, "shop", "leaky==1.0.0\n"), "\n", "\r\n"))
	testkit.Must(t, err)
	files{
		"results/shop.JSON":     asPowerShell,
		"results/deep/api.json": "\ufeff" + savedScan(u, db, "api", "leaky==1.2.0\n"),
		"results/site.json":     savedScan(u, db, "site", "leaky==1.5.0\n"),
		"results/README.md":     "not a result",
		"broken/cut.json":       `{"schema": 1, "findings": [`,
		"broken/empty.json":     "",
	}.Write(t, u.dir)

	merged := u.run("report", "results", "--output", "json=results/all.json").exits(exitFailed).stdout
	testkit.Contains(t, merged, "of 3 results, 2 failed, 0 incomplete, 1 passed.", "leaky → 1.5.0", "clears 2 high; 2 blocking", "in api, shop")
	testkit.Equal(t, u.run("report", "results/all.json").exits(exitFailed).stdout, merged)
	testkit.Equal(t, u.run("report", "results/*.json", "results/deep").exits(exitFailed).stdout, merged)

	partial := u.run("report", "results", "broken", "gone.json", "--output", "json=partial.json").exits(exitIncomplete).stdout
	testkit.Contains(t, partial, "in api, shop", "broken/cut.json: not a JSON result", "broken/empty.json: the file is empty", "gone.json: no such file")
	testkit.Equal(t, u.run("report", "partial.json").exits(exitIncomplete).stdout, partial)
	u.run("report", "partial.json", "--allow-incomplete").exits(exitFailed)
	testkit.Contains(t, u.run("report", "results", "--format", "sarif").exits(exitUsage).stderr, "sarif describes one result, and there are 3")
	testkit.Contains(t, u.run("report", "results/site.json", "broken", "--format", "sarif").exits(exitIncomplete).stdout, "broken/cut.json")

	testkit.Must(t, os.Remove(filepath.Join(u.dir, "results", "shop.JSON")))
	testkit.Contains(t, u.run("report", "results", "--output", "json=results/all.json").stdout, "of 2 results")
	testkit.Contains(t, u.run("report", t.TempDir(), "--allow-incomplete").exits(exitIncomplete).stdout, "holds no JSON file")
}

func TestActionScansAndMergesOtherRepositoriesAndPublishesNothing(t *testing.T) {
	t.Parallel()
	db, results := leakyAdvisories(t), files{}
	for _, name := range []string{"api", "site"} {
		r := newRunner(t, map[string]string{
			"db": db, "offline": "true", "path": "checkout", "repository": "acme/" + name, "output": "json=result.json",
			"create-issue": "true", "github-token": "a-token",
		})
		// Any call to the API would meet the tripwire.
		r.env = append(r.env, "GITHUB_API_URL=http://github.example", "GITHUB_EVENT_NAME=schedule", "GITHUB_REF=refs/heads/main", "GITHUB_SHA="+strings.Repeat("a", 40))
		files{"checkout/requirements.txt": "leaky==1.0.0\n", "checkout/.git/HEAD": ""}.Write(t, r.dir)
		if log := r.run().exits(exitFailed).stdout; strings.Contains(log, "::error") {
			t.Errorf("another repository's line is annotated:\n%s", log)
		}
		testkit.Equal(t, r.outputs(), map[string]string{"status": "fail", "findings": "1", "blocking": "1"})
		results["results/"+name+".json"] = testkit.Read(t, filepath.Join(r.dir, "result.json"))
	}
	for _, path := range []string{"results", "results/*.json"} {
		r := newRunner(t, map[string]string{"mode": "report", "path": path, "output": "json=fleet.json"})
		results.Write(t, r.dir)
		r.run().exits(exitFailed)
		testkit.Equal(t, r.outputs(), map[string]string{"status": "fail", "findings": "2", "blocking": "2"})
		testkit.Contains(t, testkit.Read(t, r.summaryFile), "`acme/api`, `acme/site`")
		testkit.Contains(t, testkit.Read(t, filepath.Join(r.dir, "fleet.json")), `"flaws"`)
	}
}

func TestTheOfferedIgnoreCanBePasted(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	project := files{"requirements.txt": "leaky==1.0.0\n"}.Dir(t)
	_, offer, _ := strings.Cut(u.scanOffline(project, db, "--format", "text").exits(exitFailed).stdout, "\nignore:\n")
	entries, _, _ := strings.Cut(offer, "\n\n")
	files{".github/agent-audit.yml": "ignore:\n" + entries + "\n"}.Write(t, project)
	testkit.Equal(t, u.scanOffline(project, db).exits(exitPassed).result().Summary.Ignored, 1)
}
