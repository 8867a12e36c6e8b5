package native

import (
	"os"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestEvasiveSource(t *testing.T) {
	tree := os.DirFS(testkit.Files{
		"plain.go": "package a\n", "calm/a.go": "package a\n", "calm/_notes.md": "", "asm.s": "",
		"submodule/a.go": "package a\n", "submodule/deep/b.go": "package b\n\nimport \"reflect\"\n",
	}.Dir(t))
	testkit.Equal(t, FirstEvasive(tree, []string{"plain.go", "removed.s", "calm"}), "")
	testkit.Equal(t, FirstEvasive(tree, []string{"plain.go", "submodule", "asm.s"}), "submodule/deep/b.go")
	testkit.Equal(t, FirstEvasive(tree, []string{"asm.s"}), "asm.s")
}
