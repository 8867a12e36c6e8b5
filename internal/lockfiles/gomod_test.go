package lockfiles

import (
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestGoModWithReplacements(t *testing.T) {
	expect(t, files{"go.mod": `module example.com/app
go 1.22.0
toolchain go1.22.9
require (
	example.com/plain v4.2.0+incompatible
	example.com/forked v1.0.0 // indirect
	example.com/near v0.0.0
	example.com/other v1.0.0
)
replace example.com/forked => example.com/fork v1.1.0
replace example.com/near => ./near
replace example.com/other v0.9.0 => example.com/unused v1.0.0
`},
		"go.mod:10 example.com/fork@v1.1.0 prod",
		"go.mod:7 example.com/near@v0.0.0 prod local direct",
		"go.mod:8 example.com/other@v1.0.0 prod direct",
		"go.mod:5 example.com/plain@v4.2.0+incompatible prod direct",
		"go.mod:3 stdlib@v1.22.9 prod direct",
	)
}

func TestFieldCase13GoLineIsNotAToolchain(t *testing.T) {
	inventory := expect(t, files{"a/go.mod": "module a\ngo 1.22.0\n", "b/go.mod": "module b\ngo 1.23.1\n"})
	testkit.Equal(t, len(inventory.Notes), 1)
	expect(t, files{"go.mod": "module a\ngo 1.22.0\ntoolchain go1.22.9\n"}, "go.mod:3 stdlib@v1.22.9 prod direct")
}

func TestToolchainVersion(t *testing.T) {
	for name, want := range map[string]string{"go1.20": "v1.20.0", "go1.21rc2": "v1.21.0-rc.2", "go1.22.9-custom": "v1.22.9"} {
		testkit.Equal(t, toolchainVersion(name), want)
	}
}

var oldGoModule = files{
	"go.mod": "module example.com/app\ngo 1.13\nrequire example.com/a v1.0.0\n",
	"go.sum": `example.com/a v1.0.0 h1:a=
example.com/a v1.1.0 h1:b=
example.com/b v1.10.0 h1:c=
example.com/b v1.9.0 h1:d=
example.com/b v1.11.0/go.mod h1:e=
example.com/c v1.0.0/go.mod h1:f=
`,
}

func TestGoModBefore117TakesTheRestFromGoSum(t *testing.T) {
	expect(t, oldGoModule, "go.mod:3 example.com/a@v1.0.0 prod direct", "go.mod>go.sum:3 example.com/b@v1.10.0 prod")
	expect(t, files{"go.mod": oldGoModule["go.mod"]},
		"go.mod:3 example.com/a@v1.0.0 prod direct",
		"problem go.mod: is older than Go 1.17 and has no go.sum, so its indirect modules are unknown; run `go mod tidy`")
}

var goWorkspace = files{
	"go.work":      "go 1.22\ntoolchain go1.23.1\nuse (\n./a\n./b\n)\nreplace example.com/r => example.com/r v1.5.0\n",
	"a/go.mod":     "module example.com/a\ngo 1.22\ntoolchain go1.22.1\nrequire (\nexample.com/b v1.0.0\nexample.com/x v1.0.0\nexample.com/r v1.0.0\n)\n",
	"b/go.mod":     "module example.com/b\ngo 1.22\nrequire example.com/x v1.2.0\n",
	"alone/go.mod": "module example.com/alone\ngo 1.22\nrequire example.com/x v1.0.0\n",
}

func TestGoWorkspaceSelectsAcrossItsModules(t *testing.T) {
	expect(t, goWorkspace,
		"a/go.mod:5 example.com/b@v1.0.0 prod local direct",
		"a/go.mod>go.work:7 example.com/r@v1.5.0 prod direct",
		"a/go.mod>b/go.mod:3 example.com/x@v1.2.0 prod direct",
		"alone/go.mod:3 example.com/x@v1.0.0 prod direct",
		"b/go.mod:3 example.com/x@v1.2.0 prod direct",
		"go.work:2 stdlib@v1.23.1 prod direct",
	)
}

func TestTruncatedGoMod(t *testing.T) {
	problems := scanFiles(files{"go.mod": "module a\ngo 1.22\nrequire (\n\texample.com/a v1.0.0\n"}).Problems
	if len(problems) != 1 || problems[0].Line == 0 {
		t.Errorf("want one problem with a line, got %v", problems)
	}
}

func TestEmptyGoMod(t *testing.T) {
	expect(t, files{"go.mod": ""})
	expect(t, files{"go.mod": "", "go.sum": "example.com/a v1.0.0 h1:a=\n"},
		"go.mod>go.sum:1 example.com/a@v1.0.0 prod",
		"problem go.mod: names no module, yet has a go.sum; the file may be truncated")
}

func FuzzGoMod(f *testing.F)  { fuzzFile(f, goWorkspace, "a/go.mod") }
func FuzzGoWork(f *testing.F) { fuzzFile(f, goWorkspace, "go.work") }
func FuzzGoSum(f *testing.F)  { fuzzFile(f, oldGoModule, "go.sum") }
