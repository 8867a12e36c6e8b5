package tools_test

import (
	"context"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// depend puts one package into the graph, and gives the number of downloads so far.
func (b bench) depend(ecosystem model.Ecosystem, p model.Package) *int {
	b.Result.Lockfiles = []model.Lockfile{{Path: "lock", Ecosystem: ecosystem, Packages: []model.Package{p}}}
	downloads := new(int)
	b.Download = func(context.Context, model.Release) (fs.FS, error) {
		*downloads++
		return fstest.MapFS{"lib/a": {Data: []byte("published")}, ".npmrc": {Data: []byte(canary)}}, nil
	}
	return downloads
}

func TestWhichCopyOfADependencyIsRead(t *testing.T) {
	const pnpm, site = "node_modules/.pnpm/@s+p@1.0.0_peer/node_modules/@s/p/", ".venv/lib/python3.12/site-packages/"
	for name, c := range map[string]struct {
		ecosystem   model.Ecosystem
		name, want  string
		files, home testkit.Files
	}{
		"npm":           {model.NPM, "p", "installed", testkit.Files{"node_modules/p/package.json": `{"name":"p","version":"1.0.0"}`, "node_modules/p/lib/a": "installed"}, nil},
		"other version": {model.NPM, "p", "published", testkit.Files{"node_modules/p/package.json": `{"name":"p","version":"2.0.0"}`, "node_modules/p/lib/a": "installed"}, nil},
		"pnpm":          {model.NPM, "@s/p", "installed", testkit.Files{pnpm + "package.json": `{"name":"@s/p","version":"1.0.0"}`, pnpm + "lib/a": "installed"}, nil},
		"environment":   {model.PyPI, "my-p", "installed", testkit.Files{site + "My_P-1.0.0.dist-info/RECORD": "lib/a,,\n../../bin/p,,\n", site + "lib/a": "installed", site + "lib/other": canary}, nil},
		"Go vendor":     {model.Go, "a.example/p", "installed", testkit.Files{"vendor/modules.txt": "# a.example/p v1.0.0\n", "vendor/a.example/p/lib/a": "installed"}, nil},
		"Go cache":      {model.Go, "a.example/P", "cached", nil, testkit.Files{"go/pkg/mod/a.example/!p@v1.0.0/lib/a": "cached"}},
		"Cargo vendor":  {model.Cargo, "p", "installed", testkit.Files{"vendor/p/Cargo.toml": "[package]\nname='p'\nversion='1.0.0'", "vendor/p/lib/a": "installed"}, nil},
		"Cargo cache":   {model.Cargo, "p", "cached", nil, testkit.Files{".cargo/registry/src/index-1/p-1.0.0/lib/a": "cached"}},
		"Maven":         {model.Maven, "org.example:p", "published", nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			dir, home := testkit.Files{".gitignore": "node_modules\n.venv\n"}.Dir(t), c.home.Dir(t)
			c.files.Write(t, dir)
			b := newBench(t, dir, "")
			b.Getenv = func(name string) string { return map[string]string{"HOME": home}[name] }
			downloads := b.depend(c.ecosystem, model.Package{Name: c.name, Version: "1.0.0"})
			root := "dep:" + c.name + "@1.0.0"
			testkit.Contains(t, b.call("read_file", input{"path": root + "/lib/a"}), "1:"+c.want)
			testkit.Contains(t, b.call("glob", input{"pattern": root + "/lib/*"}), "<untrusted>\n"+root+"/lib/a\n</untrusted>")
			testkit.Contains(t, b.call("grep", input{"pattern": c.want, "path": root}), root+"/lib/a\n1:"+c.want)
			testkit.Contains(t, b.call("grep", input{"pattern": canary, "path": root}), "No match.")
			_, err := b.CheckQuote(t.Context(), "test", model.Evidence{Path: root + "/lib/a", Line: 1, Quote: c.want})
			testkit.Must(t, err)
			for _, name := range []string{root + "/.npmrc", root + "/../../.gitignore", "dep:" + c.name + "@2.0.0/lib/a", "dep:other@1.0.0/lib/a"} {
				testkit.Contains(t, b.call("read_file", input{"path": name}), "error: denied")
			}
			testkit.Equal(t, *downloads, strings.Count(c.want, "published"))
			// Only a copy in the project can change under a cached verdict.
			recorded := false
			for _, look := range b.Record() {
				recorded = recorded || look.Tool == "check_quote"
			}
			testkit.Equal(t, recorded, c.want == "installed")
		})
	}
}

func TestALinkedPackageDoesNotOpenIgnoredFiles(t *testing.T) {
	dir := testkit.Files{".gitignore": "local.txt", "local.txt": canary, "package.json": `{"name":"p","version":"1.0.0"}`}.Dir(t)
	link(t, dir, "node_modules/p", "..")
	b := newBench(t, dir, "")
	b.depend(model.NPM, model.Package{Name: "p", Version: "1.0.0"})
	testkit.Contains(t, b.call("read_file", input{"path": "dep:p@1.0.0/local.txt"}), "does not exist")
}

func TestPrivateAndGitPackagesAreNotDownloaded(t *testing.T) {
	for want, source := range map[string]model.Source{"is private": model.Registry, "not come from a registry": model.Git} {
		b := newBench(t, t.TempDir(), "")
		b.Private = func(model.Ecosystem, string) bool { return true }
		downloads := b.depend(model.NPM, model.Package{Name: "p", Version: "1.0.0", Source: source})
		testkit.Contains(t, b.call("read_file", input{"path": "dep:p@1.0.0/lib/a"}), want)
		testkit.Equal(t, *downloads, 0)
	}
}
