package lockfiles

import (
	"maps"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

var yarnClassic = files{
	"package.json":        `{"workspaces": ["pkgs/*"], "dependencies": {"@s/web": "^1.0.0", "member": "1"}, "devDependencies": {"tool": "1"}}`,
	"pkgs/a/package.json": `{"name": "member", "dependencies": {"nick": "npm:leaky@^1"}, "peerDependencies": {"tool": "1"}}`,
	"yarn.lock": `# yarn lockfile v1

"@s/web@^1.0.0":
  version "1.2.0"
  resolved "https://registry.example/@s/web/-/web-1.2.0.tgz#11"
  integrity sha512-web
  dependencies:
    qs ">= 6 < 7"
  optionalDependencies:
    absent "1"

"nick@npm:leaky@^1":
  version "1.0.0"

"qs@>= 6 < 7", qs@^6.1.0:
  version "6.7.0"

tool@1:
  version "1.0.0"
  dependencies:
    qs "^6.1.0"
    version "^1"

version@^1:
  version "1.1.0"
`,
}

func TestYarnClassic(t *testing.T) {
	tree := maps.Clone(yarnClassic)
	lockfile := expect(t, tree,
		"yarn.lock:4 @s/web@1.2.0 prod direct -> qs@6.7.0",
		"yarn.lock:13 leaky@1.0.0 prod direct",
		"yarn.lock:16 qs@6.7.0 prod",
		"yarn.lock:19 tool@1.0.0 dev direct -> qs@6.7.0 -> version@1.1.0",
		"yarn.lock:25 version@1.1.0 dev",
	).Lockfiles[0]
	web := lockfile.Packages[0]
	testkit.Equal(t, []string{string(lockfile.Manager), web.Hash, web.URL, web.Dependencies[0].Range},
		[]string{"yarn", "sha512-web", "https://registry.example/@s/web/-/web-1.2.0.tgz#11", ">= 6 < 7"})
	testkit.Equal(t, lockfile.Packages[1].Declarations, []model.Declaration{
		{Manifest: "pkgs/a/package.json", Workspace: "member", Alias: "nick", Range: "npm:leaky@^1", Group: "dependencies"},
	})

	// Classic has no closing mark: a cut at the end of a line shows only if something that is left needs what is gone.
	tree["package.json"] = strings.Replace(tree["package.json"], `"tool": "1"`, `"tool": "1", "version": "^1"`, 1)
	expectDamageIsNamed(t, tree, "yarn.lock")
}

func TestYarnLockAgainstAChangedRange(t *testing.T) {
	const lock = "a@^1.0.0:\n  version \"1.2.0\"\n"
	expect(t, files{"package.json": `{"dependencies": {"a": "^1.1.0"}}`, "yarn.lock": lock}, "yarn.lock:2 a@1.2.0 prod direct")
	expect(t, files{"package.json": `{"dependencies": {"a": "^2.0.0"}}`, "yarn.lock": lock}, "yarn.lock:2 a@1.2.0 unknown",
		"problem yarn.lock: is out of date or truncated: it lacks a, which package.json asks for; regenerate it")
}

func TestYarnLockThatGivesNothing(t *testing.T) {
	expect(t, files{"package.json": "{}", "yarn.lock": "# yarn lockfile v1\n"})
	expect(t, files{"yarn.lock": "# yarn lockfile v1\n"},
		"problem yarn.lock: lists no package and has no package.json beside it; the file may be truncated")
	testkit.Equal(t, len(scanFiles(files{"package.json": "{}", "yarn.lock": "# v1\ra@1:\r  version \"1.0.0\"\r"}).Problems), 1)
}

var yarnBerry = files{
	"package.json": `{"name": "app", "workspaces": ["pkgs/*"], "dependencies": {"web": "catalog:"},
		"devDependencies": {"fork": "https://git.example/fork.git"}, "resolutions": {"web/qs": "6.7.0"}}`,
	"pkgs/a/package.json": `{"name": "member", "devDependencies": {"nick": "npm:leaky@^1", "qs": "^6.0.0"}}`,
	".yarnrc.yml":         "catalog:\n  web: ^1.0.0\n",
	"yarn.lock": `__metadata:
  version: 8
"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    fork: "https://git.example/fork.git"
    web: "catalog:"
  linkType: soft
"fork@https://git.example/fork.git":
  version: 1.0.0
  resolution: "fork@https://git.example/fork.git#commit=1111"
  linkType: hard
"nick@npm:leaky@^1":
  version: 1.0.0
  resolution: "leaky@npm:1.0.0"
  linkType: hard
"nick@patch:nick@npm%3Aleaky@^1#optional!builtin<compat/leaky>":
  version: 1.0.0
  resolution: "leaky@patch:leaky@npm%3A1.0.0#optional!builtin<compat/leaky>::version=1.0.0&hash=11"
  linkType: hard
"qs@npm:6.7.0":
  version: 6.7.0
  resolution: "qs@npm:6.7.0::__archiveUrl=https%3A%2F%2Fregistry.example%2Fqs.tgz"
  checksum: 10/aa
  linkType: hard
"qs@npm:^6.0.0":
  version: 6.9.0
  resolution: "qs@npm:6.9.0"
  linkType: hard
"web@npm:^1.0.0":
  version: 1.2.0
  resolution: "web@npm:1.2.0"
  dependencies:
    qs: "npm:^6.0.0"
  linkType: hard
`,
}

func TestYarnBerry(t *testing.T) {
	lockfile := expect(t, yarnBerry,
		"yarn.lock:4 app@0.0.0-use.local prod local",
		"yarn.lock:11 fork@1.0.0 dev git direct",
		"yarn.lock:15 leaky@1.0.0 dev direct",
		"yarn.lock:23 qs@6.7.0 prod",
		"yarn.lock:28 qs@6.9.0 dev direct",
		"yarn.lock:32 web@1.2.0 prod direct -> qs@6.7.0",
	).Lockfiles[0]
	qs := lockfile.Packages[3]
	testkit.Equal(t, []string{string(lockfile.Manager), qs.Hash, qs.URL}, []string{"yarn-berry", "10/aa", "https://registry.example/qs.tgz"})
	testkit.Equal(t, lockfile.Packages[5].Declarations, []model.Declaration{{Manifest: ".yarnrc.yml", Range: "^1.0.0", Group: "dependencies"}})
	expectDamageIsNamed(t, yarnBerry, "yarn.lock")
}

func FuzzYarnClassic(f *testing.F) { fuzzFile(f, yarnClassic, "yarn.lock") }
func FuzzYarnBerry(f *testing.F)   { fuzzFile(f, yarnBerry, "yarn.lock") }
