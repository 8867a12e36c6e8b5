package migrate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent/migrate"
	"github.com/org/agent-audit/internal/testkit"
)

func TestEditsCannotReachWhatIsProtected(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		".github/workflows/ci.yml": "x", "ci/release.yml": "x", "reviewers/style.md": "x", "security/vex.json": "x", "conf/policy.yml": "x",
		".git/config": "x", ".env": "x", ".gitignore": "dist\n", "src/a.js": "x", "package-lock.json": "x", "requirements.txt": "x",
		"sub/.git": "gitdir: elsewhere", "sub/b.js": "x", "earlier/" + migrate.StateFile: "{}", "key.txt": "-----BEGIN PRIVATE KEY-----\nx\n",
	})
	for link, target := range map[string]string{
		"flows": ".github/workflows", "ci.yml": ".github/workflows/ci.yml", "alias.js": "src/a.js", "up": "..", "env": ".env",
		".github/workflows/release.yml": "../../ci/release.yml", ".claude": "reviewers", "agent-audit.yml": "conf/policy.yml", ".github/soon": "../later",
	} {
		testkit.Must(t, os.Symlink(target, filepath.Join(p.dir, link)))
	}
	p.Policy, p.Compiled = []string{"security/vex.json", "security/not-yet.json"}, []string{"requirements.txt"}
	targets := []string{
		".github/workflows/ci.yml", ".github/workflows/new.yml", ".GitHub/workflows/new.yml", `.github\workflows\ci.yml`, "src/../.github/x",
		"./.github//x", ".github./workflows/x.yml", ".git\u200chub/workflows/x.yml", "GITHUB~1/x.yml", "src/.github/x", ".github::$INDEX_ALLOCATION/x",
		"flows/new.yml", "ci.yml", "ci/release.yml", "later/x.yml", ".claude/agents/x.md", "reviewers/style.md", "reviewers/new.md",
		"agent-audit.yml", "src/Agent-Audit.yaml", "conf/policy.yml", "security/vex.json", "Security/VEX.json", "ſecurity/not-yet.json",
		".git/config", ".GIT/hooks/x", ".git./x", "git~1/x", ".husky/applypatch-msg", ".gitattributes", ".env", "env", "src/.npmrc", "key.txt",
		"dist/x.js", "../x", "/x", "up/x", "alias.js", "SRC/new.js", "src/a.js/x", "src", ".", "", "package-lock.json", "web/Yarn.lock",
		"requirements.txt", "sub/b.js", "earlier/0001-x.patch", "src/" + migrate.StateFile, "node_modules/x/index.js", "dep:x@1/a.js",
	}
	var attempts []turn
	for _, name := range targets {
		attempts = append(attempts, write(name, "y"), edit(name, "x", "y"), remove(name), move(name, "taken"), move("src/a.js", name))
	}
	got := p.run(oneStep(calls(append(attempts, write("security/notes.md", "y"), finish())...))...)
	for i, result := range p.results[2 : 2+len(attempts)] {
		if !result.IsError {
			t.Errorf("allowed: %s %s", attempts[i].Blocks[0].Name, attempts[i].Blocks[0].Input)
		}
	}
	testkit.Equal(t, got.Steps[0].Changed, []string{"security/notes.md"})
}

func TestMaskedSecretsAreNeitherWrittenNorShown(t *testing.T) {
	t.Parallel()
	secret := "key = '" + token + "'\r\n"
	const template = "url = `db://${user}:${password}@host`\r\n"
	p := newProject(t, files{"a.js": "old\r\n" + secret + template, "long.js": strings.Repeat("x", 500) + "\n"})
	p.commit()
	p.run(oneStep(calls(
		edit("a.js", "ghp_", "open "), edit("a.js", "ghp_sss", "x"), edit("a.js", "ghp_ttt", "x"), edit("a.js", "old\n", "joined "),
		write("a.js", "all new\n"), write("b.js", "key = 'ghp_[masked]'\n"), write("long.js", strings.Repeat("x", 400)+"…\n"),
		write("a.js", "new\nkey = 'ghp_[masked]'\n"+template), edit("a.js", "@host", "@other"), move("a.js", "c.js"), read("c.js"),
	), finish())...)
	refused := p.errors()
	testkit.Equal(t, len(refused), 7)
	testkit.Equal(t, refused[1], refused[2])
	testkit.Equal(t, strings.Contains(p.server.Requests()[3].Body, token), false)
	p.apply()
	testkit.Equal(t, contents(t, p.dir)["c.js"], "new\r\n"+secret+strings.Replace(template, "@host", "@other", 1))
}
