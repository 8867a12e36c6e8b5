package revision

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// UnknownCommit is what CheckedOut gives when git's folder does not tell.
const UnknownCommit = "unknown"

// CheckedOut gives the commit of a repository's working tree, or "" without git's folder. It needs no git.
func CheckedOut(repository string) string {
	folder := filepath.Join(repository, ".git")
	if _, err := os.Lstat(folder); err != nil {
		return ""
	}
	git, err := sandbox.OpenTree(folder)
	if err != nil {
		return UnknownCommit
	}
	defer git.Close()
	read := func(name string) string {
		data, _ := fs.ReadFile(git, name)
		return strings.TrimSpace(string(data))
	}
	head := read("HEAD")
	if ref, onBranch := strings.CutPrefix(head, "ref: "); onBranch {
		head = read(ref)
		for line := range strings.Lines(read("packed-refs")) {
			if sha, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
				head = cmp.Or(head, sha)
			}
		}
	}
	return cmp.Or(head, UnknownCommit)
}
