package sandbox

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Shell runs a command line of the user's own in a folder below Dir. The end of all that it wrote is in Stderr,
// also when it ran out of time. Since it may run anything, it is not given a proxy's password.
func (s *Scratch) Shell(ctx context.Context, line, dir string, env []string) (Output, error) {
	defer s.endStrays()
	env = slices.Clone(env)
	for _, pair := range s.environment() {
		if name, value, _ := strings.Cut(pair, "="); strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			env = append(env, name+"="+WithoutLogin(value))
		}
	}
	return s.Run(ctx, Command{Program: "sh", Args: []string{"-c", `exec sh -c "$1" >&2`, "sh", line}, Env: env, Dir: filepath.Join(s.Dir, dir)})
}

// WithoutLogin takes the user and password out of a proxy's address, which may lack its scheme.
func WithoutLogin(address string) string {
	host := address[strings.LastIndexByte(address, '@')+1:]
	if scheme, _, found := strings.Cut(address, "://"); found && host != address {
		return scheme + "://" + host
	}
	return host
}
