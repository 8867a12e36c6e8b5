package migrate_test

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/migrate"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

type (
	files = testkit.Files
	input = map[string]any
	turn  = agenttest.Response
)

var token = "ghp_" + strings.Repeat("s", 36)

// project is a folder with a migration of it.
type project struct {
	*migrate.Job
	t   *testing.T
	dir string
	// results are the answers that the model got in the last run.
	results []agent.Block
	server  *agenttest.Server
}

func newProject(t *testing.T, tree files) *project {
	p := &project{t: t, dir: tree.Dir(t)}
	p.open(&migrate.State{Goal: "tidy up"}, "", t.TempDir())
	return p
}

func (p *project) open(state *migrate.State, prefix, folder string) {
	tree, err := sandbox.OpenTree(p.dir)
	testkit.Must(p.t, err)
	p.t.Cleanup(func() { _ = tree.Close() })
	checkout, err := guard.Checkout(tree, prefix)
	testkit.Must(p.t, err)
	whole, err := guard.Checkout(tree, ".")
	testkit.Must(p.t, err)
	p.Job = &migrate.Job{
		State: state, Until: model.Execute, Repository: tree, Prefix: prefix, Box: &tools.Box{Checkout: checkout}, Whole: whole, Folder: folder,
		WritePlan: func(io.Writer, *model.Migration) error { return nil }, Progress: func(string) {},
	}
}

// reopen starts another run from what the last one saved.
func (p *project) reopen() {
	state, err := migrate.Load(p.Folder)
	testkit.Must(p.t, err)
	p.open(state, p.Prefix, p.Folder)
}

func (p *project) run(turns ...turn) *model.Migration {
	p.t.Helper()
	testkit.Must(p.t, p.Prepare(p.t.Context()))
	p.server = agenttest.Script(p.t, turns...)
	scripted := p.server.Agent(agent.Limits{})
	scripted.Gate = guard.NewGate(io.Discard)
	outcome, err := p.Run(p.t.Context(), scripted)
	testkit.Must(p.t, err)
	p.results = nil
	for _, message := range p.State.Conversation.Messages {
		p.results = append(p.results, message.Blocks("tool_result")...)
	}
	return outcome
}

func (p *project) errors() (texts []string) {
	for _, result := range p.results {
		if result.IsError {
			texts = append(texts, result.Content)
		}
	}
	return texts
}

// planned gives the turns that lead to the first step, then the rest.
func planned(titles []string, rest ...turn) []turn {
	var steps []input
	for _, title := range titles {
		steps = append(steps, input{"title": title, "details": "", "files": []string{}, "risk": "low", "checkpoint": "it works"})
	}
	return append([]turn{
		agenttest.Call("submit_research", input{"findings": []string{"Little has to change."}}), agenttest.Call("submit_plan", input{"steps": steps}),
	}, rest...)
}

func oneStep(rest ...turn) []turn { return planned([]string{"Tidy"}, rest...) }

// calls makes one turn of several.
func calls(turns ...turn) (all turn) {
	for _, one := range turns {
		all = all.And(one.Blocks[0].Name, string(one.Blocks[0].Input))
	}
	return all
}

func edit(path, old, replacement string) turn {
	return agenttest.Call("edit_file", input{"path": path, "old": old, "new": replacement})
}

func write(path, content string) turn {
	return agenttest.Call("write_file", input{"path": path, "content": content})
}
func move(from, to string) turn { return agenttest.Call("move_file", input{"from": from, "to": to}) }
func remove(path string) turn   { return agenttest.Call("delete_file", input{"path": path}) }
func read(path string) turn     { return agenttest.Call("read_file", input{"path": path}) }
func finish() turn              { return agenttest.Call("finish_step", input{"summary": "Tidied."}) }

func (p *project) git(args ...string) string {
	p.t.Helper()
	command := exec.Command(testkit.Tool(p.t, "git"), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = p.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func (p *project) commit() {
	p.git("init", "-q")
	p.git("add", "-A")
	p.git("commit", "-qm", "Start")
}

func (p *project) apply() {
	p.t.Helper()
	patches, _ := filepath.Glob(filepath.Join(p.Folder, "*.patch"))
	p.git(append([]string{"am"}, patches...)...)
}

// contents gives the files of a folder. An executable one's name ends in *.
func contents(t *testing.T, dir string) files {
	tree := files{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			text := testkit.Read(t, filepath.Join(dir, name))
			if info, _ := entry.Info(); info.Mode()&0o100 != 0 {
				name += "*"
			}
			tree[name] = text
		}
		return err
	}))
	return tree
}

func TestReadsSeeTheEdits(t *testing.T) {
	t.Parallel()
	tree := files{"src/a.js": "old name\n", "src/b.js": "old too\n", "c.js": "old\n"}
	p := newProject(t, tree)
	p.run(oneStep(calls(
		edit("src/a.js", "old", "new"), remove("src/b.js"), move("c.js", "lib/deep/c.ts"),
		agenttest.Call("grep", input{"pattern": "old|new"}), agenttest.Call("glob", input{"pattern": "**"}), read("src/b.js"), finish(),
	))...)
	testkit.Equal(t, p.results[5].Content, tools.Untrusted("lib/deep/c.ts\n1:old\nsrc/a.js\n1:new name"))
	testkit.Equal(t, p.results[6].Content, tools.Untrusted("lib/deep/c.ts\nsrc/a.js"))
	testkit.Equal(t, p.errors(), []string{"file does not exist"})
	testkit.Equal(t, contents(t, p.dir), tree)
}

func TestEachToolKeepsToItsPhase(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.js": "one\n"})
	start := oneStep()
	got := p.run(
		calls(write("early.js", "x"), start[1], finish(), start[0], start[1]),
		agenttest.Call("submit_plan", input{"steps": []input{{"title": "No risk", "checkpoint": "x"}}}),
		calls(start[1], write("eager.js", "x")),
		calls(write("b.js", "x"), finish(), write("late.js", "x")),
	)
	testkit.Equal(t, len(p.errors()), 7)
	testkit.Equal(t, got.Steps[0].Changed, []string{"b.js"})
}

func TestAnUpgradeMustAskForTheNewVersion(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"package.json": `{"lib": "1"}`})
	p.State.Move = &model.Move{Changes: []model.Change{{Package: "lib", From: "1.0.0", To: "2.0.0"}}, Manifests: []string{"package.json"}}
	got := p.run(oneStep(finish(), calls(edit("package.json", "1", "2"), finish()))...)
	testkit.Contains(t, strings.Join(p.errors(), ""), "does not yet ask for the new version: edit package.json")
	testkit.Equal(t, got.Next, model.Done)
}
