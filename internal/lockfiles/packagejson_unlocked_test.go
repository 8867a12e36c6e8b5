package lockfiles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

var unlockedJS = files{
	"package.json": `{"workspaces": {"packages": ["pkgs/*"], "catalog": {"web": "^2"}}, "devDependencies": {"tool": "^1"},
"overrides": {"tool": "$tool", "web": {"qs": "1"}}, "resolutions": {"**/@s/deep": "3.0.0"}}`,
	"pkgs/a/package.json": `{"name": "a", "dependencies": {"b": "^1", "web": "catalog:",
"nick": "npm:leaky@1", "fork": "t/fork", "archive": "https://files.example/a/-/a-1.0.0.tgz"},
"peerDependencies": {"maybe": "*"}, "peerDependenciesMeta": {"maybe": {"optional": true}}}`,
	"pkgs/b/package.json": `{"name": "b", "dependencies": {"a": "*"}}`,
	"apart/package.json":  `{"dependencies": {"b": "^1"}}`,
}

func TestPackageJSONWithoutLockfile(t *testing.T) {
	inventory := expect(t, unlockedJS)
	var got []string
	for _, manifest := range inventory.Manifests {
		for _, r := range manifest.Requests {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s dev=%t %s%s", manifest.Path, r.Line, r.Name, r.Range, r.Dev, r.Alias, r.Source)))
		}
		for _, r := range manifest.Constraints {
			got = append(got, "override "+r.Name+" "+r.Range)
		}
	}
	testkit.Equal(t, got, []string{
		"apart/package.json:1 b ^1 dev=false",
		"package.json:1 tool ^1 dev=true",
		"override @s/deep 3.0.0", "override tool ^1",
		"pkgs/a/package.json:1 b ^1 dev=false local",
		"pkgs/a/package.json:1 web ^2 dev=false",
		"pkgs/a/package.json:2 leaky npm:leaky@1 dev=false nick",
		"pkgs/a/package.json:2 fork t/fork dev=false git",
		"pkgs/a/package.json:2 archive https://files.example/a/-/a-1.0.0.tgz dev=false url",
		"override @s/deep 3.0.0", "override tool ^1",
	})
	testkit.Equal(t, len(inventory.Notes), 1)
}

func TestLockfilesCoverTheirManifests(t *testing.T) {
	for _, tree := range []files{npmWorkspace, yarnClassic, yarnBerry, pnpmWorkspace} {
		testkit.Equal(t, scanFiles(tree).Manifests, nil)
	}
}

func FuzzUnlockedPackageJSON(f *testing.F) { fuzzFile(f, unlockedJS, "package.json") }
