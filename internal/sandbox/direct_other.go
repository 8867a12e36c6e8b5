//go:build !linux

package sandbox

import "errors"

// openDirect leaves every path to the root.
func (t *Tree) openDirect(string, int) (int, error) { return 0, errors.ErrUnsupported }
