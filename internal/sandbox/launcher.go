package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// ErrNotInstalled says that a program is not on PATH.
var ErrNotInstalled = errors.New("is not installed")

// Launcher is the one way to start a process. A child gets a scratch folder, an empty home and an
// allow-listed environment, and cannot read this process's memory or environment.
type Launcher struct {
	// Checkout is the untrusted folder: no program in it is run, and children do not see it.
	Checkout string
	// CacheDir holds the folders that Cache gives.
	CacheDir string
	// Hidden lists further files and folders that children do not see.
	Hidden []string

	mu     sync.Mutex
	caches []string
}

// Cache gives a folder that children may write to and that outlasts the run, or "" when there can be none.
func (l *Launcher) Cache(name string) string {
	dir := filepath.Join(l.CacheDir, "tools", name)
	if l.CacheDir == "" || os.MkdirAll(dir, 0o755) != nil || syscall.Access(dir, writable) != nil || adopt(dir) != nil || !canReach(dir) {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.caches, dir) {
		l.caches = append(l.caches, dir)
	}
	return dir
}

// writable is access(2)'s W_OK.
const writable = 2

// Find gives the path of a program.
func (l *Launcher) Find(program string) (string, error) {
	for _, dir := range l.searchPath() {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w", program, ErrNotInstalled)
}

// searchPath is PATH without the folders that the checkout could fill, such as node_modules/.bin.
func (l *Launcher) searchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || l.inCheckout(dir)
	})
}

func (l *Launcher) inCheckout(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path)
	return l.Checkout != "" && (isBelow(l.Checkout, path) || isBelow(l.Checkout, resolved))
}

func isBelow(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
