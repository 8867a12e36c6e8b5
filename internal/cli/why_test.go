package cli

import (
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestWhy(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	files{
		"package-lock.json": `{"lockfileVersion":3,"packages":{
			"":{"dependencies":{"a":"1","nick":"npm:leaky@2"},"devDependencies":{"b":"1"}},
			"node_modules/a":{"version":"1.0.0","dependencies":{"b":"1"}},
			"node_modules/b":{"version":"1.0.0","dependencies":{"leaky":"1"}},
			"node_modules/leaky":{"version":"1.0.0"},
			"node_modules/nick":{"name":"leaky","version":"2.0.0"}}}`,
		"gradle.lockfile": "org.example:core:1.0=runtimeClasspath\nempty=\n",
	}.Write(t, u.dir)
	why := func(args ...string) outcome { return u.run(append([]string{"why", "--offline"}, args...)...) }

	testkit.Contains(t, why("leaky@1.0.0").exits(exitPassed).stdout,
		"leaky 1.0.0  package-lock.json:5 · prod\n  - b@1.0.0 › leaky@1.0.0\n  - a@1.0.0 › b@1.0.0 › leaky@1.0.0\n")
	testkit.Contains(t, why("nick").exits(exitPassed).stdout, "leaky 2.0.0", "direct dependency")
	testkit.Contains(t, why("core", "--format", "json").exits(exitPassed).stdout, `"package": "org.example:core"`)
	why("absent").exits(exitFailed)

	files{"Cargo.lock": "["}.Write(t, u.dir)
	testkit.Contains(t, why("absent").exits(exitIncomplete).stdout, "Cargo.lock")
}
