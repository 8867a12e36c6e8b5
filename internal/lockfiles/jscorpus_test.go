package lockfiles

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func isJSLockfile(name string) bool {
	return named("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock")(name)
}

// jsScopes gives the scope of each registry package in one lockfile of the corpus.
func jsScopes(t *testing.T, name string) map[string]model.Scope {
	t.Helper()
	scopes := map[string]model.Scope{}
	for _, p := range Scan(os.DirFS(testkit.Shared(t, "corpus")), Options{Only: name}).Lockfiles[0].Packages {
		if p.Source == model.Registry {
			scopes[p.Label()] = p.Scope
		}
	}
	return scopes
}

func TestEveryJSFileOfTheCorpusIsRead(t *testing.T) {
	corpus := os.DirFS(testkit.Shared(t, "corpus"))
	inventory := Scan(corpus, Options{})
	for _, problem := range inventory.Problems {
		if isJSLockfile(problem.Path) || path.Base(problem.Path) == "package.json" {
			t.Error(problem)
		}
	}
	testkit.Must(t, fs.WalkDir(corpus, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !isJSLockfile(name) {
			return err
		}
		at := slices.IndexFunc(inventory.Lockfiles, func(l model.Lockfile) bool { return l.Path == name })
		if at < 0 || len(inventory.Lockfiles[at].Packages) == 0 {
			t.Fatal("not read:", name)
		}
		text, err := fs.ReadFile(corpus, name)
		lines := strings.Split(string(text), "\n")
		for _, p := range inventory.Lockfiles[at].Packages {
			if !strings.Contains(lines[p.Line-1], p.Version) {
				t.Errorf("%s:%d does not state %s", name, p.Line, p.Label())
			}
		}
		return err
	}))
}

func TestJSFaultsOfOtherScanners(t *testing.T) {
	// Versions 5 and 6 of pnpm's format flag what is for development only, which the reader does not look at.
	for _, name := range []string{"vuejs-pinia/pnpm-lock.yaml", "vuejs-core/pnpm-lock.yaml"} {
		root, err := yamlSettings([]byte(testkit.Read(t, testkit.Shared(t, "corpus", name))))
		testkit.Must(t, err)
		want := map[string]model.Scope{}
		for _, entry := range root.Children("packages") {
			p := (&pnpmLock{major: int(root.Text("lockfileVersion")[0] - '0')}).describe(entry)
			if !entry.True("dev") {
				want[p.Label()] = model.Prod
			} else if want[p.Label()] == "" {
				want[p.Label()] = model.Dev
			}
		}
		testkit.Equal(t, jsScopes(t, name), want)
	}

	bun := jsScopes(t, "honojs-hono/bun.lock")
	for line := range strings.Lines(testkit.Read(t, testkit.Shared(t, "corpus", "honojs-hono/bun.lock"))) {
		if fields := strings.Split(line, `"`); strings.HasPrefix(line, `    "`) && fields[2] == ": [" && strings.Contains(line, "sha512-") && bun[fields[3]] == "" {
			t.Error("missed", fields[3])
		}
	}

	const angular = "firebase-firebase-tools/scripts/webframeworks-deploy-tests/angular/package-lock.json"
	for label := range jsScopes(t, angular) {
		if strings.HasPrefix(label, "angular@") {
			t.Error("the project itself is listed as", label)
		}
	}
}

// listedPackage is a node of what `npm ls` and `pnpm list` print.
type listedPackage struct {
	Name, From, Version, Resolved                       string
	Dependencies, DevDependencies, OptionalDependencies map[string]listedPackage
}

// UnmarshalJSON passes over the bare ranges that npm prints among the packages.
func (p *listedPackage) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return nil
	}
	type plain listedPackage
	return json.Unmarshal(data, (*plain)(p))
}

func (p *listedPackage) collect(root *listedPackage, scopes map[string]model.Scope, scope model.Scope) {
	for _, group := range []map[string]listedPackage{p.Dependencies, p.DevDependencies, p.OptionalDependencies} {
		for name, child := range group {
			// npm gives a member's address only where it first lists the member.
			repeatsMember := child.Resolved == "" && strings.HasPrefix(root.Dependencies[name].Resolved, "file:")
			if startsLikeVersion(child.Version) && jsSpecSource(child.Resolved) == model.Registry && !repeatsMember {
				scopes[cmp.Or(child.From, child.Name, name)+"@"+child.Version] = scope
			}
			child.collect(root, scopes, scope)
		}
	}
}

// expectAsListed compares a lockfile with what its manager lists, in full and for production, in a copy of the project.
func expectAsListed(t *testing.T, lockfile, onlyProd string, command ...string) {
	t.Run(lockfile, func(t *testing.T) {
		t.Parallel()
		program, dir := testkit.Tool(t, command[0]), t.TempDir()
		testkit.Must(t, os.CopyFS(dir, os.DirFS(testkit.Shared(t, "corpus", path.Dir(lockfile)))))
		if path.Base(lockfile) == "npm-shrinkwrap.json" { // npm 12 no longer reads that name.
			testkit.Must(t, os.Rename(path.Join(dir, "npm-shrinkwrap.json"), path.Join(dir, "package-lock.json")))
		}
		want := map[string]model.Scope{}
		list := func(scope model.Scope, arguments ...string) {
			run := exec.CommandContext(t.Context(), program, arguments...)
			run.Dir = dir
			out, failure := run.Output() // npm also fails for a peer out of range, and still lists everything.
			if !strings.HasPrefix(string(out), "[") {
				out = slices.Concat([]byte("["), out, []byte("]"))
			}
			var projects []listedPackage
			if err := json.Unmarshal(out, &projects); err != nil {
				t.Fatal(failure, err)
			}
			for _, project := range projects {
				project.collect(&project, want, scope)
			}
		}
		list(model.Dev, command[1:]...)
		list(model.Prod, append(command[1:len(command):len(command)], onlyProd)...)
		testkit.Equal(t, jsScopes(t, lockfile), want)
	})
}

func TestPackageLockAgreesWithNPM(t *testing.T) {
	for _, lockfile := range []string{
		"sahat-hackathon-starter/package-lock.json", "firebase-firebase-tools/npm-shrinkwrap.json",
		"astral-sh-ruff/playground/package-lock.json", "socketio-socket.io/package-lock.json",
	} {
		expectAsListed(t, lockfile, "--omit=dev", "npm", "ls", "--package-lock-only", "--all", "--json", "--long", "--offline")
	}
}

// The project is of the time when an optional peer counted as production. pnpm 12 would call some of them dev.
func TestPNPMLockAgreesWithPNPM(t *testing.T) {
	expectAsListed(t, "unjs-nitro/pnpm-lock.yaml", "--prod",
		"npx", "--yes", "pnpm@10.34.11", "--config.manage-package-manager-versions=false", "list", "--lockfile-only", "--recursive", "--depth=Infinity", "--json")
}

func BenchmarkJSLockfiles(b *testing.B) {
	for _, name := range []string{"reduxjs-redux-toolkit/yarn.lock", "changesets-changesets/yarn.lock", "unjs-nitro/pnpm-lock.yaml", "honojs-hono/bun.lock"} {
		b.Run(name, func(b *testing.B) {
			corpus := os.DirFS(testkit.Shared(b, "corpus"))
			for b.Loop() {
				Scan(corpus, Options{Only: name})
			}
		})
	}
}
