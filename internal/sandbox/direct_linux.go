package sandbox

import "golang.org/x/sys/unix"

// openDirect opens a path that has no link in it with one call, where a root needs two for each folder on the way.
func (t *Tree) openDirect(name string, flags int) (int, error) {
	return unix.Openat2(int(t.top.Fd()), name, &unix.OpenHow{
		Flags:   uint64(flags | unix.O_RDONLY | unix.O_CLOEXEC),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	})
}
