// Package version knows how each ecosystem orders versions and writes ranges of them.
package version

import (
	"cmp"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// Compare gives -1, 0 or 1 as a is older than, the same as or newer than b. Any text has a place in
// the order, because advisories hold bounds that their own ecosystem would refuse.
func Compare(eco model.Ecosystem, a, b string) int {
	switch eco {
	case model.PyPI:
		return parsePython(a).compare(parsePython(b))
	case model.Maven:
		return compareMaven(a, b)
	default:
		return parseSemantic(a).compare(parseSemantic(b))
	}
}

// Stable reports whether v is a release: not a pre-release, snapshot, milestone, development
// build or Go pseudo-version.
func Stable(eco model.Ecosystem, v string) bool {
	switch eco {
	case model.PyPI:
		p := parsePython(v)
		return p.valid() && !p.prerelease()
	case model.Maven:
		return stableMaven(v)
	default:
		s := parseSemantic(v)
		return s.release != "" && s.pre == ""
	}
}

// Bump names the first part in which two versions differ: "major", "minor" or, for anything
// smaller, "patch".
func Bump(eco model.Ecosystem, from, to string) string {
	a, b := leading(eco, from), leading(eco, to)
	switch {
	case a.epoch != b.epoch || a.major != b.major:
		return "major"
	case a.minor != b.minor:
		return "minor"
	default:
		return "patch"
	}
}

// Breaking reports whether a move changes the major version or, under 1.0, the leftmost part that
// is not zero.
func Breaking(eco model.Ecosystem, from, to string) bool {
	return leading(eco, from).series() != leading(eco, to).series()
}

// parts are the first numbers of a version, without leading zeros: zero is "".
type parts struct{ epoch, major, minor, patch string }

func leading(eco model.Ecosystem, v string) parts {
	var p parts
	release := parseSemantic(v).release
	if eco == model.PyPI {
		python := parsePython(v)
		p.epoch, release = python.epoch, python.release
	}
	p.major, release = nextNumber(release)
	p.minor, release = nextNumber(release)
	p.patch, _ = nextNumber(release)
	return p
}

// series keeps the parts that compatible versions share.
func (p parts) series() parts {
	switch {
	case p.major != "":
		p.minor, p.patch = "", ""
	case p.minor != "":
		p.patch = ""
	}
	return p
}

// Numbers stay text throughout: it needs no allocation, and a long timestamp cannot overflow.

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(s string) bool {
	digits, rest := cutDigits(s)
	return digits != "" && rest == ""
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// cutRelease splits off the numbers and the dots between them that start s.
func cutRelease(s string) (release, rest string) {
	i := 0
	for i < len(s) && (isDigit(s[i]) || s[i] == '.' && i > 0 && i+1 < len(s) && isDigit(s[i+1])) {
		i++
	}
	return s[:i], s[i:]
}

func trimZeros(digits string) string { return strings.TrimLeft(digits, "0") }

// nextNumber takes the first number off a release. Past the end, every number is zero.
func nextNumber(release string) (number, rest string) {
	number, rest = cutDigits(release)
	return trimZeros(number), strings.TrimPrefix(rest, ".")
}

func compareNumbers(a, b string) int {
	a, b = trimZeros(a), trimZeros(b)
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

func compareReleases(a, b string) int {
	for a != b {
		var x, y string
		x, a = nextNumber(a)
		y, b = nextNumber(b)
		if x != y {
			return compareNumbers(x, y)
		}
	}
	return 0
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// compareLabels orders dotted lists of numbers and words, the shorter list first. Where a number
// meets a word, numberOrder is the number's side of the result.
func compareLabels(a, b string, numberOrder int) int {
	for a != "" && b != "" {
		var x, y string
		x, a, _ = strings.Cut(a, ".")
		y, b, _ = strings.Cut(b, ".")
		var order int
		switch xNumber, yNumber := isNumber(x), isNumber(y); {
		case xNumber && yNumber:
			order = compareNumbers(x, y)
		case xNumber || yNumber:
			order = numberOrder * compareBools(xNumber, yNumber)
		default:
			order = strings.Compare(x, y)
		}
		if order != 0 {
			return order
		}
	}
	return compareBools(a != "", b != "")
}
