// Package guard decides which files a model may see, and keeps the log of what it asked for.
package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// MaxFileSize is the largest file that a model can read.
const MaxFileSize = 4 << 20

const (
	maxPathSize = 1024
	maxLinks    = 16
)

// Denial is the guard's refusal, with its reason.
type Denial string

func (d Denial) Error() string { return "denied: " + string(d) }

const (
	outside    Denial = "the path leads outside the root"
	gitData    Denial = "git's own data"
	credential Denial = "a key or credential file"
	gitIgnored Denial = "git ignores the path"
	privateKey Denial = "the file holds a private key"
	foreign    Denial = "not a file of this package"
)

var errBinary = errors.New("not a text file")

// Root is a tree of files as a model may see it. It is safe for concurrent use.
type Root struct {
	files fs.FS
	// ignores is nil in a dependency, whose published files are not secret.
	ignores *ignores
	// only, unless nil, holds every path that belongs to the root.
	only map[string]bool
}

// Checkout guards the folder that prefix leads to in a repository. A tree that has links must
// implement fs.ReadLinkFS. Excludes are the contents of ignore files that lie outside the repository.
func Checkout(repository fs.FS, prefix string, excludes ...[]byte) (*Root, error) {
	prefix = path.Clean(prefix)
	files, err := fs.Sub(repository, prefix)
	return &Root{files: files, ignores: newIgnores(repository, prefix, excludes)}, err
}

// Dependency guards the source of a package.
func Dependency(files fs.FS) *Root {
	return &Root{files: files}
}

// Over applies the root's rules to other files, such as an overlay of edits. Ignore files are still
// read from the original, so no edit can lift a rule.
func (r *Root) Over(files fs.FS) *Root {
	return &Root{files, r.ignores, r.only}
}

// Only narrows the root to the named files.
func (r *Root) Only(names []string) *Root {
	only := map[string]bool{}
	for _, name := range names {
		for ; fs.ValidPath(name) && name != "."; name = path.Dir(name) {
			only[name] = true
		}
	}
	return &Root{r.files, r.ignores, only}
}

// Installed gives a folder of installed packages as a dependency's root, although git may ignore it.
// No link may lie on the way, since it could lead back to the checkout's ignored files.
func (r *Root) Installed(dir string) (*Root, error) {
	resolved, _, err := Dependency(r.files).resolve(dir)
	if err != nil {
		return nil, err
	}
	if resolved != dir {
		return nil, outside
	}
	files, err := fs.Sub(r.files, dir)
	return Dependency(files), err
}

// Read gives a file's text as UTF-8 with LF line ends. Text for a model goes through Mask as well.
func (r *Root) Read(name string) ([]byte, error) {
	resolved, isDir, err := r.resolve(name)
	if err != nil {
		return nil, err
	}
	if isDir {
		return nil, errors.New("a folder, not a file")
	}
	return r.text(resolved)
}

// Writable gives the path that an edit of name would change, or the reason why there may be no edit.
// The file need not exist.
func (r *Root) Writable(name string) (string, error) {
	resolved, _, err := r.resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		return resolved, nil
	}
	if err == nil {
		_, err = r.Read(resolved)
	}
	return resolved, err
}

// Resolve gives the path, free of links, of an allowed file or folder.
func (r *Root) Resolve(name string) (string, error) {
	resolved, _, err := r.resolve(name)
	return resolved, err
}

// Check judges a file by its name alone, so the file may be a link or may not exist.
func (r *Root) Check(name string) error {
	return r.checkWhole(name, false)
}

// Ignored gives the topmost folder on the way to a file that git ignores, else the file if git ignores it, else "".
func (r *Root) Ignored(name string) string {
	for end := 1; r.ignores != nil && end <= len(name); end++ {
		if isDir := end < len(name); (!isDir || name[end] == '/') && r.ignores.cover(name[:end], isDir) {
			return name[:end]
		}
	}
	return ""
}

func (r *Root) text(resolved string) ([]byte, error) {
	data, err := sandbox.ReadFile(r.files, resolved, MaxFileSize)
	if err != nil {
		return nil, err
	}
	text, err := sandbox.Text(data)
	switch {
	case err != nil, bytes.IndexByte(text, 0) >= 0:
		return nil, errBinary
	case HoldsKey(text):
		return nil, privateKey
	}
	return text, nil
}

// resolve follows the links of a path, checking it as written and again after each link.
// With fs.ErrNotExist it still gives the path that the file would have.
func (r *Root) resolve(name string) (resolved string, isDir bool, err error) {
	if len(name) > maxPathSize {
		return "", false, fmt.Errorf("the path is longer than %d bytes", maxPathSize)
	}
	name = strings.ReplaceAll(name, `\`, "/")
	for range maxLinks {
		if name = path.Clean(name); !fs.ValidPath(name) {
			return "", false, outside
		}
		dir, entry, rest, err := r.descend(name)
		isDir = err == nil && (entry == nil || entry.IsDir())
		// Rules come before existence, so that an answer does not tell which secrets there are.
		if denial := r.checkWhole(name, isDir); denial != nil {
			return "", false, denial
		}
		if err != nil || entry == nil || entry.Type()&fs.ModeSymlink == 0 {
			return name, isDir, err
		}
		target, err := fs.ReadLink(r.files, path.Join(dir, entry.Name()))
		if err != nil {
			return "", false, sandbox.Cause(err)
		}
		if path.IsAbs(target) {
			return "", false, outside
		}
		name = path.Join(dir, target, rest)
	}
	return "", false, errors.New("too many links")
}

// descend goes to a path's last entry or first link. Each name must stand in its folder exactly so,
// because some file systems open one file under many spellings.
func (r *Root) descend(name string) (dir string, entry fs.DirEntry, rest string, err error) {
	if name == "." {
		return ".", nil, "", nil
	}
	for dir, rest = ".", name; ; dir = path.Join(dir, entry.Name()) {
		var base string
		base, rest, _ = strings.Cut(rest, "/")
		entries, err := fs.ReadDir(r.files, dir)
		if err != nil {
			return "", nil, "", sandbox.Cause(err)
		}
		at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == base })
		if at < 0 {
			return "", nil, "", fs.ErrNotExist
		}
		if entry = entries[at]; rest == "" || entry.Type()&fs.ModeSymlink != 0 {
			return dir, entry, rest, nil
		}
	}
}

// checkWhole checks a path and each folder on the way to it.
func (r *Root) checkWhole(name string, isDir bool) error {
	if name == "." {
		if r.ignores != nil && r.ignores.coverFolder() {
			return gitIgnored
		}
		return nil
	}
	if err := r.checkWhole(path.Dir(name), true); err != nil {
		return err
	}
	return r.check(name, isDir)
}

// check judges an entry of a folder that is allowed.
func (r *Root) check(name string, isDir bool) error {
	folded := Fold(name)
	switch {
	case path.Base(folded) == ".git":
		return gitData
	case isCredential(folded, isDir):
		return credential
	case r.only != nil && !r.only[name]:
		return foreign
	case r.ignores != nil && r.ignores.cover(name, isDir):
		return gitIgnored
	}
	return nil
}

// Fold gives a name's form in which letter case makes no difference. It goes through upper case so that letters such as the long s meet their plain form.
func Fold(name string) string {
	return strings.ToLower(strings.ToUpper(name))
}
