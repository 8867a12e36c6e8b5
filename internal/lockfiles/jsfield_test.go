package lockfiles

import (
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// These are faults that users of other scanners have reported.

func TestFieldCase1Alias(t *testing.T) {
	expect(t, files{
		"a/package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"nick": "npm:leaky@1.0.0"}}, "node_modules/nick": {"name": "leaky", "version": "1.0.0"}}}`,
		"b/package-lock.json": `{"lockfileVersion": 1, "dependencies": {"nick": {"version": "npm:leaky@1.0.0"}}}`,
		"c/yarn.lock":         "\"nick@npm:leaky@1.0.0\":\n  version \"1.0.0\"\n",
	},
		"a/package-lock.json:1 leaky@1.0.0 prod direct", "b/package-lock.json:1 leaky@1.0.0 prod direct", "c/yarn.lock:2 leaky@1.0.0 unknown direct")
}

func TestFieldCase2WorkspaceAndLink(t *testing.T) {
	expect(t, files{
		"a/package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"workspaces": ["pkgs/a"]},
			"node_modules/leaky": {"resolved": "pkgs/a", "link": true}, "pkgs/a": {"name": "leaky", "version": "1.0.0"}}}`,
		"b/yarn.lock":    "__metadata: {version: 8}\n\"leaky@workspace:.\":\n  version: 0.0.0-use.local\n  resolution: \"leaky@workspace:.\"\n",
		"c/package.json": `{"dependencies": {"leaky": "file:dir", "near": "link:../near"}}`,
		"c/yarn.lock": "inner@1:\n  version \"1.0.0\"\n\"leaky@file:dir\":\n  version \"1.0.0\"\n  dependencies:\n    inner \"1\"\n" +
			"\"near@link:../near\":\n  version \"0.0.0\"\n  uid \"\"\n",
	},
		"a/package-lock.json:2 leaky@1.0.0 prod local",
		"b/yarn.lock:3 leaky@0.0.0-use.local unknown local",
		"c/yarn.lock:2 inner@1.0.0 prod",
		"c/yarn.lock:4 leaky@1.0.0 prod local direct -> inner@1.0.0",
		"c/yarn.lock:8 near@0.0.0 prod local direct",
	)
}

func TestFieldCase3GitDependency(t *testing.T) {
	expect(t, files{"yarn.lock": `"leaky@git+https://git.example/t/leaky.git#v1":
  version "1.0.0"
  resolved "git+https://git.example/t/leaky.git#1111"
`}, "yarn.lock:2 leaky@1.0.0 unknown git direct")
}

func TestFieldCase4OddFieldTypes(t *testing.T) {
	expect(t, files{
		"a/package-lock.json": `{"lockfileVersion": 3, "packages": {"node_modules/leaky": {"version": "1.0.0", "license": ["ISC", "0BSD"]}}}`,
		"b/package-lock.json": `{"lockfileVersion": 1, "dependencies": {"leaky": {"version": "1.0.0", "resolved": false}}}`,
	}, "a/package-lock.json:1 leaky@1.0.0 prod direct", "b/package-lock.json:1 leaky@1.0.0 prod direct")
}

func TestFieldCase5BadEntry(t *testing.T) {
	expect(t, files{"package-lock.json": `{"lockfileVersion": 1, "dependencies": {"bad": {"version": "npm:"}, "leaky": {"version": "1.0.0"}}}`},
		"package-lock.json:1 leaky@1.0.0 prod direct", `problem package-lock.json:1: the entry "bad" has no readable name and version`)
}

func TestFieldCase6TwoDocuments(t *testing.T) {
	const tools = "---\nlockfileVersion: '9.0'\npackages:\n  pm-tool@9.0.0: {}\n"
	tree := files{"package.json": `{"dependencies": {"leaky": "1.0.0"}}`, "pnpm-lock.yaml": tools + `---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      leaky: {specifier: 1.0.0, version: 1.0.0}
packages:
  leaky@1.0.0: {}
snapshots:
  leaky@1.0.0: {}
`}
	expect(t, tree, "pnpm-lock.yaml:12 leaky@1.0.0 prod direct", "pnpm-lock.yaml:4 pm-tool@9.0.0 unknown")
	tree["pnpm-lock.yaml"] = tools
	testkit.Contains(t, strings.Join(describe(scanFiles(tree)), "\n"), "it lacks leaky")
}

func TestFieldCase7PeerVariants(t *testing.T) {
	for range 10 { // expect scans five times.
		expect(t, files{"pnpm-lock.yaml": `lockfileVersion: '9.0'
importers:
  a: {dependencies: {mid: {specifier: 1.0.0, version: 1.0.0(leaky@1.0.0)}}}
  b: {devDependencies: {mid: {specifier: 1.0.0, version: 1.0.0(leaky@2.0.0)}}}
packages: {mid@1.0.0: {}, leaky@1.0.0: {}, leaky@2.0.0: {}}
snapshots:
  mid@1.0.0(leaky@1.0.0): {optionalDependencies: {leaky: 1.0.0}}
  mid@1.0.0(leaky@2.0.0): {optionalDependencies: {leaky: 2.0.0}}
  leaky@1.0.0: {}
  leaky@2.0.0: {}
`},
			"pnpm-lock.yaml:5 leaky@1.0.0 prod",
			"pnpm-lock.yaml:5 leaky@2.0.0 dev",
			"pnpm-lock.yaml:5 mid@1.0.0 prod direct -> leaky@1.0.0 -> leaky@2.0.0",
		)
	}
}
