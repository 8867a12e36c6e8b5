package revision

import (

	//nolint:gosec // Git names its objects by SHA-1.

	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestTheCommitOfABranchIsRead(t *testing.T) {
	t.Parallel()
	for want, git := range map[string]testkit.Files{
		"loose":   {".git/refs/heads/main": "loose\n", ".git/packed-refs": "stale refs/heads/main\n"},
		"packed":  {".git/packed-refs": "# pack-refs\nother refs/heads/mainly\npacked refs/heads/main\n"},
		"unknown": {},
	} {
		git[".git/HEAD"] = "ref: refs/heads/main\n"
		testkit.Equal(t, CheckedOut(git.Dir(t)), want)
	}
}
