package lockfiles

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

const pinned = "leaky==1.0.0\n"

func TestWalkLeavesOutWhatIsNotTheProjects(t *testing.T) {
	inventory := expect(t, files{
		"svc/Requirements.txt":            pinned,
		"node_modules/a/requirements.txt": pinned,
		".git/requirements.txt":           pinned,
		"svc/pyvenv.cfg":                  "",
		"myenv/pyvenv.cfg":                "",
		"myenv/lib/requirements.txt":      pinned,
		"vendor/a/requirements.txt":       pinned,
		"build/requirements.txt":          pinned,
	}, "svc/Requirements.txt:1 leaky@1.0.0 prod direct")
	if len(inventory.Notes) != 1 || inventory.Notes[0].Path != "build/requirements.txt" {
		t.Errorf("want a note for the file in build, got %v", inventory.Notes)
	}
}

func TestOddFilesAreProblemsAndTheRestSurvives(t *testing.T) {
	outside := files{"requirements.txt": "secret==1.0.0\n"}.Dir(t)
	dir := files{
		"good/requirements.txt":  pinned,
		"deep/package-lock.json": strings.Repeat("[", 100_000),
		"dense/Cargo.lock":       "x = [" + strings.Repeat("0,", 4_000_001),
		"huge/Cargo.lock":        "", "huge/go.mod": "", "link/x": "", "pipe/x": "",
	}.Dir(t)
	testkit.Must(t, os.Truncate(filepath.Join(dir, "huge/Cargo.lock"), sandbox.MaxFileSize+1))
	testkit.Must(t, os.Truncate(filepath.Join(dir, "huge/go.mod"), 8<<20+1))
	testkit.Must(t, os.Symlink(filepath.Join(outside, "requirements.txt"), filepath.Join(dir, "link/requirements.txt")))
	testkit.Must(t, os.Symlink(outside, filepath.Join(dir, "folder")))
	testkit.Must(t, os.Symlink(".", filepath.Join(dir, "loop")))
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe/go.mod"), 0o644))
	tree, err := sandbox.OpenTree(dir)
	testkit.Must(t, err)
	defer tree.Close()

	testkit.Equal(t, describe(Scan(tree, Options{})), []string{
		"good/requirements.txt:1 leaky@1.0.0 prod direct",
		"problem deep/package-lock.json:1: nested deeper than the limit of 200 levels",
		"problem dense/Cargo.lock:1: more than the limit of 4000000 values",
		"problem huge/Cargo.lock: cannot be read: larger than the limit of 256 MB",
		"problem huge/go.mod: cannot be read: larger than the limit of 8 MB",
		"problem link/requirements.txt: cannot be read: path escapes from parent",
		"problem pipe/go.mod: cannot be read: not a regular file",
	})
}

func TestAManifestNamedAloneBringsItsLockfile(t *testing.T) {
	tree := os.DirFS(testkit.Files{
		"package.json":      `{"dependencies":{"a":"^1"}}`,
		"package-lock.json": `{"lockfileVersion":1,"dependencies":{"a":{"version":"1.0.0"}}}`,
		"Cargo.lock":        "[",
	}.Dir(t))
	got := Scan(tree, Options{Only: "package.json"})
	testkit.Equal(t, got.Problems, nil)
	testkit.Equal(t, got.Manifests, nil)
	testkit.Equal(t, got.Lockfiles[0].Packages[0].Label(), "a@1.0.0")
}

func TestTooManyEntriesAreRefused(t *testing.T) {
	many := func(entry string) string { return strings.Repeat(entry, document.MaxEntries+1) }
	tree := files{
		"a/package-lock.json": "[" + many("0,") + "0]", "b/pnpm-lock.yaml": many("- a\n"), "c/Cargo.lock": many("[[a]]\n"),
		"d/yarn.lock": many("a@1:\n  version 1\n"), "e/requirements.txt": many("a\n"),
	}
	problems := scanFiles(tree).Problems
	testkit.Equal(t, len(problems), len(tree))
	for _, problem := range problems {
		testkit.Contains(t, problem.Message, "the limit of 400000")
	}
}

func TestRepeatedPinsDoNotMultiply(t *testing.T) {
	inventory := scanFiles(files{"requirements.txt": strings.Repeat("a==1\n", 1000)})
	testkit.Equal(t, len(inventory.Problems), 1)
	if count := len(inventory.Lockfiles[0].Packages[0].Declarations); count > 2*maxPyCopies*maxPyCopies {
		t.Errorf("%d declarations", count)
	}
}
