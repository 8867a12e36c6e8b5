package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// calls gives, for each finding's folder and id, its usage and whether it blocks.
func (o outcome) calls() map[string]string {
	calls := map[string]string{}
	for _, f := range o.result().Findings {
		text := string(f.Usage.Level)
		if f.Usage.Reason != "" {
			text = "unknown: " + f.Usage.Reason
		} else if f.Usage.Level == model.Called {
			text += fmt.Sprintf(" at %s:%d", f.Usage.Evidence[0].Path, f.Usage.Evidence[0].Line)
		}
		calls[filepath.Dir(f.Lockfile)+" "+f.ID] = fmt.Sprintf("%s (blocks: %t)", text, f.Blocking)
	}
	return calls
}

var leakRecord = osvtest.Record{Ecosystem: model.Go, Name: leakyModule, ID: "GO-2020-0001", Fixed: "1.5.0", Symbols: []string{"Leak"}}

func TestNotCalledOnlyWhereACallWouldHaveBeenSeen(t *testing.T) {
	t.Parallel()
	const (
		leaks   = "package main\n\nimport \"" + leakyModule + "\"\n\nfunc init() { leaky.Leak() }\n"
		relays  = "package main\n\nimport \"" + leakyModule + "/sub\"\n\nfunc init() { sub.Relay() }\n"
		unseen  = "unknown: %s was not analysed and can reach " + leakyModule + " (blocks: true)"
		cleared = "not-called (blocks: false)"
	)
	goMod := goProgram("a", "", nil)["a/go.mod"]
	cases := map[string]struct {
		more files
		want string
	}{
		"safe":     {nil, cleared},
		"script":   {files{"gen.go": "//go:build ignore\n\n" + leaks}, cleared},
		"tested":   {files{"a_test.go": "package main\n\nimport _ \"unsafe\"\n"}, cleared},
		"embeds":   {files{"e.go": "package main\n\nimport _ \"embed\"\n\n//go:embed page.html\nvar page string\n\nfunc asm()\n", "page.html": "", "a.s": ""}, cleared},
		"direct":   {files{"a.go": leaks}, "called at direct/a.go:5 (blocks: true)"},
		"indirect": {files{"a.go": relays}, "called at indirect/a.go:5 (blocks: true)"},
		"test":     {files{"a_test.go": relays}, fmt.Sprintf(unseen, "test/a_test.go")},
		"system":   {files{"win/a_windows.go": relays}, fmt.Sprintf(unseen, "system/win/a_windows.go")},
		"tag":      {files{"a.go": "//go:build extra\n\n" + leaks}, fmt.Sprintf(unseen, "tag/a.go")},
		"cgo":      {files{"a.go": strings.Replace(leaks, "import", "import \"C\"\nimport", 1)}, fmt.Sprintf(unseen, "cgo/a.go")},
		"ignored":  {files{"go.mod": goMod + "ignore ./cmd\n", "cmd/a.go": leaks}, fmt.Sprintf(unseen, "ignored/cmd/a.go")},
		"unused":   {files{"main.go": "package main\n\nfunc main() {}\n"}, "unknown: the analysed build does not use the module"},
		"broken":   {files{"a.go": "package main\n\nvar _ = missing\n"}, "unknown: broken/a.go:3:9: undefined: missing (blocks: true)"},
		"outside":  {files{"go.mod": goMod + "replace example.com/x => ../../x\n"}, "unknown: outside/go.mod names ../../x, which lies outside"},
		"private":  {files{"go.mod": goMod + "require corp.example/x v1.0.0\n"}, "unknown: it needs a private module"},
		"linked":   {nil, "unknown: linked/link.go cannot be read"},
		"copied": {files{
			"vendor/modules.txt":                  "# " + leakyModule + " v1.0.0\n## explicit; go 1.21\n" + leakyModule + "\n",
			"vendor/" + leakyModule + "/leaky.go": "package leaky\n\nfunc Leak() {}\n\nfunc Safe() { Leak() }\n",
		}, "called at copied/main.go:6 (blocks: true)"},
		"workspace": {files{
			"go.work": "go 1.21\nuse .\nuse ./lib\n", "lib/go.mod": "module example.com/lib\ngo 1.21\n",
			"lib/lib.go": strings.NewReplacer("main", "lib", "init", "Run").Replace(leaks),
			"a.go":       "package main\n\nimport \"example.com/lib\"\n\nfunc init() { lib.Run() }\n",
		}, "called at workspace/a.go:5 (blocks: true)"},
	}
	tree := files{"bare/go.mod": goMod}
	for name, c := range cases {
		tree = united(tree, goProgram(name, "Safe", c.more))
	}
	dir := tree.Dir(t)
	testkit.Must(t, os.Symlink(filepath.Join(files{"a.go": leaks}.Dir(t), "a.go"), filepath.Join(dir, "linked", "link.go")))

	u := newToolUser(t, leakRecord,
		osvtest.Record{Ecosystem: model.Go, Name: leakyModule, ID: "GHSA-aaaa-aaaa-aaaa"},
		osvtest.Record{Ecosystem: model.Go, Name: leakyModule, ID: "GO-2020-0002", Import: leakyModule + "/sub", Symbols: []string{"Relay"}})
	u.env = append(u.env, "GOPRIVATE=corp.example", "GONOPROXY=corp.example")
	got := u.scan(dir).exits(exitFailed).calls()
	for name, c := range cases {
		testkit.Contains(t, name+": "+got[name+" GO-2020-0001"], name+": "+c.want)
	}
	testkit.Equal(t, got["bare GO-2020-0001"], "unknown: no Go source belongs to this dependency file (blocks: true)")
	testkit.Equal(t, got["tag GO-2020-0002"], cleared)
	testkit.Contains(t, got["safe GHSA-aaaa-aaaa-aaaa"], "database does not have the advisory", "blocks: true")
}

