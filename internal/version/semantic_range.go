package version

import (
	"errors"
	"slices"
	"strconv"
	"strings"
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

var errComparator = errors.New("a comparator is not an operator and a version")

// parseComparators applies the rule that npm and Cargo share: a pre-release is accepted only where a
// comparator names a pre-release of that same release.
func parseComparators(comparators []string) (conditions, error) {
	var previews []string
	var bounds []bound
	for _, comparator := range comparators {
		operator, operand := cutOperator(comparator)
		p, ok := parsePartial(operand)
		more, known := p.bounds(operator)
		if !ok || !known {
			return nil, errComparator
		}
		if bounds = append(bounds, more...); p.pre != "" {
			previews = append(previews, p.release)
		}
	}
	return conditions{func(v string) bool {
		s := parseSemantic(v)
		return s.release != "" && strings.Count(s.release, ".") <= 2 && (s.pre == "" || slices.Contains(previews, s.release)) &&
			!slices.ContainsFunc(bounds, func(b bound) bool { order := s.compare(b.semantic); return order < b.least || order > b.most })
	}}, nil
}

// bound accepts the versions whose comparison with it gives least, most or what lies between.
type bound struct {
	semantic
	least, most int
}

func atLeast(s semantic) bound { return bound{s, 0, 1} }

// before leaves out a release and its pre-releases.
func before(s semantic) bound { return bound{semantic{s.release, "0"}, -1, -1} }

// partial is a version that may stop short or end in wildcards, such as 1.2 or 1.x.
type partial struct {
	semantic
	numbers []uint64
}

func parsePartial(operand string) (p partial, ok bool) {
	text, _, _ := strings.Cut(strings.TrimPrefix(operand, "v"), "+")
	text, pre, hasPre := strings.Cut(text, "-")
	parts := strings.Split(text, ".")
	for i, part := range parts {
		number, err := strconv.ParseUint(part, 10, 63)
		if err != nil && part != "*" && part != "x" && part != "X" {
			return p, false
		}
		if err == nil && len(p.numbers) == i {
			p.numbers = append(p.numbers, number)
		}
	}
	if p.release = strings.Join(parts[:len(p.numbers)], "."); len(p.numbers) == 3 {
		p.pre = pre
	}
	return p, len(parts) <= 3 && hasPre == (pre != "") && !strings.ContainsAny(operand, "|, ")
}

// next gives the first release that differs from p within its first n numbers.
func (p partial) next(n int) semantic {
	var release []byte
	for _, number := range p.numbers[:n-1] {
		release = append(strconv.AppendUint(release, number, 10), '.')
	}
	return semantic{release: string(strconv.AppendUint(release, p.numbers[n-1]+1, 10))}
}

// bounds gives the meaning of an operator whose operand is p.
func (p partial) bounds(operator string) (all []bound, known bool) {
	n := len(p.numbers)
	orders, compares := orderOf(operator)
	switch {
	case !compares && operator != "^" && operator != "~" && operator != "~>":
		return nil, false
	case n == 0 && operator != "<" && operator != ">":
		return nil, true
	case n == 3 && compares, operator == ">=":
		return []bound{{p.semantic, orders[0], orders[1]}}, true
	case n == 0, operator == "<":
		return []bound{before(p.semantic)}, true
	case operator == ">":
		return []bound{atLeast(p.next(n))}, true
	case operator == "<=":
		return []bound{before(p.next(n))}, true
	case operator == "^":
		n = 1 + slices.IndexFunc(append(p.numbers[:n-1:n-1], 1), func(number uint64) bool { return number != 0 })
	case !compares:
		n = min(n, 2)
	}
	return []bound{atLeast(p.semantic), before(p.next(n))}, true
}

// orderOf gives the least and the most that a comparison may give under an operator.
func orderOf(operator string) (orders [2]int, compares bool) {
	switch operator {
	case "<":
		return [2]int{-1, -1}, true
	case "<=":
		return [2]int{-1, 0}, true
	case ">=":
		return [2]int{0, 1}, true
	case ">":
		return [2]int{1, 1}, true
	}
	return orders, operator == "" || operator == "="
}
