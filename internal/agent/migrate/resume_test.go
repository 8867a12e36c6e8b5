package migrate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/agent/migrate"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// savedProject is what testdata/version1.json was saved from, in the middle of its second step.
var savedProject = files{"package.json": `{"dependencies": {"lib": "^1.0.0"}}` + "\n", "app.js": "lib.old()\r\n", "notes.txt": "x\n"}

// halfway gives a project with the checked-in state. That file stands for those that users have: never write it anew.
func halfway(t *testing.T, replacements ...string) *project {
	p := newProject(t, savedProject)
	files{migrate.StateFile: strings.NewReplacer(replacements...).Replace(testkit.Read(t, "testdata/version1.json"))}.Write(t, p.Folder)
	return p
}

func TestVersion1StillOpens(t *testing.T) {
	t.Parallel()
	p := halfway(t)
	p.commit()
	p.reopen()
	p.checkWith("true", 0)
	got := p.run(calls(edit("app.ts", "old", "fresh"), finish()))
	testkit.Equal(t, got.Goal, "Upgrade lib from 1.0.0 to 2.0.0")
	testkit.Equal(t, got.Steps[0].Check.Outcome, model.CheckPassed)
	p.apply()
	testkit.Equal(t, contents(t, p.dir), files{"package.json": `{"dependencies": {"lib": "^2.0.0"}}` + "\n", "app.ts": "lib.fresh()\r\n", "notes.txt": "x\n"})
}

func TestABadStateIsRefused(t *testing.T) {
	t.Parallel()
	for want, replacements := range map[string][]string{
		"upgrade agent-audit": {`"version": 1`, `"version": 2`, `"phase": "execute"`, `"phase": {}`},
		"it is damaged":       {`"phase": "execute"`, `"phase": "done"`},
		"invalid character":   {`"steps"`, `steps`},
		"cannot stand":        {`"app.ts": {`, `".github/workflows/x.yml": {`},
	} {
		p := halfway(t, replacements...)
		state, err := migrate.Load(p.Folder)
		if err == nil {
			p.open(state, "", p.Folder)
			p.checkWith("true", 0)
			err = p.Prepare(t.Context())
		}
		testkit.Contains(t, err.Error(), want)
	}
}

func TestAChangedCheckoutCanOnlyBeForked(t *testing.T) {
	t.Parallel()
	p := halfway(t)
	saved := p.Folder
	reopen := func(fork bool) {
		p.Folder = saved
		p.reopen()
		p.checkWith("true", 0)
		if p.Fork = fork; fork {
			p.Folder = t.TempDir()
		}
	}
	testkit.Must(t, os.Rename(filepath.Join(p.dir, "notes.txt"), filepath.Join(p.dir, "notes.md")))
	reopen(false)
	testkit.Contains(t, p.Prepare(t.Context()).Error(), "the checkout has changed", "notes.md", "notes.txt")

	reopen(true)
	got := p.run(finish())
	testkit.Contains(t, p.server.Requests()[0].Body, "These files have changed", "notes.md")
	testkit.Equal(t, []model.CheckOutcome{got.Steps[0].Check.Outcome, got.Steps[1].Check.Outcome}, []model.CheckOutcome{model.NotChecked, model.CheckPassed})

	files{"app.js": "other\n"}.Write(t, p.dir)
	reopen(true)
	testkit.Contains(t, p.Prepare(t.Context()).Error(), "app.js has changed since the migration edited it")
}

func TestAModelThatStoppedIsAskedToGoOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "x"})
	testkit.Equal(t, p.run(agenttest.Text("Hm."), agenttest.Text("Hm.")).Status, model.Incomplete)
	p.reopen()
	testkit.Equal(t, p.run(oneStep(finish())...).Status, model.Pass)
	testkit.Contains(t, p.server.Requests()[0].Body, "Go on. Call submit_research")
}
