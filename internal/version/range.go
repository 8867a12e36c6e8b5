package version

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
)

// Range is the set of versions that a requirement accepts. The zero Range accepts none.
type Range struct{ alternatives []conditions }

// conditions must all hold for a version.
type conditions []func(v string) bool

// ParseRange reads an npm range, a Cargo requirement, a list of PEP 440 specifiers or a Maven range.
// Tags, URLs and the like are errors. Except in Maven, a range accepts pre-releases only if it names
// one. A bare Maven version accepts just itself, as Maven picks no other unless made to.
func ParseRange(eco model.Ecosystem, text string) (Range, error) {
	key := rangeText{eco, text}
	if known, ok := parsedRanges.Load(key); ok {
		return known.(Range), nil
	}
	parsed, err := parseRange(eco, text)
	if err == nil {
		parsedRanges.Store(key, parsed)
	}
	return parsed, err
}

// parsedRanges holds a Range for each rangeText: the lockfiles of a tree repeat the same few.
var parsedRanges sync.Map

type rangeText struct {
	eco  model.Ecosystem
	text string
}

func parseRange(eco model.Ecosystem, text string) (Range, error) {
	parse := func(string) ([]conditions, error) { return nil, errors.New("the ecosystem has no ranges") }
	switch eco {
	case model.NPM:
		parse = parseNPMRange
	case model.Cargo:
		parse = parseCargoRange
	case model.PyPI:
		parse = parsePythonRange
	case model.Maven:
		parse = parseMavenRange
	}
	alternatives, err := parse(strings.TrimSpace(text))
	if err != nil {
		return Range{}, fmt.Errorf("%s version range %.80q: %w", eco, text, err)
	}
	return Range{alternatives}, nil
}

// Allows reports whether v is in the range.
func (r Range) Allows(v string) bool {
	return slices.ContainsFunc(r.alternatives, func(all conditions) bool {
		for _, holds := range all {
			if !holds(v) {
				return false
			}
		}
		return true
	})
}

func cutOperator(s string) (operator, operand string) {
	s = strings.TrimSpace(s)
	operand = strings.TrimLeft(s, "<>=!~^")
	return s[:len(s)-len(operand)], strings.TrimSpace(operand)
}
