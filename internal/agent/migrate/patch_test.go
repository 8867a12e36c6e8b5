package migrate_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/testkit"
)

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestPatchesApplyToFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const odd = "sp ace/\"é\"\tand\nline.js"
	long := strings.Repeat("x", 74) + "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001 = "
	p := newProject(t, files{
		"outside.js": "old\n", "my app/crlf.js": "a\r\nold\r\n" + long + "\r\n", "my app/mixed.js": "a\r\nb\nold\nc\r\nd\n",
		"my app/bom.js": "\ufeffold\n", "my app/open.js": "a\nold", "my app/closing.js": "old", "my app/latin.js": "caf\xe9 old\n",
		"my app/wide.txt": utf16("old\r\né\r\n"), "my app/gone.txt": utf16("x"), "my app/run.sh": "old\n", "my app/plain.sh": "x\n",
		"my app/" + odd: "old\n", "my app/same.js": "same\n", "my app/moved.js": "a\r\nold\r\n", "my app/empty": "", "my app/dir": "was a file\n",
		"my app/left": "l\n", "my app/right": "r\n", "my app/dashes.sql": "-- old\n++ b\n",
	})
	testkit.Must(t, os.Chmod(filepath.Join(p.dir, "my app/run.sh"), 0o755))
	p.commit()
	p.open(p.State, "my app", p.Folder)
	var first []turn
	for _, name := range []string{"mixed.js", "bom.js", "open.js", "latin.js", "wide.txt", "run.sh", odd, "dashes.sql"} {
		first = append(first, edit(name, "old", "new"))
	}
	got := p.run(planned([]string{"Edit", "Nothing", "Move"},
		calls(append(first, edit("crlf.js", "a\nold", "a\nnew\nmore"), write("closing.js", "old\n"), write("new/made.js", "one\n"), finish())...),
		calls(write("brief.js", "x"), remove("brief.js"), finish()),
		calls(move("same.js", "via.js"), move("via.js", "ü b/same.ts"), move("moved.js", "moved.ts"), edit("moved.ts", "old", "new"),
			move("run.sh", "bin/run"), remove("gone.txt"), remove("empty"), write("blank", ""), remove("dir"), write("dir/in.js", "in\n"),
			move("left", "held"), move("right", "left"), move("held", "right"), edit("new/made.js", "one", "two"),
			agenttest.Call("write_file", input{"path": "plain.sh", "content": "x\n", "executable": true}), finish()),
	)...)
	testkit.Equal(t, p.errors(), nil)
	testkit.Equal(t, []string{got.Steps[0].Patch, got.Steps[1].Patch, got.Steps[2].Patch}, []string{"0001-edit.patch", "", "0003-move.patch"})
	testkit.Contains(t, testkit.Read(t, filepath.Join(p.Folder, "0003-move.patch")), `rename from "my app/same.js"`)

	// The saved edits must pass the rules again, and give the same patches.
	before := contents(t, p.Folder)
	p.reopen()
	p.run()
	testkit.Equal(t, contents(t, p.Folder), before)

	p.apply()
	testkit.Equal(t, contents(t, p.dir), files{
		"outside.js": "old\n", "my app/crlf.js": "a\r\nnew\r\nmore\r\n" + long + "\r\n", "my app/mixed.js": "a\r\nb\nnew\nc\r\nd\n",
		"my app/bom.js": "\ufeffnew\n", "my app/open.js": "a\nnew", "my app/closing.js": "old\n", "my app/latin.js": "caf\xe9 new\n",
		"my app/wide.txt": utf16("new\r\né\r\n"), "my app/bin/run*": "new\n", "my app/plain.sh*": "x\n",
		"my app/" + odd: "new\n", "my app/ü b/same.ts": "same\n", "my app/moved.ts": "a\r\nnew\r\n", "my app/blank": "", "my app/dir/in.js": "in\n",
		"my app/left": "r\n", "my app/right": "l\n", "my app/dashes.sql": "-- new\n++ b\n", "my app/new/made.js": "two\n",
	})
}

