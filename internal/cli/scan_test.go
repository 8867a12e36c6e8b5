package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestSampleIsCompleteOffline(t *testing.T) {
	t.Parallel()
	got := newUser(t).scanOffline(sample, sampleAdvisories, "--fail-on", "none").exits(exitPassed)
	testkit.Equal(t, got.result().Status, model.Pass)
	testkit.Golden(t, "testdata/sample-findings.txt", strings.Join(got.findings(), "\n")+"\n")
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	db := leakyAdvisories(t)
	leaky := files{"requirements.txt": "leaky==1.0.0\n"}
	broken := files{"requirements.txt": "leaky==1.0.0\n", "package-lock.json": "{"}
	for name, test := range map[string]struct {
		tree files
		args string
		want int
	}{
		"clean":                        {files{"requirements.txt": "leaky==1.5.0\n"}, "", exitPassed},
		"no dependency file":           {files{"README": ""}, "", exitPassed},
		"at the threshold":             {leaky, "", exitFailed},
		"below the threshold":          {leaky, "--fail-on CRITICAL", exitPassed},
		"excluded":                     {files{"old/a/requirements.txt": "leaky==1.0.0\n"}, "--exclude old", exitPassed},
		"in an example":                {files{"examples/requirements.txt": "leaky==1.0.0\n", "docs/Cargo.lock": "["}, "", exitPassed},
		"incomplete wins":              {broken, "", exitIncomplete},
		"incomplete allowed":           {broken, "--allow-incomplete", exitFailed},
		"incomplete allowed, no gate":  {broken, "--allow-incomplete --fail-on none", exitPassed},
		"empty folder":                 {files{}, "", exitUsage},
		"unknown format":               {leaky, "--format pdf", exitUsage},
		"output without a file":        {leaky, "--output json", exitUsage},
		"cache inside the checkout":    {leaky, "--cache-dir cache", exitUsage},
		"report that cannot be stored": {leaky, "--output json=requirements.txt/out", exitIncomplete},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			test.tree.Write(t, u.dir)
			u.scanOffline(".", db, strings.Fields(test.args)...).exits(test.want)
		})
	}
}

func TestIncompleteAuditKeepsWhatItFound(t *testing.T) {
	t.Parallel()
	dir := files{"package-lock.json": `{"lockfileVersion":1,"dependencies":{"bad":{"version":"npm:"},"leaky":{"version":"1.0.0"}}}`}.Dir(t)
	got := newUser(t).scanOffline(dir, leakyAdvisories(t), "--allow-incomplete").exits(exitFailed)
	testkit.Equal(t, got.findings(), []string{"package-lock.json:1 leaky@1.0.0 LEAK-1 prod blocking"})
	testkit.Equal(t, got.result().Status, model.Incomplete)
}

func TestOneFileOfARepository(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	files{".git/HEAD": "", "svc/requirements.txt": "leaky==1.0.0\n", "svc/Cargo.lock": "["}.Write(t, u.dir)
	got := u.scanOffline("svc/requirements.txt", leakyAdvisories(t), "--output", "sarif=out/audit.sarif").exits(exitFailed)
	testkit.Equal(t, got.findings(), []string{"requirements.txt:1 leaky@1.0.0 LEAK-1 prod blocking"})
	testkit.Contains(t, testkit.Read(t, filepath.Join(u.dir, "out/audit.sarif")), `"svc/requirements.txt"`)
}

func TestReportsFollowNoLinkOutOfTheCheckout(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	outside := files{"victim": "kept"}.Dir(t)
	files{"requirements.txt": ""}.Write(t, u.dir)
	testkit.Must(t, os.Symlink(filepath.Join(outside, "victim"), filepath.Join(u.dir, "audit.json")))
	testkit.Must(t, os.Symlink(outside, filepath.Join(u.dir, "reports")))

	u.scanOffline(".", db, "--output", "json=audit.json").exits(exitPassed)
	u.scanOffline(".", db, "--output", "json=reports/victim").exits(exitIncomplete)
	testkit.Equal(t, testkit.Read(t, filepath.Join(outside, "victim")), "kept")
}

func TestSARIFMeetsItsSchema(t *testing.T) {
	t.Parallel()
	got := newUser(t).scanOffline(sample, sampleAdvisories, "--format", "sarif").exits(exitFailed)
	testkit.ValidSARIF(t, []byte(got.stdout))
}

func TestRealProjectAgainstRealAdvisories(t *testing.T) {
	t.Parallel()
	got := newUser(t).scanOffline(testkit.Shared(t, "corpus", "sahat-hackathon-starter"), testkit.Shared(t, "advisories"))
	summary := got.exits(exitFailed).result().Summary
	testkit.Equal(t, [2]int{summary.Dependencies, summary.Findings}, [2]int{758, 143})
}
