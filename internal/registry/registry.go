// Package registry reads versions, metadata and archives from the user's package registries.
// Addresses come from the user's flags and settings or from a library's defaults, never from the
// scanned repository.
package registry

import "errors"

// ErrNotFound is wrapped by the errors for a package or file that no registry asked has.
var ErrNotFound = errors.New("not found")

// ErrPrivate is wrapped by the errors for a private name that no registry may be asked for.
var ErrPrivate = errors.New("the name is private")

// ErrUnbuilt is the error for a Python release that has only a source archive, which states no requirements.
var ErrUnbuilt = errors.New("its requirements are known only once it is built")
