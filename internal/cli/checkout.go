package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/org/agent-audit/internal/lockfiles"
	"github.com/org/agent-audit/internal/sandbox"
)

// checkout is the folder under audit and its place in its repository. Its paths are absolute.
type checkout struct {
	*sandbox.Tree
	dir string
	// only is the one file to audit, when the user named a file.
	only string
	// repository is the root of the repository, or dir outside of one.
	repository string
	// root is that folder, opened.
	root *sandbox.Tree
	// untrusted is the widest folder whose content may be a stranger's.
	untrusted string
}

// openCheckout opens target. In a workflow, workspace is the folder that no link may lead out of.
func openCheckout(target, workspace string) (*checkout, error) {
	info, err := os.Stat(target)
	if err != nil {
		return nil, fmt.Errorf("cannot audit %s: %w", target, sandbox.Cause(err))
	}
	c := &checkout{dir: realPath(target)}
	if !info.IsDir() {
		c.dir, c.only = realPath(filepath.Dir(target)), filepath.Base(target)
		if !lockfiles.IsDependencyFile(filepath.ToSlash(filepath.Join(filepath.Base(c.dir), c.only))) {
			return nil, fmt.Errorf("cannot audit %s: it is not named like a dependency file", target)
		}
	}
	if workspace != "" {
		workspace = realPath(workspace)
		if _, inside := relativeTo(workspace, c.dir); !inside {
			return nil, fmt.Errorf("cannot audit %s: it lies outside the workspace", target)
		}
	}
	c.repository = cmp.Or(repositoryOf(c.dir, workspace), workspace, c.dir)
	c.untrusted = cmp.Or(workspace, c.repository)

	if c.Tree, err = sandbox.OpenTree(c.dir); err != nil {
		return nil, fmt.Errorf("cannot audit %s: %w", target, sandbox.Cause(err))
	}
	if c.root, err = sandbox.OpenTree(c.repository); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the repository of %s: %w", target, sandbox.Cause(err)), c.Tree.Close())
	}
	if entries, err := fs.ReadDir(c, "."); err == nil && len(entries) == 0 {
		return nil, errors.Join(fmt.Errorf("cannot audit %s: the folder is empty; is the project checked out?", target), c.Close())
	}
	return c, nil
}

// Close releases the folder and the repository.
func (c *checkout) Close() error { return errors.Join(c.Tree.Close(), c.root.Close()) }

// prefix leads from the repository's root to the audited folder.
func (c *checkout) prefix() string {
	if prefix, _ := relativeTo(c.repository, c.dir); prefix != "." {
		return filepath.ToSlash(prefix)
	}
	return ""
}
