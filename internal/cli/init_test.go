package cli

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

const workflowFile = ".github/workflows/agent-audit.yml"

func TestInitCarriesIgnoresOverWithTheirFolder(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	dir := files{
		".git/refs/remotes/origin/HEAD": "ref: refs/remotes/origin/trunk\n",
		"osv-scanner.toml":              "[[IgnoredVulns]]\nid = 'LEAK-1'\n",
		"a/.trivyignore":                "CVE-2020-0001\n",
		"b/.trivyignore":                "CVE-2020-0001 exp:2020-01-01\nDS002\n",
		"requirements.txt":              leakyPin, "a/requirements.txt": leakyPin, "b/requirements.txt": leakyPin,
	}.Dir(t)
	testkit.Contains(t, u.run("init", filepath.Join(dir, "a")).exits(0).stdout, "Wrote "+policyFile, "Not carried over: b/.trivyignore:2")
	testkit.Contains(t, testkit.Read(t, filepath.Join(dir, workflowFile)), `branches: ["trunk"]`)
	testkit.Equal(t, u.scanOffline(dir, db).exits(1).findings(), []string{
		"a/requirements.txt:1 leaky@1.0.0 LEAK-1 prod",
		"b/requirements.txt:1 leaky@1.0.0 LEAK-1 prod blocking",
		"requirements.txt:1 leaky@1.0.0 LEAK-1 prod",
	})
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	own := files{workflowFile: "mine", "agent-audit.yaml": "# mine", ".trivyignore": "CVE-2020-0001"}
	dir := own.Dir(t)
	testkit.Contains(t, newUser(t).run("init", dir).exits(0).stdout, "Kept "+workflowFile, "Kept agent-audit.yaml", "- id: CVE-2020-0001")
	for name, content := range own {
		testkit.Equal(t, testkit.Read(t, filepath.Join(dir, name)), content)
	}
	newUser(t).scanOffline(dir, sampleAdvisories).exits(0)
	newUser(t).run("init", filepath.Join(dir, "missing")).exits(2)
}

func TestInitsWorkflowPassesTheLinters(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("init").exits(0)
	u.scanOffline(u.dir, sampleAdvisories).exits(0)
	workflow := filepath.Join(u.dir, workflowFile)
	for _, command := range []*exec.Cmd{
		exec.Command(testkit.Tool(t, "actionlint"), workflow),
		exec.Command(testkit.Tool(t, "zizmor"), "--offline", "--persona", "pedantic", workflow),
	} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
}
