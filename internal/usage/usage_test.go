package usage_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
	"github.com/org/agent-audit/internal/usage"
)

// lockfile makes a graph of chains such as "direct>needed".
func lockfile(path string, ecosystem model.Ecosystem, chains string) model.Lockfile {
	var g model.Graph
	for chain := range strings.FieldsSeq(chains) {
		for i, name := range strings.Split(chain, ">") {
			alias, actual, aliased := strings.Cut(name, "=")
			if !aliased {
				alias, actual = "", name
			}
			if node := g.Add(model.Package{Name: actual, Version: "1"}); i == 0 {
				g.Declare(node, model.Declaration{Manifest: path, Alias: alias})
			} else {
				g.Link(node-1, node, "")
			}
		}
	}
	return model.Lockfile{Path: path, Ecosystem: ecosystem, Packages: g.Packages(ecosystem)}
}

func annotate(t *testing.T, dir string, f model.Finding, lockfiles ...model.Lockfile) model.Usage {
	t.Helper()
	tree, err := sandbox.OpenTree(dir)
	testkit.Must(t, err)
	defer tree.Close()
	f.Ecosystem, f.Lockfile, f.Version = lockfiles[0].Ecosystem, lockfiles[0].Path, "1"
	findings := []model.Finding{f}
	usage.Source{Tree: tree, ListFiles: true, Excluded: func(name string) bool { return name == "left-out" }}.Annotate(t.Context(), lockfiles, findings)
	return findings[0].Usage
}

func brief(u model.Usage) string {
	text := string(u.Level)
	if len(u.Evidence) > 0 {
		text += fmt.Sprint(" ", u.Evidence[0].Line)
	}
	if u.TestsOnly {
		text += " tests"
	}
	return text
}

var cases = map[model.Ecosystem][]struct{ target, file, text, want string }{
	model.NPM: {
		{"lib", "a.js", "\nconst l = require('lib/sub')", "imported 2"},
		{"lib", "a.ts", "export type {\n T\n} from \"lib\"", "imported 3"},
		{"lib", "a.js", "\xef\xbb\xbf\r\nawait import(/* lazy */ `lib`)", "imported 2"},
		{"lib", "a.js", "x = /[`'/]/; y = `${require('lib')}`", "imported 1"},
		{"lib", "a.jsx", "<p>it's at http://x src/*</p>; import('lib')", "imported 1"},
		{"lib", "a.vue", "<p>it's `</p>\n<script setup>\nimport 'lib'</script>", "imported 3"},
		{"lib", "a.test.js", "import 'lib'", "imported 1 tests"},
		{"real", "a.js", "import a from 'alias'", "imported 1"},
		{"deep", "a.js", "import a from '@s/top/x'", "indirect 1"},
		{"lib", "a.js", "// require('lib')\n/* import 'lib' */ s = \"require('lib')\"; import './lib'; import 'library'", "not-imported"},
		{"lib", "a.js", "require('./' + name)", "not-imported"},
		{"lib", "a.js", "\nrequire(name)", "unknown 2"},
		{"lib", "a.js", "use({ driver: 'lib' })", "unknown 1"},
		{"lib", "a.js", "/* never closed", "unknown 1"},
		{"lib", "left-out/a.js", "import 'lib'", "unknown"},
		{"lib", "README.md", "", "unknown"},
	},
	model.PyPI: {
		{"pyyaml", "a.py", "import os, \\\n  yaml as y", "imported 1"},
		{"protobuf", "a.py", "\nfrom google import (\n  protobuf,\n)", "imported 2"},
		{"pyyaml", "a.py", "importlib.import_module('yaml')", "imported 1"},
		{"werkzeug", "a.py", "try: from flask import *\nexcept: pass", "indirect 1"},
		{"pyyaml", "a.py", "'''\nimport yaml\n'''\n# import yaml\nfrom . import yaml", "not-imported"},
		{"odd", "a.py", "import os", "not-imported"},
		{"odd", "a.py", "import surprising", "unknown"},
		{"pyyaml", "settings.py", "APPS = ['yaml.apps.Config']", "unknown 1"},
	},
	model.Go: {
		{"x.example/a", "a.go", "package a\nimport _ \"x.example/a/sub\"", "imported 2"},
		{"x.example/a", "a.go", "package a\nimport \"x.example/a/v2\"", "unknown"},
		{"x.example/a", "a.go", "package a\n// import \"x.example/a\"", "not-imported"},
	},
	model.Cargo: {
		{"my-crate", "a.rs", "fn f<'a>(c: char) { '\"'; my_crate::go() }", "imported 1"},
		{"time", "a.rs", "pub use {std::io, time::Tm};", "imported 1"},
		{"real", "a.rs", "#[macro_use]\nextern crate alias;", "imported 2"},
		{"time", "a.rs", "#[cfg(test)]\nmod tests { use time; }", "imported 2 tests"},
		{"time", "a.rs", "use std::{time::Duration}; /* /* */ time::x */ r#\"\" time::y\"#;", "not-imported"},
	},
	model.Maven: {
		{"com.google.guava:guava", "A.java", "\nimport static com.google.common.base.Strings.*;", "imported 2"},
		{"org.acme:acme-json", "A.java", "class A { org.acme.json.Reader r; }", "imported 1"},
		{"org.yaml:snakeyaml", "A.scala", "import org.acme.{json, xml}", "indirect 1"},
		{"com.google.guava:guava", "A.kt", "// import com.google.common.X", "not-imported"},
		{"org.acme:acme-json", "A.java", "class A {}", "unknown"},
	},
}

