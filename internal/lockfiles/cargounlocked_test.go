package lockfiles

import (
	"fmt"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

var unlockedCargoWorkspace = files{
	"Cargo.toml": `[workspace]
members = ["App"]
exclude = ["apart"]
resolver = "3"
package.rust-version = "1.85"
[workspace.dependencies]
old = { package = "rand", version = "0.7", default-features = false, features = ["std"] }
[patch.crates-io]
mended = { git = "https://git.example/mended" }
`,
	"App/Cargo.toml": `[package]
name = "app"
[dependencies]
old = { workspace = true, optional = true, features = ["log"] }
near = { path = "../near", version = "1" }
mended = "1"
inner = { version = "1", registry = "company" }
[target.'cfg(unix)'.dev-dependencies.rand]
version = "0.8"
[features]
fast = ["dep:old", "old?/simd"]
`,
	"near/Cargo.toml":  "[package]\nname = \"near\"\n[build-dependencies]\nfork = { git = \"https://git.example/fork\" }\n",
	"apart/Cargo.toml": "[package]\nname = \"apart\"\nrust-version = \"1.60\"\n[dependencies]\nleaky = \"1\"\n",
}

func TestCargoManifestsWithoutLockfile(t *testing.T) {
	var got []string
	for _, manifest := range expect(t, unlockedCargoWorkspace).Manifests {
		got = append(got, manifest.Path+" rust="+manifest.Runtime)
		for _, r := range manifest.Requests {
			got = append(got, fmt.Sprintf("%s:%d %s %q source=%s alias=%s member=%s dev=%t defaults=%t %v",
				r.Manifest, r.Line, r.Name, r.Range, r.Source, r.Alias, r.Workspace, r.Dev, !r.NoDefaultFeatures, r.Features))
		}
	}
	testkit.Equal(t, got, []string{
		"Cargo.toml rust=1.85",
		`Cargo.toml:7 rand "0.7" source= alias=old member=app dev=false defaults=false [std simd log]`,
		`App/Cargo.toml:5 near "1" source=local alias= member=app dev=false defaults=true []`,
		`App/Cargo.toml:6 mended "1" source=git alias= member=app dev=false defaults=true []`,
		`App/Cargo.toml:7 inner "1" source=url alias= member=app dev=false defaults=true []`,
		`App/Cargo.toml:9 rand "0.8" source= alias= member=app dev=true defaults=true []`,
		`near/Cargo.toml:4 fork "" source=git alias= member=near dev=false defaults=true []`,
		"apart/Cargo.toml rust=",
		`apart/Cargo.toml:5 leaky "1" source= alias= member= dev=false defaults=true []`,
	})
}

func TestCargoManifestsThatCannotBeUsed(t *testing.T) {
	expect(t, files{"Cargo.toml": "[package]\nname = \"a\"\n[dependencies]\nb.workspace = true\n", "cut/Cargo.toml": "[package]\n"},
		"problem Cargo.toml:4: inherits b, which no workspace in the scanned folder declares",
		"problem cut/Cargo.toml: names no package and no workspace; the file may be truncated")
}

func TestCargoLockCoversItsManifests(t *testing.T) {
	testkit.Equal(t, len(scanFiles(cargoWorkspace).Manifests), 0)
}

func FuzzUnlockedCargoTOML(f *testing.F) { fuzzFile(f, unlockedCargoWorkspace, "App/Cargo.toml") }
