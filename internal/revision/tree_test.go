package revision

import (
	"context"
	"crypto/sha1" //nolint:gosec // Git names its objects by SHA-1.
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/agent-audit/internal/testkit"
)

// memory is a store of one commit.
type memory struct {
	Store
	entries []Entry
	blobs   map[string]string
}

// storeOf takes a content that begins with "-> " for a link.
func storeOf(files testkit.Files) *memory {
	m := &memory{blobs: map[string]string{}}
	for name, content := range files {
		mode := "100644"
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			mode, content = "120000", target
		}
		hash := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))) //nolint:gosec // As above.
		m.entries, m.blobs[hash] = append(m.entries, Entry{name, mode, hash}), content
	}
	return m
}

func (m *memory) Entries(context.Context, string) ([]Entry, error) { return m.entries, nil }

func (m *memory) Blobs(_ context.Context, hashes []string) (blobs [][]byte, _ error) {
	for _, hash := range hashes {
		blobs = append(blobs, []byte(m.blobs[hash]))
	}
	return blobs, nil
}

func (m *memory) open(t *testing.T, checkout fs.FS) *Tree {
	tree, err := Open(t.Context(), m, "commit", checkout)
	testkit.Must(t, err)
	return tree
}

func textOrError(tree fs.FS, name string) string {
	data, err := fs.ReadFile(tree, name)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func TestLinksAreFollowedOnlyInsideTheTree(t *testing.T) {
	tree := storeOf(testkit.Files{
		"top": "text", "a/up": "-> ../top", "alias": "-> a", "out": "-> ../top", "absolute": "-> /top", "loop": "-> loop",
	}).open(t, fstest.MapFS{})
	for name, want := range map[string]string{"alias/up": "text", "out": "escapes", "absolute": "escapes", "loop": "too many levels", "b": "no such file"} {
		testkit.Contains(t, textOrError(tree, name), want)
	}
	testkit.Contains(t, textOrError(tree.Folder("a", fstest.MapFS{}), "up"), "escapes")
}

func TestContentWithAnotherHashIsRefused(t *testing.T) {
	store := storeOf(testkit.Files{"file": "text"})
	store.blobs[store.entries[0].Hash] = "other"
	tree := store.open(t, fstest.MapFS{})
	testkit.Contains(t, textOrError(tree, "file"), "another hash")
	testkit.Equal(t, tree.Err() != nil, true)
}

func TestChangedFiles(t *testing.T) {
	before := testkit.Files{"same": "a\n", "edited": "old\n", "dir/removed": "b", "unwanted": "c"}
	after := testkit.Files{"same": "a\n", "edited": "new\n", "dir/added": "b", "unwanted": "d"}
	disk := fstest.MapFS{"node_modules/x": {}, ".git/HEAD": {}}
	for name, text := range after {
		disk[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "\n", "\r\n"))}
	}
	base := storeOf(before).open(t, disk)
	changed, err := base.Changed(disk, func(name string) bool { return name != "unwanted" })
	testkit.Must(t, err)
	testkit.Equal(t, changed, []string{"dir/added", "dir/removed", "edited"})
	after["node_modules/x"] = ""
	committed, _ := base.Differences(storeOf(after).open(t, disk))
	testkit.Equal(t, committed, []string{"dir/added", "dir/removed", "edited", "node_modules/x", "unwanted"})
	testkit.Equal(t, textOrError(base, "edited"), "old\n")
}

func TestOnlyUnmovedSubmodulesComeFromTheCheckout(t *testing.T) {
	disk := fstest.MapFS{"kept/file": {Data: []byte("text")}, "moved/file": {Data: []byte("text")}}
	at := func(commit string) *Tree {
		return (&memory{entries: []Entry{{"kept", "160000", "1"}, {"moved", "160000", commit}}}).open(t, disk)
	}
	base := at("2")
	base.FillSubmodules(at("3"))
	testkit.Equal(t, textOrError(base, "kept/file"), "text")
	testkit.Contains(t, textOrError(base, "moved/file"), "no such file")
}