var graphs = map[model.Ecosystem]string{
	model.NPM:   "lib alias=real @s/top>mid>deep",
	model.PyPI:  "pyyaml protobuf odd flask>werkzeug",
	model.Go:    "x.example/a x.example/a/v2",
	model.Cargo: "my-crate>inner time alias=real",
	model.Maven: "com.google.guava:guava org.acme:acme-json>org.yaml:snakeyaml",
}

func TestLevels(t *testing.T) {
	for ecosystem, list := range cases {
		for _, c := range list {
			u := annotate(t, testkit.Files{c.file: c.text}.Dir(t), model.Finding{Package: c.target}, lockfile("lock", ecosystem, graphs[ecosystem]))
			if brief(u) != c.want || (u.Level == model.UnknownUsage) != (u.Reason != "") {
				t.Errorf("%s in %q: got %s (%s), want %s", c.target, c.text, brief(u), u.Reason, c.want)
			}
		}
	}
}

func TestBrokenSourceHidesNoImportElsewhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for ecosystem, list := range cases {
		files := testkit.Files{list[0].file: list[0].text}
		for i := range 400 {
			a, b := list[random.IntN(len(list))], list[random.IntN(len(list))]
			files[fmt.Sprint("z", i, filepath.Base(a.file))] = a.text[:random.IntN(len(a.text)+1)] + b.text[random.IntN(len(b.text)+1):]
		}
		u := annotate(t, files.Dir(t), model.Finding{Package: list[0].target}, lockfile("lock", ecosystem, graphs[ecosystem]))
		testkit.Equal(t, u.Evidence[0].Path, list[0].file)
	}
}

func TestSourceBelongsToTheNearestLockfile(t *testing.T) {
	dir := testkit.Files{"a/requirements/x.txt": "", "a/app.py": "import yaml", "a/docs/conf.py": "import yaml", "b/app.py": "import yaml"}.Dir(t)
	u := annotate(t, dir, model.Finding{Package: "pyyaml"}, lockfile("a/requirements/x.txt", model.PyPI, "pyyaml"),
		lockfile("a/docs/lock", model.PyPI, "pyyaml"), lockfile("b/lock", model.PyPI, "pyyaml"))
	testkit.Equal(t, u.Files, []string{"a/app.py"})
}

