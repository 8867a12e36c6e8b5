package guard_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/testkit"
)

func listed(t *testing.T, dir string, excludes ...[]byte) (names []string) {
	root, err := guard.Checkout(os.DirFS(dir), "", excludes...)
	testkit.Must(t, err)
	_, err = root.Walk(t.Context(), ".", func(string) bool { return true }, func(name string, _ []byte) bool {
		names = append(names, name)
		return true
	})
	testkit.Must(t, err)
	slices.Sort(names)
	return names
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	git := testkit.Tool(t, "git")
	files := testkit.Files{}
	for _, dir := range []string{"", "a/", "a/b/", "a/b/c/", "b/", "d/a/"} {
		for _, name := range []string{"x", "x.log", "y1", "{x,y}", "#x", "!x", "x ", ".z"} {
			files[dir+name] = ""
		}
	}
	dir := files.Dir(t)
	run := func(args ...string) string {
		cmd := exec.Command(git, args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		testkit.Must(t, err)
		return string(out)
	}
	run("init", "-q")
	for _, rules := range []string{
		"x", "/x", "x/", "a", "a/", "/a/", "a/b", "a/*", "a/**", "a/**/", "**/b", "**/b/x", "a/**/x", "*/x", "*.log\n!a/x.log", "*\n!*/\n!x",
		"a/\n!a/x", "a/*\n!a/b", "a/**\n!a/x", "y[0-9]", "y[[:digit:]]", "y[!2]", "?", "{x,y}", "#x", `\#x`, `\!x`, "x  ", `x\ `, "**", "**.log", "x**", "[", "/",
	} {
		for _, nested := range []string{"", "!x\n/y1"} {
			testkit.Files{".gitignore": rules, "a/.gitignore": nested}.Write(t, dir)
			want := strings.FieldsFunc(run("ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
			t.Run(fmt.Sprintf("%q %q", rules, nested), func(t *testing.T) { testkit.Equal(t, listed(t, dir), want) })
		}
	}
}

func TestIgnoreFilesOutsideTheFolder(t *testing.T) {
	dir := testkit.Files{
		"home/.config/git/ignore": "mine", "main/.git/info/exclude": "ours", "main/.git/worktrees/w/commondir": "../..\n",
		"w/.git": "gitdir: ../main/.git/worktrees/w\n", "w/mine": "", "w/ours": "", "w/open": "",
	}.Dir(t)
	getenv := func(name string) string { return map[string]string{"HOME": filepath.Join(dir, "home")}[name] }
	worktree := filepath.Join(dir, "w")
	testkit.Equal(t, listed(t, worktree, guard.Excludes(worktree, getenv)...), []string{"open"})
}

func TestUnreadableRulesCoverTheirFolder(t *testing.T) {
	dir := testkit.Files{"a/.gitignore": strings.Repeat("#\n", 1<<20), "a/x": "", "open": ""}.Dir(t)
	testkit.Equal(t, listed(t, dir), []string{"open"})
}

func TestAnEditCannotLiftARule(t *testing.T) {
	root, err := guard.Checkout(fstest.MapFS{".gitignore": {Data: []byte("local/")}}, "")
	testkit.Must(t, err)
	edited := root.Over(fstest.MapFS{".gitignore": {}, "local/x": {}})
	_, err = edited.Read("local/x")
	testkit.Contains(t, fmt.Sprint(err), "git ignores")
	_, err = edited.Writable("local/new")
	testkit.Contains(t, fmt.Sprint(err), "git ignores")
	name, err := edited.Writable("./src/new.js")
	testkit.Must(t, err)
	testkit.Equal(t, name, "src/new.js")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space") }

func TestGateBoundsAnswersAndGivesNoneUnlogged(t *testing.T) {
	call := agent.Call{Tool: "any", Input: []byte("{malformed")}
	run := func() (agent.Output, error) { return agent.Output{Text: strings.Repeat("x", 1<<20)}, nil }
	output, err := guard.NewGate(io.Discard).Pass(call, run)
	testkit.Must(t, err)
	testkit.Equal(t, len(output.Text), 32<<10+len("…"))
	output, err = guard.NewGate(fullDisk{}).Pass(call, run)
	testkit.Contains(t, fmt.Sprint(err), "audit log")
	testkit.Equal(t, output.Text, "")
}
