package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// watch reads a process group's id and then waits. Its input ends only if this program is killed, and
// then nothing else is left to end that group and to remove the scratch folder, $1.
// As in endStrays, their home, $2, gives away children that left the group or started before its id was told.
const watch = `read -r group; read -r _; [ -n "$group" ] && kill -s KILL -- "-$group"
grep -lszxF "HOME=$2" /proc/[0-9]*/environ | cut -d/ -f3 | while read -r pid; do kill -s KILL "$pid"; done
sleep 1; chmod -R u+w "$1"; rm -rf "$1"`

// watched gives a function that runs the process under a watcher. Call release once the process's group has ended.
func (s *Scratch) watched(process *exec.Cmd) (run func() error, release func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", watch, "sh", s.top, s.Home)
	watcher.Dir, watcher.Env = "/", []string{"PATH=/usr/bin:/bin"}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account()}
	tether, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	run = func() error {
		if err := process.Start(); err != nil {
			return err
		}
		fmt.Fprintln(tether, process.Process.Pid)
		return process.Wait()
	}
	return run, func() { _, _ = watcher.Process.Kill(), watcher.Wait() }, nil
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
