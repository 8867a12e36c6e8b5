package sandbox_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/testkit"
)

func TestOpenFollowsLinksOnlyWithinTheTree(t *testing.T) {
	outer := testkit.Files{"secret": "outside", "tree/a/b/file": "inside"}.Dir(t)
	dir := filepath.Join(outer, "tree")
	for name, target := range map[string]string{"near": "a/b", "a/same": "b/file", "up": "..", "far": outer, "a/leak": "../../secret"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := sandbox.OpenTree(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()

	for _, name := range []string{"a/b/file", "near/file", "a/same"} {
		if text, err := sandbox.ReadText(tree, name); string(text) != "inside" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	for _, name := range []string{"../secret", "a/../../secret", filepath.Join(outer, "secret"), "up/secret", "far/secret", "a/leak", "up/absent", "a/b"} {
		if text, err := sandbox.ReadText(tree, name); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %q, %v; want a refusal", name, text, err)
		}
	}
	for _, name := range []string{"a/absent", "near/absent"} {
		if _, err := sandbox.ReadText(tree, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v; want it to be absent", name, err)
		}
	}
}
