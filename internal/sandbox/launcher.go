package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// toolUser is the account that the image has for child processes.
const toolUser = "agent-audit"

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

// account is the user that children run as, or nil when they run as this process does.
var account = sync.OnceValue(func() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	found, err := user.Lookup(toolUser)
	if err != nil {
		return nil
	}
	uid, _ := strconv.ParseUint(found.Uid, 10, 32)
	gid, _ := strconv.ParseUint(found.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
})

// handOver lets children write to a file or folder.
func handOver(path string) error {
	if owner := account(); owner != nil {
		return os.Lchown(path, int(owner.Uid), int(owner.Gid))
	}
	return nil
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

// adopt hands over a whole folder, which a workflow's cache step may have restored as another user.
func adopt(dir string) error {
	info, err := os.Lstat(dir)
	if owner := account(); err != nil || owner == nil || info.Sys().(*syscall.Stat_t).Uid == owner.Uid {
		return err
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, handOver(path)) })
}

// canReach reports whether children may pass through every folder above dir. Root's home stops them.
func canReach(dir string) bool {
	owner := account()
	for owner != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		info, err := os.Stat(dir)
		if err != nil || info.Mode()&0o001 == 0 && info.Sys().(*syscall.Stat_t).Uid != owner.Uid {
			return false
		}
	}
	return true
}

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

// Scratch is a temporary place to run programs in.
type Scratch struct {
	// Dir is the working folder and Home the children's home.
	Dir, Home string
	launcher  *Launcher
	top       string
	root      *os.Root
	remove    func() error
}

// Scratch makes an empty place outside the checkout, where no tool finds the repository's settings by looking upwards.
func (l *Launcher) Scratch() (*Scratch, error) {
	base := os.TempDir()
	for _, fallback := range []string{"/tmp", "/var/tmp"} {
		if l.inCheckout(base) {
			base = fallback
		}
	}
	top, remove, err := TempDir(base)
	if err != nil {
		return nil, err
	}
	s := &Scratch{Dir: filepath.Join(top, "work"), Home: filepath.Join(top, "home"), launcher: l, top: top, remove: remove}
	for _, dir := range []string{top, s.Dir, s.Home, s.temp()} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700), handOver(dir))
	}
	if err == nil {
		s.root, err = os.OpenRoot(s.Dir)
	}
	if err != nil {
		return nil, errors.Join(noTempDir(err), remove())
	}
	return s, nil
}

func (s *Scratch) temp() string { return filepath.Join(s.top, "tmp") }

// Write puts a file below Dir.
func (s *Scratch) Write(name string, data []byte) error { return s.Put(name, data, 0o644) }

// Put is Write with a mode. For a link, data is its target.
func (s *Scratch) Put(name string, data []byte, mode fs.FileMode) error {
	err := s.root.MkdirAll(filepath.Dir(name), 0o755)
	switch {
	case err != nil:
	case mode&fs.ModeSymlink != 0:
		err = s.root.Symlink(string(data), name)
	default:
		err = s.root.WriteFile(name, data, mode.Perm())
	}
	for ; err == nil && name != "."; name = filepath.Dir(name) {
		err = handOver(filepath.Join(s.Dir, name))
	}
	if err != nil {
		return fmt.Errorf("cannot write to the temporary folder: %w", Cause(err))
	}
	return nil
}

// FS gives a confined view of Dir, for reading what a program left there.
func (s *Scratch) FS() fs.FS { return &Tree{root: s.root} }

// Close ends what still runs in the place, and removes it.
func (s *Scratch) Close() error {
	s.endStrays()
	return errors.Join(s.root.Close(), s.remove())
}
