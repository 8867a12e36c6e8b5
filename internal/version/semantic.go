package version

import "strings"

// semantic is a version of npm, Go or Cargo. It is SemVer read leniently: the release has any
// number of parts, and whatever follows it is a pre-release, with or without the hyphen.
// Go's pseudo-versions are pre-releases, and +incompatible is build metadata, which has no order.
type semantic struct{ release, pre string }

func parseSemantic(v string) semantic {
	v, _, _ = strings.Cut(strings.TrimSpace(v), "+")
	for v != "" && (v[0] == 'v' || v[0] == 'V' || v[0] == '=') {
		v = v[1:]
	}
	release, pre := cutRelease(v)
	if pre != "" && (pre[0] == '-' || pre[0] == '.') {
		pre = pre[1:]
	}
	return semantic{release, pre}
}

func (s semantic) compare(t semantic) int {
	if order := compareReleases(s.release, t.release); order != 0 {
		return order
	}
	if s.pre == "" || t.pre == "" {
		return compareBools(s.pre == "", t.pre == "")
	}
	return compareLabels(s.pre, t.pre, -1)
}
