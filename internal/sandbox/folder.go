package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Folder is an open folder of a Tree, for passes over many files: no path is looked up twice.
// It reaches only its own entries, and follows no link.
type Folder struct {
	file *os.File
}

// OpenFolder opens a folder of the tree.
func (t *Tree) OpenFolder(name string) (Folder, error) {
	if fd, err := t.openDirect(name, unix.O_DIRECTORY); err == nil {
		return newFolder(fd), nil
	}
	file, err := t.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if err != nil {
		return Folder{}, Cause(err)
	}
	defer file.Close()
	// A file that a root opened stats every entry that it lists; this second one does not.
	return Folder{file}.Folder(".")
}

// Folder opens an entry that is a folder.
func (f Folder) Folder(entry string) (Folder, error) {
	fd, err := f.open(entry, unix.O_DIRECTORY)
	if err != nil {
		return Folder{}, err
	}
	return newFolder(fd), nil
}

func newFolder(fd int) Folder {
	// No folder has this name, so that an entry's Info fails and cannot be led out of the tree.
	return Folder{os.NewFile(uintptr(fd), os.DevNull)}
}

// Entries lists the folder, once, in the order of names. The entries have a name and a type, but no Info.
func (f Folder) Entries() ([]fs.DirEntry, error) {
	entries, err := f.file.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, Cause(err)
}

// Read reads an entry that is a regular file of at most limit bytes, into buffer if that has room.
func (f Folder) Read(entry string, limit int64, buffer []byte) ([]byte, error) {
	fd, err := f.open(entry, unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil {
		err = checkFile(stat.Mode&unix.S_IFMT == unix.S_IFREG, stat.Size, limit)
	}
	if err != nil {
		return nil, err
	}
	data := slices.Grow(buffer[:0], int(stat.Size))[:stat.Size]
	for done := 0; done < len(data); {
		switch count, err := unix.Read(fd, data[done:]); {
		case errors.Is(err, unix.EINTR):
		case err != nil, count == 0:
			return data[:done], err
		default:
			done += count
		}
	}
	return data, nil
}

// Close releases the folder.
func (f Folder) Close() error { return f.file.Close() }

func (f Folder) open(entry string, flags int) (int, error) {
	if entry == ".." || strings.Contains(entry, "/") {
		return 0, fs.ErrInvalid
	}
	for {
		fd, err := unix.Openat(int(f.file.Fd()), entry, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}
