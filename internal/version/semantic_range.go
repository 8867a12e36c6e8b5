package version

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

func parseNPMRange(text string) ([]conditions, error) {
	var alternatives []conditions
	for alternative := range strings.SplitSeq(text, "||") {
		all, err := parseComparators(npmComparators(alternative))
		if err != nil {
			return nil, err
		}
		alternatives = append(alternatives, all)
	}
	return alternatives, nil
}

// npmComparators splits at spaces, except for those that follow an operator or surround a hyphen.
func npmComparators(text string) []string {
	words := strings.Fields(text)
	if len(words) == 3 && words[1] == "-" {
		return []string{">=" + words[0], "<=" + words[2]}
	}
	var comparators []string
	for i := 0; i < len(words); i++ {
		comparator := words[i]
		if _, operand := cutOperator(comparator); operand == "" && i+1 < len(words) {
			i++
			comparator += words[i]
		}
		comparators = append(comparators, comparator)
	}
	return comparators
}

func parseCargoRange(text string) ([]conditions, error) {
	comparators := strings.Split(text, ",")
	for i, comparator := range comparators {
		operator, operand := cutOperator(comparator)
		wildcard := strings.ContainsAny(operand, "*xX") && !strings.ContainsAny(operand, "-+")
		if operator == "" && !wildcard {
			comparators[i] = "^" + operand
		}
	}
	all, err := parseComparators(comparators)
	return []conditions{all}, err
}

// parseComparators applies the rule that npm and Cargo share: a pre-release is accepted only where a
// comparator names a pre-release of that same release. The library would accept those of any release.
func parseComparators(comparators []string) (conditions, error) {
	var previews, spelled []string
	for _, comparator := range comparators {
		operator, operand := cutOperator(comparator)
		if operand == "" || operator == "!=" || strings.ContainsAny(operand, "|, ") {
			return nil, errors.New("a comparator is not an operator and a version")
		}
		if s := parseSemantic(operand); s.pre != "" && strings.Count(s.release, ".") == 2 {
			previews = append(previews, s.release)
		}
		spelled = append(spelled, spellComparator(operator, operand))
	}
	constraints, err := semver.NewConstraint(cmp.Or(strings.Join(spelled, " "), "*"))
	if err != nil {
		return nil, err
	}
	constraints.IncludePrerelease = true
	return conditions{func(v string) bool {
		s := parseSemantic(v)
		if s.pre != "" && !slices.Contains(previews, s.release) {
			return false
		}
		parsed, ok := s.forLibrary()
		return ok && constraints.Check(parsed)
	}}, nil
}

// forLibrary spares the library its regular expression, which costs more than the check itself.
func (s semantic) forLibrary() (v *semver.Version, ok bool) {
	var numbers [3]uint64
	rest := s.release
	for i := range numbers {
		var digits string
		var err error
		digits, rest = nextNumber(rest)
		if numbers[i], err = strconv.ParseUint(cmp.Or(digits, "0"), 10, 64); err != nil {
			return nil, false
		}
	}
	return semver.New(numbers[0], numbers[1], numbers[2], s.pre, ""), s.release != "" && rest == ""
}

// spellComparator rewrites the comparators that the library reads otherwise than npm and Cargo do.
func spellComparator(operator, operand string) string {
	s := parseSemantic(operand)
	partial := strings.Count(s.release, ".") < 2
	switch {
	case operand == "*" || operand == "x" || operand == "X":
		if operator == "<" || operator == ">" {
			return "<0.0.0-0"
		}
		return "*"
	case operator == "<" && partial && s.release != "":
		return "<" + s.release + strings.Repeat(".0", 2-strings.Count(s.release, ".")) + "-0"
	case strings.HasPrefix(operator, "~") && s.release == "0.0.0":
		return ">=" + operand + " <0.1.0-0"
	default:
		return operator + operand
	}
}
