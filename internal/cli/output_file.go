package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// writeFile replaces a file in one step. Below the untrusted folder no link is followed out of it;
// elsewhere a link is the user's own and stays, and a device or pipe is written to as it is.
func writeFile(name, untrusted string, write func(io.Writer) error) error {
	if relative, inside := enters(untrusted, name); inside {
		return sandbox.WriteBelow(untrusted, relative, write)
	}
	if info, err := os.Lstat(name); (err != nil || info.Mode().IsRegular()) && !isDescriptor(name) {
		if err := sandbox.MakeFolder(filepath.Dir(name)); err != nil {
			return err
		}
		return sandbox.WriteBelow(filepath.Dir(name), filepath.Base(name), write)
	}
	if target, ok := linkedFile(name); ok {
		return writeFile(target, untrusted, write)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// isDescriptor reports whether a path names an open file, as /dev/stdout's target does. Its holder would miss a replacement.
func isDescriptor(name string) bool {
	dir := realPath(filepath.Dir(name))
	return dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/")
}

// linkedFile gives the next step from a link that ends at a regular file.
func linkedFile(name string) (target string, ok bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || isDescriptor(name) {
		return "", false
	}
	target, err := os.Readlink(name)
	if !filepath.IsAbs(target) {
		target = filepath.Join(realPath(filepath.Dir(name)), target)
	}
	return target, err == nil
}

// openLog is writeFile for lines that must be on disk as they come, so that a killed run leaves them.
func openLog(name, untrusted string, keep bool) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND
	relative, inside := enters(untrusted, name)
	info, err := os.Lstat(name)
	switch regular := err == nil && info.Mode().IsRegular(); {
	case err == nil && !regular && !inside:
		if !keep {
			return os.OpenFile(name, flags|os.O_CREATE|os.O_TRUNC, 0o644)
		}
		return os.OpenFile(name, flags|os.O_CREATE, 0o644)
	case !regular || !keep:
		if err := writeFile(name, untrusted, func(io.Writer) error { return nil }); err != nil {
			return nil, err
		}
	}
	if !inside {
		return os.OpenFile(name, flags, 0)
	}
	root, err := os.OpenRoot(untrusted)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(relative, flags, 0)
}
