package lockfiles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

var cargoWorkspace = files{
	"Cargo.toml": `[workspace]
members = ["crates/*"]
[workspace.dependencies]
old = { package = "rand", version = "0.7" }
`,
	"crates/app/Cargo.toml": `[package]
name = "app"
[dependencies]
old.workspace = true
[target.'cfg(unix)'.dev-dependencies]
rand = "0.8"
fork = { git = "https://git.example/fork" }
`,
	"Cargo.lock": `version = 4

[[package]]
name = "app"
version = "0.1.0"
dependencies = ["fork", "rand 0.7.3", "rand 0.8.5"]

[[package]]
name = "fork"
version = "1.0.0"
source = "git+https://git.example/fork#1111"

[[package]]
name = "libc"
version = "0.2.0"
source = "registry+https://github.com/rust-lang/crates.io-index"

[[package]]
name = "rand"
version = "0.7.3"
source = "registry+https://github.com/rust-lang/crates.io-index"
dependencies = ["libc"]

[[package]]
name = "rand"
version = "0.8.5"
source = "registry+https://github.com/rust-lang/crates.io-index"
`,
}

func TestCargoWorkspace(t *testing.T) {
	expect(t, cargoWorkspace,
		"Cargo.lock:5 app@0.1.0 prod local",
		"Cargo.lock:10 fork@1.0.0 dev git direct",
		"Cargo.lock:15 libc@0.2.0 prod",
		"Cargo.lock:20 rand@0.7.3 prod direct -> libc@0.2.0",
		"Cargo.lock:26 rand@0.8.5 dev direct",
	)
	expectDamageIsNamed(t, cargoWorkspace, "Cargo.lock")
}

func TestCargoLockVersion1WithoutManifest(t *testing.T) {
	inventory := expect(t, files{"Cargo.lock": `[root]
name = "app"
version = "0.1.0"
dependencies = ["leaky 1.0.0 (registry+https://github.com/rust-lang/crates.io-index)"]
[[package]]
name = "leaky"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
[metadata]
"checksum leaky 1.0.0 (registry+https://github.com/rust-lang/crates.io-index)" = "abc"
`},
		"Cargo.lock:3 app@0.1.0 unknown local -> leaky@1.0.0",
		"Cargo.lock:7 leaky@1.0.0 unknown direct",
	)
	if hash := inventory.Lockfiles[0].Packages[1].Hash; hash != "abc" {
		t.Errorf("hash = %q", hash)
	}
}

func TestCargoLockThatLacksADirectDependency(t *testing.T) {
	expect(t, files{
		"Cargo.toml": "[package]\nname = \"app\"\n[dependencies]\nadded = \"1\"\n",
		"Cargo.lock": "[[package]]\nname = \"app\"\nversion = \"0.1.0\"\n",
	},
		"Cargo.lock:3 app@0.1.0 prod local",
		"problem Cargo.lock: is out of date or truncated: it lacks added, which Cargo.toml asks for; regenerate it")
}

func TestCargoLockWithEndlessCopiesOfACrate(t *testing.T) {
	entry := "[[package]]\nname = \"a\"\nversion = \"1.0.0\"\ndependencies = [\"a 1.0.0\"]\n"
	testkit.Equal(t, len(scanFiles(files{"Cargo.lock": strings.Repeat(entry, 256)}).Problems), 0)
	testkit.Contains(t, fmt.Sprint(scanFiles(files{"Cargo.lock": strings.Repeat(entry, 257)}).Problems), "lists a more often than the limit of 256 times")
}

func FuzzCargoLock(f *testing.F) { fuzzFile(f, cargoWorkspace, "Cargo.lock") }
func FuzzCargoTOML(f *testing.F) { fuzzFile(f, cargoWorkspace, "Cargo.toml") }
