package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/testkit"
)

// project is a copy of the user's folder, as a repository of three commits: the folder as it
// is, an edit of each lockfile that changes no package, and a new source file.
type project struct {
	dir    string
	scan   command
	result model.Result
}

func (b *bench) project() *project {
	if b.copied != nil {
		return b.copied
	}
	p := &project{dir: b.TempDir()}
	check(os.CopyFS(p.dir, os.DirFS(b.projectDir)))
	check(os.RemoveAll(filepath.Join(p.dir, ".git")))
	// Offline, POMs and bare manifests cannot be resolved.
	p.scan = b.offline(p.dir, b.advisories(), "--allow-incomplete")
	commit(p.dir)
	for _, lockfile := range b.result(p.scan).Lockfiles {
		testkit.Files{lockfile.Path: string(must(os.ReadFile(filepath.Join(p.dir, lockfile.Path)))) + "\n"}.Write(b, p.dir)
	}
	commit(p.dir)
	testkit.Files{"added.js": "module.exports = 1;\n"}.Write(b, p.dir)
	commit(p.dir)
	p.result = b.result(p.scan)
	expect(len(p.result.Findings) > 0, "%s has no finding", b.projectDir)
	b.copied = p
	return p
}

func commit(dir string) {
	setUp(dir, "git", "init", "-q")
	setUp(dir, "git", "add", "--force", ".")
	setUp(dir, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false", "-c", "gc.auto=0", "commit", "-qm", "Change")
}

// besideScan prints a row for each command, which is named for its work, with its cost in plain scans.
func (b *bench) besideScan(runs int, commands ...command) {
	all := b.compare(runs, append(commands, b.project().scan)...)
	for _, f := range all[:len(commands)] {
		printRow(f.name, f.wall(), fmt.Sprintf("%.0f MiB", f.mib), fmt.Sprint(f.found), fmt.Sprintf("%.2fx", f.seconds/all[len(commands)].seconds))
	}
}

func (b *bench) start() {
	b.besideScan(b.runs, tool("Process start: `--version`", "", "agent-audit version", b.program, "--version"))
}

// rendering counts the flaws that a report names, which all formats allow.
func (p *project) rendering(work string, args ...string) command {
	ids := map[string]bool{}
	for _, f := range p.result.Findings {
		ids[f.ID] = true
	}
	return command{name: work, args: args, exits: []int{0, 1}, count: func(output []byte) (named int) {
		for id := range ids {
			if bytes.Contains(output, []byte(id)) {
				named++
			}
		}
		expect(named > 0, "%s names no flaw", work)
		return named
	}}
}

func (b *bench) formats() {
	p := b.project()
	var commands []command
	for _, format := range report.Formats() {
		commands = append(commands, p.rendering("`scan --format "+format+"`", p.scan.with("--format", format).args...))
	}
	b.besideScan(b.runs, commands...)
}

func (b *bench) report() {
	p, saved := b.project(), filepath.Join(b.TempDir(), "audit.json")
	b.once(p.scan.with("--output", "json="+saved))
	var commands []command
	for _, format := range report.Formats() {
		commands = append(commands, p.rendering("`report --format "+format+"`", b.program, "report", saved, "--allow-incomplete", "--format", format))
	}
	b.besideScan(b.runs, commands...)
}

func (b *bench) why() {
	p := b.project()
	name := slices.MaxFunc(p.result.Findings, func(x, y model.Finding) int { return cmp.Compare(len(x.Paths), len(y.Paths)) }).Package
	b.besideScan(b.runs, command{
		name: "`why " + name + "`", exits: []int{0},
		args:  []string{b.program, "why", name, p.dir, "--format", "json", "--offline", "--cache-dir", b.cache()},
		count: func(output []byte) int { return len(decode[report.Why](output).Packages) },
	})
}

func (b *bench) base() {
	against := func(work, ref string, untouched bool) command {
		scan := b.project().scan.with("--base", ref).checking(func(result model.Result) {
			expect(result.Base != nil && result.Base.Untouched == untouched, "%s: the comparison is %.200s", work, fmt.Sprint(result.Base))
		})
		scan.name = work
		return scan
	}
	b.besideScan(b.runs, against("`--base`, no dependency file edited", "HEAD~1", true), against("`--base`, every lockfile edited", "HEAD~2", false))
}

// plan asks the user's own registries.
func (b *bench) plan() {
	warm := b.scan(b.project().dir, "--db", b.advisories(), "--native", "off", "--outdated=false", "--allow-incomplete")
	warm.count = func(output []byte) int {
		steps := len(audited(output).Upgrades)
		expect(steps > 0, "the plan is empty")
		return steps
	}
	cold := b.fromCold(warm)
	cold.name, warm.name = "The plan from the registries, cold cache", "The plan from the registries, warm cache"
	b.besideScan(b.slowRuns, cold, warm)
}

// action runs the program as a runner does after a push, with a loopback GitHub that takes the SARIF report.
func (b *bench) action() {
	p, hub, files := b.project(), githubtest.New(b), b.TempDir()
	sha := setUp(p.dir, "git", "rev-parse", "HEAD")
	hub.AddCommit(githubtest.Commit{SHA: sha})
	env := append(hub.Env(b, githubtest.Event{Name: "push", SHA: sha}),
		"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+p.dir, "GITHUB_STEP_SUMMARY="+filepath.Join(files, "summary"), "GITHUB_OUTPUT="+filepath.Join(files, "outputs"),
		"INPUT_OFFLINE=true", "INPUT_DB="+b.advisories(), "INPUT_CACHE-DIR="+b.cache(), "INPUT_ALLOW-INCOMPLETE=true",
		"INPUT_SARIF-FILE="+filepath.Join(files, "audit.sarif"))
	entry := func(work string, upload bool) command {
		return command{
			name: work, args: []string{b.program}, exits: []int{0, 1},
			env: append(slices.Clone(env), fmt.Sprint("INPUT_UPLOAD-SARIF=", upload)),
			before: func() []string {
				testkit.Files{"summary": "", "outputs": ""}.Write(b, files)
				// Under a known configuration the same report would not be uploaded again.
				return []string{"INPUT_CONFIGURATION=" + rand.Text()}
			},
			count: func([]byte) int {
				expect((len(hub.Writes()) > 0) == upload, "%s: the upload is not as asked for", work)
				_, output, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(files, "outputs")))), "findings<<")
				_, output, _ = strings.Cut(output, "\n")
				findings := p.result.Summary.Findings
				expect(strings.HasPrefix(output, fmt.Sprintln(findings)), "%s does not give %d findings", work, findings)
				return findings
			},
		}
	}
	commands := []command{entry("The Action: log, SARIF file, annotations and summary", false)}
	// An incomplete audit is never uploaded.
	if p.result.Status != model.Incomplete {
		commands = append(commands, entry("The Action with the SARIF upload", true))
	}
	b.besideScan(b.slowRuns, commands...)
}
