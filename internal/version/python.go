package version

import (
	"cmp"
	"strings"
)

// python is a PEP 440 version. Of another spelling, such as 0.7.11p3 or 2.6.0-NA, as much is read as
// the standard allows and the rest is kept in legacy, so that it sorts just after the release it names.
type python struct {
	epoch, release string
	pre, post, dev suffix
	local, legacy  string
}

// suffix is a part such as rc1 or post2. Its rank is zero when the version lacks it.
type suffix struct {
	rank   int
	number string
}

type spelling struct {
	word string
	rank int
}

// A word stands before those that it starts with.
var (
	preSpellings  = []spelling{{"alpha", 1}, {"a", 1}, {"beta", 2}, {"b", 2}, {"preview", 3}, {"pre", 3}, {"rc", 3}, {"c", 3}}
	postSpellings = []spelling{{"post", 1}, {"rev", 1}, {"r", 1}}
	devSpellings  = []spelling{{"dev", 1}}
)

func parsePython(v string) python {
	var p python
	v = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(v)), "v")
	if epoch, rest := cutDigits(v); epoch != "" && strings.HasPrefix(rest, "!") {
		p.epoch, v = trimZeros(epoch), rest[1:]
	}
	if p.release, v = cutRelease(v); v == "" {
		return p
	}
	p.pre, v = cutSuffix(v, preSpellings)
	if len(v) > 1 && v[0] == '-' && isDigit(v[1]) {
		p.post.rank = 1
		p.post.number, v = cutDigits(v[1:])
	} else {
		p.post, v = cutSuffix(v, postSpellings)
	}
	p.dev, v = cutSuffix(v, devSpellings)
	if len(v) > 1 && v[0] == '+' {
		p.local = dotted(v[1:])
	} else {
		p.legacy = dotted(v)
	}
	return p
}

func dotted(s string) string { return strings.ReplaceAll(strings.ReplaceAll(s, "-", "."), "_", ".") }

func cutSuffix(s string, spellings []spelling) (suffix, string) {
	word := trimSeparator(s)
	for _, known := range spellings {
		if rest, ok := strings.CutPrefix(word, known.word); ok {
			number, rest := cutDigits(trimSeparator(rest))
			return suffix{known.rank, number}, rest
		}
	}
	return suffix{}, s
}

func trimSeparator(s string) string {
	if s != "" && (s[0] == '.' || s[0] == '-' || s[0] == '_') {
		return s[1:]
	}
	return s
}

func (s suffix) present() bool { return s.rank != 0 }

func (s suffix) compare(t suffix) int {
	return cmp.Or(cmp.Compare(s.rank, t.rank), compareNumbers(s.number, t.number))
}

func (p python) valid() bool      { return p.release != "" && p.legacy == "" }
func (p python) prerelease() bool { return p.pre.present() || p.dev.present() }

// phase orders the versions of one release: 1.0.dev1, then 1.0a1, then 1.0 and 1.0.post1.
func (p python) phase() int {
	switch {
	case p.pre.present():
		return 1
	case p.dev.present() && !p.post.present():
		return 0
	default:
		return 2
	}
}

func (p python) compareRelease(q python) int {
	return cmp.Or(compareNumbers(p.epoch, q.epoch), compareReleases(p.release, q.release))
}

func (p python) compare(q python) int {
	if order := p.compareRelease(q); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(p.phase(), q.phase()),
		p.pre.compare(q.pre),
		p.post.compare(q.post),
		compareBools(!p.dev.present(), !q.dev.present()),
		p.dev.compare(q.dev),
		compareLabels(p.legacy, q.legacy, 1),
		compareLabels(p.local, q.local, 1),
	)
}
