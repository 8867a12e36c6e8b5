package lockfiles

import (
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

var npmWorkspace = files{
	"package.json":        `{"workspaces": ["pkgs/*"], "dependencies": {"web": "^1.0.0"}, "devDependencies": {"lint": "1"}}`,
	"pkgs/a/package.json": `{"name": "member", "dependencies": {"nick": "npm:leaky@^1.0.0"}}`,
	"package-lock.json": `{"lockfileVersion": 3, "packages": {
"": {"workspaces": ["pkgs/*"]},
"node_modules/lint": {"version": "1.0.0", "dev": true, "dependencies": {"qs": "^7.0.0"}},
"node_modules/member": {"resolved": "pkgs/a", "link": true},
"node_modules/qs": {"version": "7.0.0", "dev": true},
"node_modules/web": {"version": "1.2.0", "license": ["ISC", "0BSD"], "dependencies": {"qs": "~6.7.0"}},
"node_modules/web/node_modules/qs": {
  "version": "6.7.0"},
"pkgs/a": {"name": "member", "version": "1.0.0", "dependencies": {"nick": "npm:leaky@^1.0.0"}},
"pkgs/a/node_modules/nick": {"name": "leaky", "version": "1.0.0"}}}`,
}

func TestPackageLockWithWorkspaceAndAlias(t *testing.T) {
	inventory := expect(t, npmWorkspace,
		"package-lock.json:10 leaky@1.0.0 prod direct",
		"package-lock.json:3 lint@1.0.0 dev direct -> qs@7.0.0",
		"package-lock.json:9 member@1.0.0 prod local",
		"package-lock.json:8 qs@6.7.0 prod",
		"package-lock.json:5 qs@7.0.0 dev",
		"package-lock.json:6 web@1.2.0 prod direct -> qs@6.7.0",
	)
	testkit.Equal(t, inventory.Lockfiles[0].Packages[0].Declarations, []model.Declaration{
		{Manifest: "pkgs/a/package.json", Workspace: "member", Alias: "nick", Range: "npm:leaky@^1.0.0", Group: "dependencies"},
	})
	expectDamageIsNamed(t, npmWorkspace, "package-lock.json")
}

func TestPackageLockAloneKnowsItsWorkspace(t *testing.T) {
	expect(t, files{"npm-shrinkwrap.json": `{"lockfileVersion": 3, "packages": {"": {"workspaces": ["pkgs/a"], "dependencies": {"dir": "file:../dir"}},
"node_modules/leaky": {"resolved": "pkgs/a", "link": true}, "node_modules/dir": {"resolved": "../dir", "link": true},
"pkgs/a": {"name": "leaky", "version": "1.0.0"},
"../dir": {"version": "0.1.0", "dependencies": {"inner": "1"}},
"../dir/node_modules/inner": {"version": "1.0.0"}}}`},
		"npm-shrinkwrap.json:4 dir@0.1.0 prod local direct -> inner@1.0.0",
		"npm-shrinkwrap.json:5 inner@1.0.0 prod",
		"npm-shrinkwrap.json:3 leaky@1.0.0 prod local",
	)
}

func TestPackageLockVersion1(t *testing.T) {
	expect(t, files{"package-lock.json": `{"lockfileVersion": 1, "dependencies": {
"bad": {"version": "npm:"},
"nick": {"version": "npm:@scope/leaky@1.0.0", "resolved": false, "requires": {"inner": "2"}, "dependencies": {
  "inner": {"version": "2.0.0", "dev": true}}},
"fork": {"version": "git+https://git.example/t/fork.git#1111"},
"folder": {"version": "file:folder"}}}`},
		"package-lock.json:3 @scope/leaky@1.0.0 prod direct -> inner@2.0.0",
		"package-lock.json:6 folder prod local",
		"package-lock.json:5 fork prod git direct",
		"package-lock.json:4 inner@2.0.0 dev",
		`problem package-lock.json:2: the entry "bad" has no readable name and version`,
	)
}

func TestPackageLockSources(t *testing.T) {
	expect(t, files{"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"archive": "https://files.example/archive-1.0.0.tgz"}},
"node_modules/archive": {"version": "1.0.0", "resolved": "https://files.example/archive-1.0.0.tgz"},
"node_modules/fork": {"version": "1.0.0", "resolved": "git+ssh://git@git.example/t/fork.git#1111"},
"node_modules/mirrored": {"version": "1.0.0", "resolved": "https://registry.example/download/mirrored/1.0.0/abc"},
"node_modules/twice": {"version": "9.0.0", "version": "1.0.0"}}}`},
		"package-lock.json:2 archive@1.0.0 prod url direct",
		"package-lock.json:3 fork@1.0.0 prod git",
		"package-lock.json:4 mirrored@1.0.0 prod",
		"package-lock.json:5 twice@1.0.0 prod",
	)
}

func TestPackageLockThatLacksADirectDependency(t *testing.T) {
	expect(t, files{"package.json": `{"dependencies": {"added": "1"}, "optionalDependencies": {"maybe": "1"}}`, "package-lock.json": `{"lockfileVersion": 3}`},
		"problem package-lock.json: is out of date or truncated: it lacks added, which package.json asks for; regenerate it")
}

func FuzzPackageLock(f *testing.F) { fuzzFile(f, npmWorkspace, "package-lock.json") }
func FuzzPackageJSON(f *testing.F) { fuzzFile(f, npmWorkspace, "package.json") }
