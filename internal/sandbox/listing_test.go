package sandbox_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

func TestPreloadChangesNoListing(t *testing.T) {
	dir := testkit.Files{"a/b/one.js": "1", "a/node_modules/x/two.js": "22", "dist/c/three.js": "333", "skipped/four.js": "4444"}.Dir(t)
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "outside")); err != nil {
		t.Fatal(err)
	}
	sizes := func(fsys fs.FS) map[string]int64 {
		found := map[string]int64{}
		err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := entry.Info()
			if err == nil {
				found[name] = info.Size()
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	tree, err := sandbox.OpenTree(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	tree.Preload(func(name string) bool { return name == "skipped" })

	entries, _ := tree.ReadDir("a")
	clear(entries) // A caller owns the list that it gets.
	testkit.Equal(t, sizes(tree), sizes(os.DirFS(dir)))
	for _, name := range []string{"outside", "..", "a/../.."} {
		if _, err := tree.ReadDir(name); err == nil {
			t.Errorf("listed %s, which is outside the tree", name)
		}
	}
}
