package version

import (
	"cmp"
	"strings"
)

// Maven reads a version as a list of numbers and words whose last member may be another such list.
// Here that chain is flat: a nested item stands where the next list opens.
type mavenItem struct {
	kind mavenKind
	text string // empty for zero and for the words that mean a release
}

// mavenKind is in the order that items of different kinds have.
type mavenKind int

const (
	mavenWord mavenKind = iota
	mavenNested
	mavenNumber
)

// compareMaven follows Maven's ComparableVersion, even where that is circular:
// 1-alpha < 1 < 1.sp.1 < 1-alpha.
func compareMaven(a, b string) int {
	var roomA, roomB [12]mavenItem
	x, y := parseMaven(roomA[:0], a), parseMaven(roomB[:0], b)
	shared := min(len(x), len(y))
	for i := range shared {
		if order := x[i].compare(y[i]); order != 0 {
			return order
		}
	}
	return mavenTail(x[shared:]) - mavenTail(y[shared:])
}

// mavenTail tells whether further items make a version older (-1) or newer (1).
func mavenTail(items []mavenItem) int {
	for _, item := range items {
		if item.text != "" {
			return item.compare(mavenItem{kind: item.kind})
		}
	}
	return 0
}

func (m mavenItem) compare(n mavenItem) int {
	switch {
	case m.kind != n.kind:
		return cmp.Compare(m.kind, n.kind)
	case m.kind == mavenNumber:
		return compareNumbers(m.text, n.text)
	default:
		return cmp.Or(cmp.Compare(qualifierRank(m.text), qualifierRank(n.text)), strings.Compare(m.text, n.text))
	}
}

// qualifierRank is negative before a release and positive after it.
func qualifierRank(word string) int {
	switch word {
	case "alpha":
		return -5
	case "beta":
		return -4
	case "milestone":
		return -3
	case "rc":
		return -2
	case "snapshot":
		return -1
	case "":
		return 0
	case "sp":
		return 1
	default:
		return 2
	}
}

func parseMaven(items []mavenItem, v string) []mavenItem {
	for v = strings.ToLower(v); v != ""; {
		text, rest := cutDigits(v)
		if text != "" || v[0] == '.' || v[0] == '-' {
			items = append(items, mavenItem{mavenNumber, trimZeros(text)})
		} else {
			items, rest = appendQualifier(items, v)
		}
		if rest != "" && rest[0] != '.' {
			items = nest(items)
		}
		if v = rest; v != "" && (v[0] == '.' || v[0] == '-') {
			v = v[1:]
		}
	}
	for len(items) > 0 && items[len(items)-1].text == "" {
		items = items[:len(items)-1]
	}
	return items
}

// appendQualifier reads the word that starts v.
func appendQualifier(items []mavenItem, v string) (_ []mavenItem, rest string) {
	word := v
	if end := strings.IndexAny(v, ".-0123456789"); end >= 0 {
		word, rest = v[:end], v[end:]
	}
	numbered := rest != "" && isDigit(rest[0])
	// This is what makes 1.0.0.RC1 the same as 1.0.0-RC1.
	if (numbered || rest == "") && len(items) > 0 && items[len(items)-1].kind != mavenNested {
		items = nest(items)
	}
	switch {
	case numbered && word == "a":
		word = "alpha"
	case numbered && word == "b":
		word = "beta"
	case numbered && word == "m":
		word = "milestone"
	case word == "cr":
		word = "rc"
	case word == "ga" || word == "final" || word == "release":
		word = ""
	}
	return append(items, mavenItem{mavenWord, word}), rest
}

// nest ends the current list, without its trailing zeros, and opens the next.
func nest(items []mavenItem) []mavenItem {
	end := len(items)
	for end > 0 && items[end-1].text == "" && items[end-1].kind != mavenNested {
		end--
	}
	return append(items[:end], mavenItem{kind: mavenNested})
}

// stableMaven also knows the words for a preview that Maven's order takes for any other word.
func stableMaven(v string) bool {
	for _, item := range parseMaven(nil, strings.NewReplacer("_", "-", "+", "-").Replace(v)) {
		switch item.text {
		case "dev", "ea", "eap", "pr", "pre", "preview", "nightly", "canary", "experimental":
			return false
		}
		if qualifierRank(item.text) < 0 {
			return false
		}
	}
	return parseSemantic(v).release != ""
}
