package sandbox

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// tethered runs $1 with both streams as one. The pipe on descriptor 3 closes early only if this program is
// killed, and then nothing else is left to end the command's processes and to empty the scratch folder, $2.
const tethered = `(trap '' TERM; read -r _ <&3; kill -s TERM 0; sleep 1; chmod -R u+w "$2"; rm -rf "$2"; kill -s KILL 0) >/dev/null 2>&1 &
sh -c "$1" 3<&- >&2
exit`

// Shell runs a command line of the user's own in a folder below Dir. The end of all that it wrote is in Stderr,
// also when it ran out of time. Since it may run anything, it is not given a proxy's password.
func (s *Scratch) Shell(ctx context.Context, line, dir string, env []string) (Output, error) {
	tether, held, err := os.Pipe()
	if err != nil {
		return Output{}, err
	}
	defer tether.Close()
	defer held.Close()
	defer s.endStrays()
	env = slices.Clone(env)
	for _, pair := range s.environment() {
		if name, value, _ := strings.Cut(pair, "="); strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			env = append(env, name+"="+WithoutLogin(value))
		}
	}
	return s.Run(ctx, Command{
		Program: "sh", Args: []string{"-c", tethered, "sh", line, s.top}, Env: env, Dir: filepath.Join(s.Dir, dir), files: []*os.File{tether},
	})
}

// WithoutLogin takes the user and password out of a proxy's address, which may lack its scheme.
func WithoutLogin(address string) string {
	host := address[strings.LastIndexByte(address, '@')+1:]
	if scheme, _, found := strings.Cut(address, "://"); found && host != address {
		return scheme + "://" + host
	}
	return host
}

// endStrays ends the children that have left their process group, as servers and build daemons do.
// It knows them by the scratch folder's home in their environment, which only Linux shows.
func (s *Scratch) endStrays() {
	mark := []byte("\x00HOME=" + s.Home + "\x00")
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if environ, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")); bytes.Contains(append([]byte{0}, environ...), mark) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended meanwhile.
		}
	}
}
