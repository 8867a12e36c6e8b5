package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxWalkEntries = 200_000
	maxWalkBytes   = 256 << 20
)

// ErrTooWide ends a walk that has passed the limit of its work.
var ErrTooWide = fmt.Errorf("stopped at the limit of %d entries or %d MB: narrow the path", maxWalkEntries, maxWalkBytes>>20)

// Walk calls visit, in the order of names, for each allowed text file at or below start that want
// accepts. Visit ends the walk by returning false. Walk follows no link that it meets: the target is
// either visited under its own name or denied. Unread counts the wanted files that it could not give.
func (r *Root) Walk(ctx context.Context, start string, want func(name string) bool, visit func(name string, text []byte) bool) (unread int, err error) {
	start, isDir, err := r.resolve(start)
	if err == nil && !isDir {
		_, err = r.text(start)
	}
	if err != nil {
		return 0, err
	}
	var entries, size int
	err = fs.WalkDir(r.files, start, func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case ctx.Err() != nil:
			return ctx.Err()
		case entries > maxWalkEntries || size > maxWalkBytes:
			return ErrTooWide
		case err != nil:
			unread++
			return nil //nolint:nilerr // One closed folder must not hide the rest.
		case name != start && r.check(name, entry.IsDir()) != nil, len(name) > maxPathSize:
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir() && name != start && path.Base(name) == "node_modules":
			return fs.SkipDir
		case !entry.Type().IsRegular() || !want(name):
			return nil
		}
		text, err := r.text(name)
		if info, err := entry.Info(); err == nil && info.Size() <= MaxFileSize {
			size += int(info.Size())
		}
		switch {
		case errors.Is(err, errBinary):
		case err != nil:
			unread++
		case !visit(name, text):
			return fs.SkipAll
		}
		return nil
	})
	return unread, sandbox.Cause(err)
}

// Files calls visit, in the order of names, for every allowed file and link, text or not, and withheld for
// each that is denied as a credential. It reads none of them, and leaves nothing out in silence.
func (r *Root) Files(ctx context.Context, visit func(name string, entry fs.DirEntry) error, withheld func(name string)) error {
	entries := 0
	return fs.WalkDir(r.files, ".", func(name string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxWalkEntries {
			return fmt.Errorf("there are more than %d files and folders", maxWalkEntries)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil || name == "." {
			return err
		}
		denial := r.check(name, entry.IsDir())
		if denial == nil && entry.Type() == fs.ModeSymlink {
			_, _, err := r.resolve(name)
			if denied, ok := errors.AsType[Denial](err); ok && denied != gitIgnored {
				denial = denied
			}
		}
		if errors.Is(denial, credential) {
			withheld(name)
		}
		switch {
		case denial != nil && entry.IsDir():
			return fs.SkipDir
		case denial == nil && entry.Type()&^fs.ModeSymlink == 0:
			return visit(name, entry)
		}
		return nil
	})
}

// Names lists the allowed entries of the root's own folder.
func (r *Root) Names() (names []string) {
	entries, _ := fs.ReadDir(r.files, ".")
	for _, entry := range entries {
		if r.check(entry.Name(), entry.IsDir()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}
