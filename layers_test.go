package main

import (
	"go/build"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// foundations are the packages that any stage may use. Each stands only on those before it.
var foundations = []string{"parallel", "lazy", "model", "version", "document", "sandbox", "revision", "fetch", "registry", "advisory"}

func TestStagesDoNotImportEachOther(t *testing.T) {
	checked := 0
	testkit.Must(t, fs.WalkDir(os.DirFS("internal"), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		if dir == "cli" || entry.Name() == "testdata" || strings.HasSuffix(dir, "test") {
			return fs.SkipDir
		}
		own, _, _ := strings.Cut(dir, "/")
		allowed := foundations
		if at := slices.Index(foundations, own); at >= 0 {
			allowed = foundations[:at]
		}
		found, _ := build.ImportDir(path.Join("internal", dir), 0) // A folder may hold only other folders.
		for _, imported := range found.Imports {
			if name, internal := strings.CutPrefix(imported, "github.com/org/agent-audit/internal/"); internal {
				checked++
				if other, _, _ := strings.Cut(name, "/"); other != own && !slices.Contains(allowed, other) {
					t.Errorf("%s imports %s", dir, name)
				}
			}
		}
		return nil
	}))
	testkit.Equal(t, checked > 0, true)
}
