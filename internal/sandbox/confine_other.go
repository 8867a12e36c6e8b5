//go:build !linux

package sandbox

import "os/exec"

// runConfined has no means of the kernel's to add on this system.
func runConfined(process *exec.Cmd, _ access) error {
	return process.Run()
}
