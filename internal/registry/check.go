package registry

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

// Check names the flags that are at fault. It repeats no value that could hold a credential.
func (s *Settings) Check() error {
	o := s.options
	var errs []error
	addresses := func(flag string, list ...string) {
		for _, address := range slices.DeleteFunc(slices.Clone(list), func(address string) bool { return address == "" }) {
			_, err := newEndpoint(address, flag, "")
			errs = append(errs, err)
		}
	}
	addresses("npm-registry", o.NPMRegistry)
	addresses("pypi-index", o.PyPIIndexes...)
	addresses("cargo-index", strings.TrimPrefix(o.CargoIndex, "sparse+"))
	addresses("maven-url", o.MavenURL)
	addresses("maven-repository", o.MavenRepositories...)
	for _, pair := range o.NPMScopes {
		if scope, address, _ := strings.Cut(pair, "="); address == "" || strings.ContainsAny(scope, "/:") {
			return errors.New("give npm-scope-registry as @SCOPE=URL")
		}
	}
	if o.NPMToken != "" || o.NPMScopes != nil {
		errs = append(errs, s.npm().err)
	}
	if o.GoProxy != "" {
		errs = append(errs, s.golang().err)
	}
	if _, err := os.Stat(o.MavenSettings); o.MavenSettings != "" && err != nil {
		errs = append(errs, fmt.Errorf("cannot read maven-settings: %w", sandbox.Cause(err)))
	} else if s.inCheckout(o.MavenSettings) {
		errs = append(errs, errors.New("maven-settings lies inside the checkout, where a pull request could change it; choose a file outside it"))
	}
	return errors.Join(append(errs, CheckPrivate(o.Private...))...)
}

// CheckPrivate refuses malformed patterns of private names, which would hide nothing.
func CheckPrivate(patterns ...string) error {
	for _, p := range privatePatterns(patterns) {
		if _, err := path.Match(p.glob, ""); err != nil {
			return fmt.Errorf("private-packages: %q is not a valid glob", p.glob)
		}
	}
	return nil
}
