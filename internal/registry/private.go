package registry

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/org/agent-audit/internal/model"
)

// privatePattern is a glob for the names of one ecosystem or, with none, of all.
type privatePattern struct {
	ecosystem model.Ecosystem
	glob      string
}

func privatePatterns(texts []string) []privatePattern {
	var patterns []privatePattern
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(texts, " "), ",", " ")) {
		prefix, glob, _ := strings.Cut(text, ":")
		ecosystem := model.Ecosystem(strings.ToLower(prefix))
		if ecosystem == "go" {
			ecosystem = model.Go
		}
		if glob == "" || !slices.Contains(model.Ecosystems, ecosystem) {
			ecosystem, glob = "", text
		}
		patterns = append(patterns, privatePattern{ecosystem, glob})
	}
	return patterns
}

// matches works like GOPRIVATE: a glob that matches a name's first parts matches the name. So
// "@acme" covers the scope, and "com.acme" the group and the groups below it.
func (p privatePattern) matches(ecosystem model.Ecosystem, name string) bool {
	if p.ecosystem != "" && p.ecosystem != ecosystem {
		return false
	}
	glob, name := strings.ToLower(p.glob), strings.ToLower(name)
	switch ecosystem {
	case model.PyPI, model.Cargo:
		glob, name = model.PyPI.Normalize(glob), model.PyPI.Normalize(name)
	case model.Maven:
		if matched, _ := path.Match(strings.TrimSuffix(glob, ".*")+".*", strings.Replace(name, ":", ".:", 1)); matched {
			return true
		}
		glob, name = strings.ReplaceAll(glob, ":", "/"), strings.ReplaceAll(name, ":", "/")
	}
	return module.MatchPrefixPatterns(glob, name)
}

// AddPrivate adds patterns, such as the policy's. Call it before the Settings are shared.
func (s *Settings) AddPrivate(patterns ...string) {
	s.patterns = append(s.patterns, privatePatterns(patterns)...)
}

// Private is the one filter for names that no public service may hear: those that a pattern or
// GOPRIVATE matches, and those of an npm scope with a registry of its own.
func (s *Settings) Private(ecosystem model.Ecosystem, name string) bool {
	if ecosystem == model.Go && (name == model.Stdlib || name == "toolchain") {
		return false
	}
	switch {
	case slices.ContainsFunc(s.patterns, func(p privatePattern) bool { return p.matches(ecosystem, name) }):
		return true
	case ecosystem == model.Go:
		return module.MatchPrefixPatterns(s.golang().private, name)
	case ecosystem == model.NPM && strings.HasPrefix(name, "@"):
		own, ok := s.npm().scopes[npmScope(name)]
		return ok && !own.public
	}
	return false
}

// Withheld reports whether a name must be kept from a package manager that Prepare has set up:
// it is private, and the package manager might ask the public registry for it.
func (s *Settings) Withheld(ecosystem model.Ecosystem, name string) bool {
	if !s.Private(ecosystem, name) {
		return false
	}
	endpoints, err := s.endpoints(ecosystem, name)
	return err != nil || slices.ContainsFunc(endpoints, isPublic)
}

func isPublic(e endpoint) bool { return e.public }
