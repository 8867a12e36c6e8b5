package migrate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/agent/migrate"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

func (p *project) checkWith(command string, retries int) {
	p.Check = &migrate.Checker{
		Command: command, Timeout: time.Minute, Retries: retries, Launcher: &sandbox.Launcher{Checkout: p.dir},
		Prepare: func(*sandbox.Scratch) ([]string, error) { return nil, nil },
	}
}

func TestFailuresGoBackABoundedNumberOfTimes(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "good\n"})
	const command = `test ! -e left && touch left && cat "$PWD/a" && grep -q good a`
	p.checkWith(command, 2)
	got := p.run(planned([]string{"First", "Second", "Third"}, calls(write("b", "x"), finish()),
		calls(write("a", "bad 1"), finish()), calls(write("a", "bad 2"), finish()), calls(write("a", "bad 3"), finish()))...)

	testkit.Contains(t, p.server.Requests()[5].Body, `bad 2\n(exit code 1)`)
	testkit.Equal(t, got.Status, model.Fail)
	testkit.Equal(t, []model.Check{got.Steps[0].Check, got.Steps[1].Check, got.Steps[2].Check}, []model.Check{
		{Outcome: model.CheckPassed, Command: command},
		{Outcome: model.CheckFailed, Command: command, Failures: 3, Output: "bad 3\n(exit code 1)"},
		{Outcome: model.NotChecked},
	})
	testkit.Contains(t, contents(t, p.Folder)["0002-second.patch.failed"], "+bad 3")

	p.reopen()
	testkit.Contains(t, p.Prepare(t.Context()).Error(), "begun with --check")
	p.reopen()
	p.checkWith(command, 2)
	got = p.run(calls(write("a", "good again"), finish()), finish())
	testkit.Equal(t, got.Status, model.Pass)
	failed, _ := filepath.Glob(filepath.Join(p.Folder, "*.failed"))
	testkit.Equal(t, failed, nil)
}

func TestAModelThatChangesNothingGivesUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "x"})
	p.checkWith("false", 5)
	got := p.run(oneStep(finish(), finish())...)
	testkit.Equal(t, got.Status, model.Fail)
	testkit.Equal(t, got.Steps[0].Check.Failures, 1)
}

func TestTheCopyHoldsTheRepositoryWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		".git/config": "x", ".gitignore": "local\n", "local": "x", "shared/logo.png": "\x00", "app/.env": "x", "app/gone": "x", "app/run": "#!/bin/sh\necho ran",
		"app/key.txt": "-----BEGIN PRIVATE KEY-----\nx\n", "app/conf": token + "\n", "app/wide": utf16(token),
	})
	testkit.Must(t, os.Chmod(filepath.Join(p.dir, "app/run"), 0o755))
	for link, target := range map[string]string{"app/logo": "../shared/logo.png", "app/out": "/etc", "app/settings": ".env"} {
		testkit.Must(t, os.Symlink(target, filepath.Join(p.dir, link)))
	}
	p.open(p.State, "app", p.Folder)
	p.checkWith(`./run; test -s logo && find .. ! -type d | sort; cat conf wide | tr -d '\000\376\377' | tr a-z A-Z; false`, 0)
	got := p.run(oneStep(calls(remove("gone"), write("made", "x"), finish()))...)
	testkit.Equal(t, strings.Fields(got.Steps[0].Check.Output), strings.Fields(
		`ran ../.gitignore ../app/conf ../app/logo ../app/made ../app/run ../app/wide ../shared/logo.png GHP_[MASKED] GHP_[MASKED] (exit code 1)`))
	testkit.Contains(t, got.Notes[0], "app/.env, app/conf")
}

func TestACheckIsBoundedInTimeAndOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "x"})
	p.checkWith("yes "+token, 0)
	p.Check.Timeout = 2 * time.Second
	output := p.run(oneStep(finish())...).Steps[0].Check.Output
	testkit.Contains(t, output, "ghp_[masked]\n", "(stopped at the time limit of 2s)")
	testkit.Equal(t, len(output) < 13<<10, true)
}