func TestStandardLibraryIsTheProjectsAndNotTheScanners(t *testing.T) {
	t.Parallel()
	u := newToolUser(t,
		osvtest.Record{Ecosystem: model.Go, Name: "stdlib", ID: "GO-2020-0001", Fixed: "1.21.5", Import: "math/bits", Symbols: []string{"Len"}},
		osvtest.Record{Ecosystem: model.Go, Name: "stdlib", ID: "GO-2020-0002", Fixed: "1.21.5", Import: "math/bits", Symbols: []string{"Reverse"}},
		osvtest.Record{Ecosystem: model.Go, Name: "stdlib", ID: "GO-2020-0003", Introduced: "1.22.0", Import: "math/bits", Symbols: []string{"Len"}},
		osvtest.Record{Ecosystem: model.Go, Name: "stdlib", ID: "GO-2020-0004", Fixed: "1.21.5"})
	const goMod = "module example.com/app\ngo 1.21\ntoolchain go1.21.1\n"
	got := u.scan(files{
		"a/go.mod": goMod, "a/main.go": "package main\n\nfunc main() {}\n",
		"b/go.mod": goMod, "b/main.go": "package main\n\nimport \"math/bits\"\n\nfunc main() { bits.Len(1) }\n",
	}.Dir(t)).calls()
	testkit.Equal(t, got["a GO-2020-0001"], "called at b/main.go:5 (blocks: true)")
	testkit.Equal(t, got["a GO-2020-0002"], "not-called (blocks: false)")
	testkit.Contains(t, got["a GO-2020-0004"], "blocks: true")
	testkit.Equal(t, len(got), 3)
}

func TestFieldCase15GoTooOldForTheProject(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, leakRecord)
	got := u.scan(goProgram(".", "Safe", files{"go.mod": "module example.com/app\ngo 1.99.0\nrequire example.com/leaky v1.0.0\n"}).Dir(t)).exits(exitFailed)
	testkit.Contains(t, got.calls()[". GO-2020-0001"], "unknown: toolchain too old", "blocks: true")
	testkit.Contains(t, got.toolOutcomes()[0], "govulncheck failed", "toolchain too old")
	if slices.ContainsFunc(u.registry.Requests(), func(path string) bool { return strings.Contains(path, "toolchain") }) {
		t.Error("a toolchain was asked for")
	}
}
