package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/org/agent-audit/internal/sandbox"
)

// defaultCacheDir is "" when the user has no home.
func defaultCacheDir() string {
	if base, err := os.UserCacheDir(); err == nil {
		return filepath.Join(base, "agent-audit")
	}
	return ""
}

// cacheDir gives the cache folder. A cache inside the checkout could have come with a pull request,
// so it is refused when asked for, and traded for one that lasts a run when it is the default.
func (c *checkout) cacheDir(chosen string, inWorkflow bool) (dir string, release func(), err error) {
	if chosen != "" {
		if _, inside := relativeTo(c.untrusted, realPath(chosen)); inside {
			return "", nil, fmt.Errorf("--cache-dir %s lies inside the checkout; choose a folder outside it", chosen)
		}
		return realPath(chosen), func() {}, nil
	}
	if dir = defaultCacheDir(); dir != "" {
		// People keep their home in git, and that repository is no stranger's.
		avoided := c.untrusted
		if home := os.Getenv("HOME"); home != "" && realPath(home) == c.untrusted && !inWorkflow {
			avoided = c.dir
		}
		if _, inside := relativeTo(avoided, realPath(dir)); !inside {
			return dir, func() {}, nil
		}
	}
	dir, remove, err := sandbox.TempDir(os.TempDir())
	return dir, func() { _ = remove() }, failed(err)
}
