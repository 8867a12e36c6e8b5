package lockfiles

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

type files = testkit.Files

func scanFiles(tree files) Inventory {
	fsys := fstest.MapFS{}
	for name, content := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Scan(fsys, Options{})
}

// describe gives a line for each package, such as "go.mod:4 a@v1 prod direct -> b@v2", then one for each problem.
func describe(inventory Inventory) []string {
	var lines []string
	for _, lockfile := range inventory.Lockfiles {
		for _, p := range lockfile.Packages {
			place := lockfile.Path
			if p.File != "" {
				place += ">" + p.File
			}
			words := []string{fmt.Sprintf("%s:%d", place, p.Line), p.Label(), string(p.Scope), string(p.Source)}
			if p.Direct {
				words = append(words, "direct")
			}
			for _, edge := range p.Dependencies {
				words = append(words, "->", lockfile.Packages[edge.To].Label())
			}
			lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
	}
	for _, problem := range inventory.Problems {
		lines = append(lines, "problem "+problem.String())
	}
	return lines
}

// expect checks what a tree gives, as it is and in each way that people save files.
func expect(t *testing.T, tree files, want ...string) Inventory {
	t.Helper()
	inventory := scanFiles(tree)
	testkit.Equal(t, describe(inventory), want)
	for name, save := range savings {
		if t.Failed() {
			break
		}
		saved := files{}
		for file, content := range tree {
			saved[file] = save(content)
		}
		if testkit.Equal(t, describe(scanFiles(saved)), want); t.Failed() {
			t.Log("saved with", name)
		}
	}
	return inventory
}

var savings = map[string]func(string) string{
	"a BOM":    func(text string) string { return "\ufeff" + text },
	"CRLF":     crlf,
	"UTF-16LE": func(text string) string { return inUTF16(crlf(text), 0, 8) },
	"UTF-16BE": func(text string) string { return inUTF16(text, 8, 0) },
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func inUTF16(text string, firstShift, secondShift int) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit>>firstShift), byte(unit>>secondShift))
	}
	return string(out)
}

// expectDamageIsNamed checks that a lockfile with conflict markers, or cut off anywhere, never gives
// a clean list that lacks one of its packages or holds another.
func expectDamageIsNamed(t *testing.T, tree files, lockfile string) {
	t.Helper()
	whole := tree[lockfile]
	defer func() { tree[lockfile] = whole }()
	want := releases(scanFiles(tree))
	for size := range len(whole) {
		tree[lockfile] = whole[:size]
		if got := scanFiles(tree); len(got.Problems) == 0 && releases(got) != want {
			t.Fatalf("cut after %q, it reads cleanly as %s", whole[max(size-60, 0):size], releases(got))
		}
	}
	first, rest, _ := strings.Cut(whole, "\n")
	tree[lockfile] = first + "\n<<<<<<< HEAD\n" + rest + "\n=======\n>>>>>>> topic\n"
	testkit.Contains(t, strings.Join(describe(scanFiles(tree)), "\n"), "problem "+lockfile+":2: has merge-conflict markers")
}

func releases(inventory Inventory) string {
	var labels []string
	for _, lockfile := range inventory.Lockfiles {
		for _, p := range lockfile.Packages {
			if p.Source == model.Registry {
				labels = append(labels, p.Label())
			}
		}
	}
	return strings.Join(labels, " ")
}

// fuzzFile varies one file of a tree. Whatever it holds, the graphs must be well formed.
func fuzzFile(f *testing.F, tree files, name string) {
	f.Add(tree[name])
	f.Fuzz(func(t *testing.T, content string) {
		varied := maps.Clone(tree)
		varied[name] = content
		for _, lockfile := range scanFiles(varied).Lockfiles {
			tracer := model.NewTracer(lockfile.Packages)
			for i, p := range lockfile.Packages {
				if paths, _ := tracer.Explain(i, 2); len(paths) == 0 || p.Scope == "" || p.Line < 1 {
					t.Errorf("malformed package %+v", p)
				}
			}
		}
	})
}
