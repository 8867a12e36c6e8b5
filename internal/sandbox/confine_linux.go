package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// runConfined calls run, which starts the process, from a thread that has restricted itself, so that the child
// inherits the restriction and the rest of this program does not.
func runConfined(process *exec.Cmd, run func() error, allowed access) error {
	// This keeps /proc/PID/environ and /proc/PID/mem from processes of the same user.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	process.SysProcAttr.Pdeathsig = unix.SIGKILL
	done := make(chan error)
	go func() {
		// Never unlocked, so the runtime discards the thread with the goroutine.
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot be discarded. While it is held here, a second try gets another.
			done <- runConfined(process, run, allowed)
			runtime.UnlockOSThread()
			return
		}
		err := restrictThread(allowed)
		if err == nil {
			err = run()
		}
		done <- err
	}()
	return <-done
}

const (
	fileRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// Listing folders and running programs are not restricted, but running one needs the right to read it.
	handledRights = fileRights | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM
)

// hasLandlock reports whether the kernel can hide files from children. Before version 3, Landlock
// breaks the renames that package managers rely on, or lets files be emptied.
func hasLandlock() bool {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && abi >= 3
}

// restrictThread uses the system calls directly: the Landlock libraries restrict every thread.
func restrictThread(allowed access) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// A child of root would otherwise regain the capabilities that read any process.
	for _, capability := range []uintptr{unix.CAP_SYS_PTRACE, unix.CAP_SYS_ADMIN, unix.CAP_PERFMON} {
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) // Only root may, and only root needs to.
	}
	if !hasLandlock() {
		return nil
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: handledRights}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes.Handled_access_fs), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(fd))
	for _, path := range append(visibleBelow("/", existing(allowed.hidden)), existing(allowed.reads)...) {
		grant(fd, path, unix.LANDLOCK_ACCESS_FS_READ_FILE)
	}
	for _, path := range existing(allowed.writes) {
		grant(fd, path, handledRights)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errors.Join(errors.New("cannot confine it"), errno)
	}
	return nil
}

// grant allows rights below path. A rule that cannot be added only leaves less allowed.
func grant(ruleset uintptr, path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

// existing gives the real paths of those that exist.
func existing(paths []string) []string {
	var found []string
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
			found = append(found, resolved)
		}
	}
	return found
}

// visibleBelow covers dir without the hidden paths. Landlock can only allow, so it names their siblings.
func visibleBelow(dir string, hidden []string) []string {
	if slices.Contains(hidden, dir) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(path string) bool { return isBelow(dir, path) }) {
		return []string{dir}
	}
	var visible []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		visible = append(visible, visibleBelow(filepath.Join(dir, entry.Name()), hidden)...)
	}
	return visible
}
