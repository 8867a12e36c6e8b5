package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestOnlyTheFoldersOfKilledRunsAreSwept(t *testing.T) {
	base := t.TempDir()
	live, removeLive, err := TempDir(base)
	testkit.Must(t, err)
	const dead, foreign = folderPrefix + "ABCDEFGHIJKLMNOP", folderPrefix + "notes"
	testkit.Files{dead + "/module/file": "", foreign + "/file": ""}.Write(t, base)
	testkit.Must(t, os.Chmod(filepath.Join(base, dead, "module"), 0o555))

	swept.Clear()
	_, remove, err := TempDir(base)
	testkit.Must(t, err)
	testkit.Must(t, remove())
	left, _ := filepath.Glob(filepath.Join(base, "*"))
	testkit.Equal(t, left, []string{live, filepath.Join(base, foreign)})
	testkit.Must(t, removeLive())
}
