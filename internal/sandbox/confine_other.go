//go:build !linux

package sandbox

import "os/exec"

// runConfined has no means of the kernel's to add on this system.
func runConfined(_ *exec.Cmd, run func() error, _ access) error {
	return run()
}
