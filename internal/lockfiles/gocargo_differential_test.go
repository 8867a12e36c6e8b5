package lockfiles

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// onCheckouts runs a comparison on the given folders and on those in AGENT_AUDIT_CHECKOUTS, a list
// like PATH, that have the lockfile. The real tools run there, so name only checkouts that you trust.
func onCheckouts(t *testing.T, lockfile string, dirs []string, compare func(t *testing.T, dir string, scopes map[string]model.Scope)) {
	for _, dir := range filepath.SplitList(os.Getenv("AGENT_AUDIT_CHECKOUTS")) {
		if _, err := os.Stat(filepath.Join(dir, lockfile)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { compare(t, dir, scopesOnDisk(t, dir, lockfile)) })
	}
}

func scopesOnDisk(t *testing.T, dir, lockfile string) map[string]model.Scope {
	inventory := Scan(os.DirFS(dir), Options{Only: lockfile})
	testkit.Equal(t, inventory.Problems, nil)
	scopes := map[string]model.Scope{}
	for _, read := range inventory.Lockfiles {
		for _, p := range read.Packages {
			if p.Source != model.Local && p.Name != "stdlib" {
				scopes[p.Label()] = p.Scope
			}
		}
	}
	if len(scopes) == 0 {
		t.Fatal("no package was read")
	}
	return scopes
}

func sortedOutput(t *testing.T, dir, program string, args ...string) []string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr, command.Env = dir, &stderr, append(os.Environ(), "GOWORK=off")
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(strings.SplitSeq(string(out), "\n"))), func(line string) bool { return line == "" })
}

// Every module that the go command compiles must be read, and every module read must be at the
// version that it selects. go.mod also lists those for other systems and build tags.
func TestGoModAgreesWithGoList(t *testing.T) {
	goTool := testkit.Tool(t, "go")
	const label = `{{if not .Main}}{{with or .Replace .}}{{if .Version}}{{.Path}}@{{.Version}}{{end}}{{end}}{{end}}`
	dirs := []string{testkit.Root(), testkit.Root("testdata", "sample", "gateway")}
	onCheckouts(t, "go.mod", dirs, func(t *testing.T, dir string, scopes map[string]model.Scope) {
		compiled := sortedOutput(t, dir, goTool, "list", "-deps", "-test", "-f", "{{with .Module}}"+label+"{{end}}", "./...")
		selected := sortedOutput(t, dir, goTool, "list", "-m", "-e", "-f", label, "all")
		for _, module := range compiled {
			if scopes[module] == "" {
				t.Errorf("%s is compiled but was not read", module)
			}
		}
		for module := range scopes {
			if !slices.Contains(selected, module) {
				t.Errorf("%s was read but is not selected", module)
			}
		}
		t.Logf("%d modules read, %d compiled here, %d in the module graph", len(scopes), len(compiled), len(selected))
	})
}

// cargoTree gives the crates that Cargo builds for any target, with all features on.
func cargoTree(t *testing.T, cargo, dir string) map[string]model.Scope {
	scopes := map[string]model.Scope{}
	for _, pass := range []struct {
		edges string
		scope model.Scope
	}{{"normal,build,dev", model.Dev}, {"normal,build", model.Prod}} {
		for _, line := range sortedOutput(t, dir, cargo,
			"tree", "--locked", "--workspace", "--all-features", "--target=all", "--prefix=none", "--edges="+pass.edges) {
			if words := strings.Fields(line); !strings.Contains(line, " (/") {
				scopes[words[0]+"@"+strings.TrimPrefix(words[1], "v")] = pass.scope
			}
		}
	}
	return scopes
}

// Cargo.lock does not record features. So it also holds optional crates that nothing turns on, and
// a crate that only a development feature turns on counts as production: never the other way round.
func TestCargoLockAgreesWithCargoTree(t *testing.T) {
	cargo := testkit.Tool(t, "cargo")
	dirs := []string{testkit.Root("testdata", "sample", "logtool")}
	onCheckouts(t, "Cargo.lock", dirs, func(t *testing.T, dir string, scopes map[string]model.Scope) {
		built := cargoTree(t, cargo, dir)
		var cautious []string
		for _, label := range slices.Sorted(maps.Keys(built)) {
			if got, want := scopes[label], built[label]; got == model.Prod && want == model.Dev {
				cautious = append(cautious, label)
			} else if got != want {
				t.Errorf("%s has scope %q, want %s", label, got, want)
			}
		}
		t.Logf("%d crates read, %d built; production here and development for Cargo: %v", len(scopes), len(built), cautious)
	})
}

// Cargo picks the newest format that the project's Rust version reads.
func TestEachCargoLockVersionAsCargoWritesIt(t *testing.T) {
	cargo := testkit.Tool(t, "cargo")
	for rust, sign := range map[string]string{"1.40": "[metadata]", "1.41": "\nchecksum = ", "1.53": "version = 3\n", "1.83": "version = 4\n"} {
		dir := files{"src/lib.rs": "", "Cargo.toml": `[package]
name = "app"
version = "0.1.0"
rust-version = "` + rust + `"
[dependencies]
old = { package = "itoa", version = "=0.4.8" }
[dev-dependencies]
itoa = "=1.0.1"
fxhash = "=0.2.1"
`}.Dir(t)
		sortedOutput(t, dir, cargo, "generate-lockfile")
		text, err := os.ReadFile(filepath.Join(dir, "Cargo.lock"))
		testkit.Must(t, err)
		testkit.Contains(t, string(text), sign)
		testkit.Equal(t, scopesOnDisk(t, dir, "Cargo.lock"), cargoTree(t, cargo, dir))
	}
}