func TestSourceAboveAProjectCastsDoubt(t *testing.T) {
	dir := testkit.Files{
		"app/a.js": "", "tool.js": "import 'lib/deep/part'; import 'idle-too'",
		"a.test.js": "run('named')", "z.js": "\nrun('named')",
	}.Dir(t)
	for name, want := range map[string]string{"lib": "unknown 1", "named": "unknown 2", "idle": "not-imported"} {
		testkit.Equal(t, brief(annotate(t, dir, model.Finding{Package: name}, lockfile("app/lock", model.NPM, "lib>below named idle"))), want)
	}
}

func TestAnImportMeansTheVersionOfTheNearestManifest(t *testing.T) {
	dir := testkit.Files{"a.js": "import 'lib'", "web/src/a.js": "import 'lib'", "web/old/a.js": "import 'lib'", "webapp/a.js": "import 'lib'"}.Dir(t)
	var g model.Graph
	for version, manifest := range map[string]string{"0": "package.json", "1": "web/package.json", "2": "web/old/package.json"} {
		g.Declare(g.Add(model.Package{Name: "lib", Version: version}), model.Declaration{Manifest: manifest})
	}
	g.Link(0, g.Add(model.Package{Name: "below", Version: "1"}), "")
	u := annotate(t, dir, model.Finding{Package: "lib"}, model.Lockfile{Path: "lock", Ecosystem: model.NPM, Packages: g.Packages(model.NPM)})
	testkit.Equal(t, u.Files, []string{"web/src/a.js"})
}

func TestEvidenceIsCappedAndFilesAreNot(t *testing.T) {
	files := testkit.Files{"top.js": "import 'top'", "package.json": `{"scripts": {"x": "tool ."}, "dependencies": {"idle": "1"}}`}
	for i := range 9 {
		files[fmt.Sprint(i, ".js")] = "import 'lib'"
	}
	dir, graph := files.Dir(t), lockfile("lock", model.NPM, "lib top>lib tool idle")
	u := annotate(t, dir, model.Finding{Package: "lib"}, graph)
	testkit.Equal(t, []int{len(u.Evidence), len(u.Files)}, []int{5, 10})
	testkit.Equal(t, annotate(t, dir, model.Finding{Package: "tool"}, graph).Level, model.UnknownUsage)
	testkit.Equal(t, annotate(t, dir, model.Finding{Package: "idle"}, graph).Level, model.NotImported)
}

func TestSymbolsAndGovulncheck(t *testing.T) {
	dir := testkit.Files{"a.go": "package a\nimport h \"x.example/a/html\"\nvar _ = url.Parse // h.Parse\nvar _ = h.Parse"}.Dir(t)
	f := model.Finding{Package: "x.example/a", Symbols: []model.Symbols{{Import: "x.example/a/html", Names: []string{"Parse"}}}}
	graph := lockfile("go.mod", model.Go, "x.example/a")
	testkit.Equal(t, annotate(t, dir, f, graph).Symbols, []model.Evidence{{Path: "a.go", Line: 4, Quote: "Parse"}})
	f.Usage.Level = model.NotCalled
	testkit.Equal(t, annotate(t, dir, f, graph), model.Usage{Level: model.NotCalled, Files: []string{"a.go"}})
}

func TestNoLinkIsFollowedOutOfTheTree(t *testing.T) {
	outside := testkit.Files{"x.js": "import 'lib'"}.Dir(t)
	for name, target := range map[string]string{"x.js": filepath.Join(outside, "x.js"), "src": outside} {
		dir := testkit.Files{"a.js": ""}.Dir(t)
		testkit.Must(t, os.Symlink(target, filepath.Join(dir, name)))
		testkit.Equal(t, brief(annotate(t, dir, model.Finding{Package: "lib"}, lockfile("lock", model.NPM, "lib"))), "unknown")
	}
}
