package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

// toolUser is the account that the image has for child processes.
const toolUser = "agent-audit"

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
