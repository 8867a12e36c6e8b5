package policy

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/model"
)

// Selector picks packages. An empty field picks all.
type Selector struct {
	// Package is a name in which * stands for any text.
	Package   string          `yaml:"package,omitempty"`
	Version   string          `yaml:"version,omitempty"`
	Ecosystem model.Ecosystem `yaml:"ecosystem,omitempty"`
}

func (s *Selector) picks(r model.Release) bool {
	switch {
	case s.Ecosystem != "" && s.Ecosystem != r.Ecosystem, s.Version != "" && !sameVersion(s.Version, r.Version):
		return false
	case s.Package == "":
		return true
	}
	// A slash in a name is no boundary.
	spell := func(name string) string {
		return strings.ReplaceAll(strings.ToLower(r.Ecosystem.Normalize(name)), "/", " ")
	}
	return doublestar.MatchUnvalidated(spell(s.Package), spell(r.Name))
}

// sameVersion overlooks Go's "v", which other tools leave out.
func sameVersion(a, b string) bool {
	return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v")
}