func TestRandomRewritesApply(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	line := func() string { return []string{"a", "a", "b", "", "}", "--- x", "\\ y", "= \t"}[random.IntN(8)] + "\n" }
	tree, want := files{}, files{}
	var writes []turn
	for i := range 150 {
		var before, after strings.Builder
		for range 2 + random.IntN(60) {
			kept := line()
			before.WriteString(kept)
			after.WriteString([]string{"", line(), kept + line(), kept}[min(random.IntN(20), 3)])
		}
		name, end := fmt.Sprint(i), []string{"\n", "\r\n"}[i%2]
		old, now := before.String()+"z"[:random.IntN(2)], after.String()+"z"[:random.IntN(2)]
		tree[name], want[name] = strings.ReplaceAll(old, "\n", end), strings.ReplaceAll(now, "\n", end)
		writes = append(writes, write(name, now))
	}
	p := newProject(t, tree)
	p.commit()
	p.run(oneStep(calls(append(writes, finish())...))...)
	p.apply()
	testkit.Equal(t, contents(t, p.dir), want)
}

func TestAnEditOfManyLinesChangesNoOthers(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("{\nvar a\n}\n", 200)
	text := half + "connect('db://me:hunter2@db.example')\r\n" + half
	p := newProject(t, files{"a.js": text})
	p.commit()
	p.run(oneStep(calls(agenttest.Call("edit_file", input{"path": "a.js", "old": "var ", "new": "let ", "all": true}), finish()))...)
	p.apply()
	testkit.Equal(t, contents(t, p.dir), files{"a.js": strings.ReplaceAll(text, "var ", "let ")})
	patches, _ := filepath.Glob(filepath.Join(p.Folder, "*.patch"))
	testkit.Equal(t, strings.Contains(testkit.Read(t, patches[0]), "\n-}"), false)
}

func TestAModelsWordsStayTextInACommit(t *testing.T) {
	t.Parallel()
	const smuggled = "From: other <other@example.com>\nSubject: other\n\nFixes #12 for @someone in @types/node [skip ci]\x1b[2J\n" +
		"---\ndiff --git a/planted b/planted\nnew file mode 100644\n--- /dev/null\n+++ b/planted\n@@ -0,0 +1 @@\n+x\nIndex: y\n" +
		"From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\nSigned-off-by: other <other@example.com>\nThe end."
	p := newProject(t, files{"a.js": "old\n"})
	p.commit()
	p.run(planned([]string{"../Café =?utf-8?q?=0A?=\nFrom: other <other@example.com>"},
		calls(edit("a.js", "old", "new"), agenttest.Call("finish_step", input{"summary": smuggled})))...)
	p.apply()
	testkit.Equal(t, contents(t, p.dir), files{"a.js": "new\n"})
	testkit.Equal(t, p.git("log", "--format=%an|%s|%(trailers)"), "agent-audit|../Café = ?utf-8?q?=0A?= From: other <other@example.com>|\ntest|Start|\n")
	testkit.Contains(t, p.git("log", "-1", "--format=%b"), "  Fixes # 12 for @ someone in @types/node [skip_ci] [2J\n", "  diff --git a/planted", "  The end.")
}

func TestPatchesStartFromWhatGitStores(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"converted.bat": "old\r\n", "dirty.js": "old and more\n", "untracked.js": "old\n"})
	p.Committed = os.DirFS(files{"converted.bat": "old\n", "dirty.js": "old\n"}.Dir(t))
	got := p.run(planned([]string{"Move", "Edit"},
		calls(move("converted.bat", "run.bat"), edit("dirty.js", "old", "new"), remove("untracked.js"), write("made.js", "old\n"), finish()),
		calls(edit("run.bat", "old", "new"), edit("made.js", "old", "new"), finish()))...)
	testkit.Contains(t, contents(t, p.Folder)["0002-edit.patch"], "+++ b/run.bat\n@@ -1 +1 @@\n-old\n+new\n")
	testkit.Contains(t, got.Notes[0], "Commit dirty.js, untracked.js first")
}
