package lockfiles

import (
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

var pnpmWorkspace = files{
	"package.json":        `{"dependencies": {"web": "catalog:", "member": "workspace:*"}}`,
	"pnpm-workspace.yaml": "packages:\n- pkgs/*\n",
	"pkgs/a/package.json": `{"name": "member", "devDependencies": {"nick": "npm:@s/leaky@1", "fork": "t/fork"}}`,
	"pnpm-lock.yaml": `lockfileVersion: '9.0'
catalogs:
  default:
    web: {specifier: ^1.0.0, version: 1.2.0}
importers:
  .:
    dependencies:
      member: {specifier: 'workspace:*', version: 'link:pkgs/a'}
      web: {specifier: 'catalog:', version: 1.2.0(patch_hash=11)}
  pkgs/a:
    devDependencies:
      fork: {specifier: t/fork, version: 'https://codeload.git.example/t/fork/tar.gz/1111'}
      nick: {specifier: 'npm:@s/leaky@1', version: '@s/leaky@1.0.0'}
packages:
  '@s/leaky@1.0.0':
    resolution: {integrity: sha512-leaky, tarball: https://registry.example/leaky.tgz}
  fork@https://codeload.git.example/t/fork/tar.gz/1111:
    resolution: {tarball: https://codeload.git.example/t/fork/tar.gz/1111}
    version: 1.0.0
  qs@6.7.0: {}
  web@1.2.0: {}
snapshots:
  '@s/leaky@1.0.0': {}
  fork@https://codeload.git.example/t/fork/tar.gz/1111: {}
  qs@6.7.0: {}
  web@1.2.0(patch_hash=11):
    dependencies:
      qs: 6.7.0
`,
}

func TestPNPMVersion9(t *testing.T) {
	packages := expect(t, pnpmWorkspace,
		"pnpm-lock.yaml:15 @s/leaky@1.0.0 dev direct",
		"pnpm-lock.yaml:19 fork@1.0.0 dev git direct",
		"pnpm-lock.yaml:8 member prod local direct",
		"pnpm-lock.yaml:20 qs@6.7.0 prod",
		"pnpm-lock.yaml:21 web@1.2.0 prod direct -> qs@6.7.0",
	).Lockfiles[0].Packages
	testkit.Equal(t, []string{packages[0].Hash, packages[0].URL}, []string{"sha512-leaky", "https://registry.example/leaky.tgz"})
	testkit.Equal(t, append(packages[0].Declarations, packages[4].Declarations...), []model.Declaration{
		{Manifest: "pkgs/a/package.json", Workspace: "member", Alias: "nick", Range: "npm:@s/leaky@1", Group: "devDependencies", Dev: true},
		{Manifest: "pnpm-workspace.yaml", Range: "^1.0.0", Group: "dependencies"},
	})
	expectDamageIsNamed(t, pnpmWorkspace, "pnpm-lock.yaml")
}

var pnpmVersion5 = files{"pnpm-lock.yaml": `lockfileVersion: 5.4
specifiers: {'@s/a_b': ^1}
dependencies: {'@s/a_b': 1.0.0_@s+peer@2.0.0}
devDependencies: {fork: git.example/t/fork/1111}
packages:
  /@s/a_b/1.0.0_@s+peer@2.0.0:
    dependencies: {nick: /7zip/1.0.0}
  /7zip/1.0.0: {}
  git.example/t/fork/1111:
    resolution: {type: git, repo: 'https://git.example/t/fork', commit: '1111'}
    name: fork
    version: 3.0.0
`}

func TestPNPMVersions5And6(t *testing.T) {
	want := []string{
		"pnpm-lock.yaml:8 7zip@1.0.0 prod",
		"pnpm-lock.yaml:6 @s/a_b@1.0.0 prod direct -> 7zip@1.0.0",
		"pnpm-lock.yaml:12 fork@3.0.0 dev git direct",
	}
	expect(t, pnpmVersion5, want...)
	expect(t, files{"pnpm-lock.yaml": `lockfileVersion: '6.0'

dependencies: {'@s/a_b': {specifier: ^1, version: 1.0.0(@s/peer@2.0.0)}}
devDependencies: {fork: {specifier: t/fork, version: git.example/t/fork/1111}}
packages:
  /@s/a_b@1.0.0(@s/peer@2.0.0):
    dependencies: {nick: /7zip@1.0.0}
  /7zip@1.0.0: {}
  git.example/t/fork/1111:
    resolution: {tarball: 'https://codeload.git.example/t/fork/tar.gz/1111'}
    name: fork
    version: 3.0.0
`}, want...)
}

func TestPNPMLockThatLacksAMember(t *testing.T) {
	const empty, manifest = "lockfileVersion: '9.0'\n", `{"dependencies": {"added": "1"}}`
	expect(t, files{
		"pnpm-lock.yaml": empty, "pnpm-workspace.yaml": "packages: ['*']", "new/package.json": manifest,
		"own/package.json":   `{"dependencies": {"a": "1"}}`,
		"own/pnpm-lock.yaml": "lockfileVersion: 5.4\ndependencies: {a: 1.0.0}\npackages: {/a/1.0.0: {}}",
	},
		"own/pnpm-lock.yaml:3 a@1.0.0 prod direct",
		"problem pnpm-lock.yaml: is out of date or truncated: it lacks added, which new/package.json asks for; regenerate it")
}

func FuzzPNPMLock(f *testing.F) {
	f.Add(pnpmVersion5["pnpm-lock.yaml"])
	fuzzFile(f, pnpmWorkspace, "pnpm-lock.yaml")
}
