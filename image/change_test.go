package image_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// commit commits files in the workspace, which it leaves to the runner's account.
func (j job) commit(files testkit.Files) {
	j.t.Helper()
	files.Write(j.t, j.path("workspace"))
	command := exec.Command("sh", "-c", `chown -R 0 . && git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm change`)
	command.Dir = j.path("workspace")
	if out, err := command.CombinedOutput(); err != nil {
		j.t.Fatalf("%v\n%s", err, out)
	}
	j.giveToRunner()
}

// Git runs under a third account, and refuses a repository of another owner unless it is told.
func TestReadsTheBaseFromTheRunnersClone(t *testing.T) {
	j := newJob(t, os.DirFS(t.TempDir()))
	j.commit(testkit.Files{"gradle.lockfile": "junit:junit:4.12=compileClasspath\nempty=\n"})
	j.commit(testkit.Files{"requirements.txt": "pyyaml==5.3.1\n"})

	result, exitCode := j.step(sampleAdvisories(t).URL, map[string]string{"base": "HEAD~1", "native": "off", "outdated": "false"})
	isNew := map[string]bool{}
	for _, finding := range result.Findings {
		isNew[finding.Package] = finding.New
	}
	testkit.Equal(t, result.Problems, []model.Problem{})
	testkit.Equal(t, isNew, map[string]bool{"junit:junit": false, "pyyaml": true})
	testkit.Equal(t, exitCode, 1)
}

func TestChecksAMigrationWithoutTheJobsSecrets(t *testing.T) {
	j := newJob(t, os.DirFS(t.TempDir()))
	j.commit(testkit.Files{"package.json": `{"scripts": {"test": "node app.js"}}`, "app.js": "process.exit(1)\n"})
	server := agenttest.Script(t,
		agenttest.Call("submit_research", `{"findings": ["app.js:1 fails."]}`),
		agenttest.Call("submit_plan", `{"steps": [{"title": "Pass", "details": "Exit with 0.", "files": ["app.js"], "risk": "low", "checkpoint": "It passes."}]}`),
		agenttest.Call("edit_file", `{"path": "app.js", "old": "1", "new": "0"}`).And("finish_step", `{"summary": "It passes."}`))

	var migration model.Migration
	exitCode := j.run(&migration, server.URL, map[string]string{
		"mode": "migrate", "goal": "pass the tests", "out": "/github/runner_temp/migration", "agent-url": server.URL, "anthropic-api-key": agenttest.Key,
		"check": `npm install && npm test && [ "$(id -u)" = 900 ] && ! env | grep ` + agenttest.Key,
	})
	testkit.Equal(t, exitCode, 0)
	testkit.Equal(t, migration.Steps[0].Check.Outcome, model.CheckPassed)
	testkit.Equal(t, j.read("workspace/app.js"), "process.exit(1)\n")
	testkit.Equal(t, j.owners("runner_temp/migration"), map[uint32]bool{runnerUID: true})
}
