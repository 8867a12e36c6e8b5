package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	steering  guard.Denial = "workflows, hooks, reviewers, the policy and the files that it names cannot be edited"
	generated guard.Denial = "a lockfile is written by its package manager: edit the manifest"
	foreign   guard.Denial = "the path lies in installed packages, another repository or an output folder"
	oddName   guard.Denial = "some systems would take this name for another"
)

// steeringNames decide what runs in CI, what runs while patches are applied, and what judges them. They count at any depth.
var steeringNames = []string{
	".github", ".gitea", ".forgejo", ".gitlab-ci.yml", ".circleci", ".claude", "agent-audit.yml", "agent-audit.yaml",
	".husky", ".githooks", ".gitattributes", ".gitmodules", "codeowners",
}

// Windows drops a final dot or space, and reads a colon as a stream and ~1 as a short name. macOS skips invisible characters.
var ambiguousName = lazy.Regexp(`[. ]$|:|~\d|\pC|\x{FFFD}|^.{201}`)

func fold(name string) string { return guard.Fold(norm.NFC.String(name)) }

// protectedPaths gives the named paths and the steering ones, with all that their links lead to, in folded form.
func protectedPaths(repository fs.FS, prefix string, named []string) (paths []string) {
	pending := slices.Clone(named)
	for _, name := range steeringNames {
		pending = append(pending, name, path.Join(prefix, name))
	}
	for seen := map[string]bool{}; len(pending) > 0; pending = pending[1:] {
		paths = append(paths, fold(pending[0]))
		target, _ := guard.Dependency(repository).Resolve(pending[0]) // A path that is denied cannot be edited anyway.
		if target == "" || seen[target] {
			continue
		}
		seen[target], paths = true, append(paths, fold(target))
		_ = fs.WalkDir(repository, target, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Type() == fs.ModeSymlink {
				pending = append(pending, name)
			}
			return nil
		})
	}
	return paths
}

// editable gives the clean form of a path that the model may write or delete.
func (j *Job) editable(name string) (string, error) {
	resolved, err := j.Box.Checkout.Writable(name)
	if err != nil {
		return "", err
	}
	whole := fold(path.Join(j.Prefix, resolved))
	parts := strings.Split(whole, "/")
	switch {
	case slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(steeringNames, part) }),
		slices.ContainsFunc(j.protected, func(p string) bool { return p == "." || strings.HasPrefix(whole+"/", p+"/") }):
		return "", steering
	case j.isLockfile(resolved):
		return "", generated
	case slices.ContainsFunc(strings.Split(fold(resolved), "/"), sandbox.IsInstalled), path.Base(whole) == StateFile:
		return "", foreign
	case strings.HasPrefix(name, tools.DependencyPrefix):
		return "", guard.Denial("a dependency's source cannot be edited")
	case resolved != path.Clean(strings.ReplaceAll(name, `\`, "/")):
		return "", fmt.Errorf("the path leads through a link; name the file itself, %q", resolved)
	}
	return resolved, j.checkWay(resolved)
}

func (j *Job) isLockfile(name string) bool {
	return model.IsLockfile(fold(name)) || slices.Contains(j.Compiled, name)
}

// checkWay judges each name on the way to a file: one that is there by what it holds, and a new one by its spelling.
func (j *Job) checkWay(name string) error {
	if name == "." {
		return nil
	}
	whole := path.Join(j.Prefix, name)
	for _, mark := range []string{".git", StateFile} {
		if _, err := fs.Lstat(j.Repository, path.Join(whole, mark)); err == nil {
			return foreign
		}
	}
	if _, err := j.files.Lstat(whole); err != nil {
		if ambiguousName().MatchString(path.Base(name)) {
			return oddName
		}
		siblings, _ := j.files.ReadDir(path.Dir(whole)) // The folder may be new too.
		if slices.ContainsFunc(siblings, func(e fs.DirEntry) bool { return fold(e.Name()) == fold(path.Base(name)) }) {
			return errors.New("a name that differs only in letter case is there already")
		}
	}
	return j.checkWay(path.Dir(name))
}
