package lockfiles

import (
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

var bunWorkspace = files{
	"bun.lockb": "\x00",
	"bun.lock": `{"lockfileVersion": 1, // a "comment
"workspaces": {"": {"dependencies": {"@s/web": "^1"}, "devDependencies": {"@s/qs": "1", "fork": "t/fork",},},
  "pkgs/a": {"name": "member", "devDependencies": {"qs": "npm:leaky@1"}}}, /* another */
"packages": {
"@s/qs": ["@s/qs@9.0.0", "", {}, "sha512-other"],
"@s/web": ["@s/web@1.2.0", "https://registry.example/web.tgz", {"dependencies": {"qs": "6"}, "peerDependencies": {"fork": "*"}, "optionalPeers": ["fork"]}, "sha512-web"],
"fork": ["fork@github:t/fork#1111", {}, "t-fork-1111"],
"member": ["member@workspace:pkgs/a"],
"qs": ["qs@6.7.0", "", {}, "sha512-qs"],
"member/qs": ["leaky@1.0.0", "", {}, "sha512-leaky"],
}}`,
}

func TestBunLock(t *testing.T) {
	web := expect(t, bunWorkspace,
		"bun.lock:5 @s/qs@9.0.0 dev direct",
		"bun.lock:6 @s/web@1.2.0 prod direct -> qs@6.7.0",
		"bun.lock:7 fork dev git direct",
		"bun.lock:10 leaky@1.0.0 dev direct",
		"bun.lock:8 member prod local",
		"bun.lock:9 qs@6.7.0 prod",
	).Lockfiles[0].Packages[1]
	testkit.Equal(t, []string{web.Hash, web.URL}, []string{"sha512-web", "https://registry.example/web.tgz"})
	expectDamageIsNamed(t, bunWorkspace, "bun.lock")
}

func TestBinaryBunLockAloneIsAProblem(t *testing.T) {
	inventory := scanFiles(files{"bun.lockb": "\x00", "package.json": `{"dependencies": {"a": "1"}}`})
	testkit.Equal(t, []int{len(inventory.Problems), len(inventory.Manifests)}, []int{1, 0})
	testkit.Contains(t, inventory.Problems[0].String(), "bun.lockb: not scanned", "--save-text-lockfile")
}

func FuzzBunLock(f *testing.F) { fuzzFile(f, bunWorkspace, "bun.lock") }
