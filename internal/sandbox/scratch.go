package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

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

// WriteAll puts texts below Dir, each under its name.
func (s *Scratch) WriteAll(files map[string]string) (err error) {
	for name, text := range files {
		err = errors.Join(err, s.Write(name, []byte(text)))
	}
	return err
}

// FS gives a confined view of Dir, for reading what a program left there.
func (s *Scratch) FS() fs.FS { return &Tree{root: s.root} }

// Close ends what still runs in the place, and removes it.
func (s *Scratch) Close() error {
	s.endStrays()
	return errors.Join(s.root.Close(), s.remove())
}
