package registry_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
	"github.com/org/agent-audit/internal/version"
)

// Each package manager downloads the sample library and its leaf, from a registry that wants a
// credential. Go is the exception: it sends none over plain HTTP.
func TestPackageManagersUseWhatPrepareGives(t *testing.T) {
	for ecosystem, c := range map[model.Ecosystem]struct {
		command, authorization, result, want string
		files                                pairs
	}{
		model.NPM: {"npm install --ignore-scripts --no-audit --no-update-notifier", "Bearer key", "node_modules/leaf/package.json", "1.0.0",
			pairs{"package.json": `{"dependencies":{"@acme/lib":"^1"}}`}},
		model.PyPI: {"uv pip install --no-config --no-python-downloads --target out my-lib", "Basic bWU6a2V5", "out/leaf-1.0.0.dist-info/METADATA", "leaf", nil},
		model.Go: {"go get example.com/Lib@latest", "", "go.mod", "example.com/Lib v1.10.0",
			pairs{"go.mod": "module app\ngo 1.21\n"}},
		model.Cargo: {"cargo fetch", "key", "Cargo.lock", `name = "lf"`,
			pairs{"Cargo.toml": "[package]\nname='app'\n[dependencies]\nMy_lib='1'", "src/lib.rs": ""}},
	} {
		t.Run(string(ecosystem), func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(c.command)
			testkit.Tool(t, words[0])
			server := serveSamples(t)
			server.Authorization = c.authorization
			options := server.Options()
			options.NPMToken, options.CargoToken = "key", "key"
			options.PyPIIndexes[0] = strings.Replace(options.PyPIIndexes[0], "//", "//me:key@", 1)

			scratch, err := new(sandbox.Launcher).Scratch()
			testkit.Must(t, err)
			defer scratch.Close()
			for name, text := range c.files {
				testkit.Must(t, scratch.Write(name, []byte(text)))
			}
			env, err := registry.NewSettings(options).Prepare(scratch, ecosystem)
			testkit.Must(t, err)
			output, err := scratch.Run(t.Context(), sandbox.Command{Program: words[0], Args: words[1:], Env: env})
			testkit.Must(t, err)
			if output.ExitCode != 0 {
				t.Fatal(string(output.Stderr))
			}
			result, _ := fs.ReadFile(scratch.FS(), c.result)
			testkit.Contains(t, string(result), c.want)
		})
	}
}

func TestRealPackagesFromTheMachinesOwnRegistries(t *testing.T) {
	client := clientOf(registry.NewSettings(registry.Options{Environ: os.Environ()}), t.TempDir())
	for ecosystem, c := range map[model.Ecosystem]struct{ tool, name, version, needs, file string }{
		model.NPM:   {"npm", "@babel/code-frame", "7.10.4", "@babel/highlight", "lib/index.js"},
		model.PyPI:  {"uv", "requests", "2.25.1", "urllib3", "requests/api.py"},
		model.Go:    {"go", "github.com/spf13/cobra", "v1.8.0", "github.com/spf13/pflag", "command.go"},
		model.Cargo: {"cargo", "serde_json", "1.0.100", "itoa", "src/lib.rs"},
		model.Maven: {"mvn", "junit:junit", "4.12", "", "org/junit/Test.java"},
	} {
		t.Run(string(ecosystem), func(t *testing.T) {
			t.Parallel()
			testkit.Tool(t, c.tool)
			p := packageOf(t, client, ecosystem, c.name)
			testkit.Equal(t, p.Find(c.version) != nil && version.Compare(ecosystem, p.Latest, c.version) > 0, true)
			old := model.Release{Ecosystem: ecosystem, Name: c.name, Version: c.version}
			if c.needs != "" {
				needs, err := client.Requirements(t.Context(), old)
				testkit.Must(t, err)
				testkit.Equal(t, slices.ContainsFunc(needs, func(r registry.Requirement) bool { return r.Name == c.needs }), true)
			}
			tree, err := client.Source(t.Context(), old)
			testkit.Must(t, err)
			_, err = fs.Stat(tree, c.file)
			testkit.Must(t, err)
		})
	}
}
