package version

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
)

// sampler draws from few values, so that versions often meet at a bound.
type sampler struct{ *rand.Rand }

func newSampler() sampler { return sampler{rand.New(rand.NewPCG(1, 2))} }

// pick chooses among values that are separated by spaces; ∅ is the empty one.
func (s sampler) pick(values string) string {
	list := strings.Fields(values)
	return strings.TrimPrefix(list[s.IntN(len(list))], "∅")
}

func (s sampler) join(most int, separator string, draw func() string) string {
	return strings.Join(sample(1+s.IntN(most), draw), separator)
}

func sample(n int, draw func() string) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = draw()
	}
	return list
}

func (s sampler) number() string { return s.pick("0 0 1 2 10") }

func (s sampler) semantic() string {
	return s.number() + "." + s.number() + "." + s.number() + s.pick("∅ ∅ ∅ ∅ -0 -alpha -rc.2 -rc.10 +build")
}

func (s sampler) python() string {
	return s.pick("∅ ∅ ∅ ∅ ∅ v 1!") + s.join(3, ".", s.number) + s.pick("∅ ∅ ∅ ∅ a1 -beta.2 RC1 c") +
		s.pick("∅ ∅ ∅ ∅ .post1 -2 rev") + s.pick("∅ ∅ ∅ ∅ .dev1 dev") + s.pick("∅ ∅ ∅ ∅ ∅ +cpu +1 +cpu-2")
}

func (s sampler) odd() string {
	return s.join(6, "", func() string { return s.pick("0 1 02 10 . . . - - _ + a b m RC cr sp ga Final snapshot dev post x") })
}

func TestCompareIsTransitive(t *testing.T) {
	s := newSampler()
	// Maven's own order is circular on some odd texts, so it gets the shapes that projects publish.
	published := func() string {
		return s.join(4, ".", s.number) + s.pick("∅ .Final -SNAPSHOT .RC1 -rc-2 -M1 -jre .v2020 -1")
	}
	for eco, draw := range map[model.Ecosystem]func() string{model.NPM: s.odd, model.PyPI: s.odd, model.Maven: published} {
		versions := sorted(eco, sample(400, draw))
		for i, a := range versions {
			for _, b := range versions[i:] {
				if Compare(eco, a, b) > 0 {
					t.Fatalf("%s: %q sorts before %q but is newer", eco, a, b)
				}
			}
		}
	}
}

func TestCaretAllowsExactlyTheUpgradesThatDoNotBreak(t *testing.T) {
	s := newSampler()
	for range 2000 {
		from, to := s.semantic(), s.semantic()
		r, err := ParseRange(model.Cargo, from)
		want := Compare(model.Cargo, from, to) <= 0 && !Breaking(model.Cargo, from, to)
		if err != nil || Stable(model.Cargo, to) && r.Allows(to) != want {
			t.Fatalf("%s allows %s: want %t (%v)", from, to, want, err)
		}
	}
}

func FuzzAnyText(f *testing.F) {
	f.Add("1.0.0.RC1", "v1.0.0-rc.2+build")
	f.Add(">=1!2.0.post1,!=3.*", "2.6.0-NA")
	f.Add("^1.2 || 2 - 3", "[1,2),(3,)")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, eco := range model.Ecosystems {
			order := Compare(eco, a, b)
			if order != -Compare(eco, b, a) || Compare(eco, a, a) != 0 {
				t.Errorf("%s: the order of %q and %q depends on the side", eco, a, b)
			}
			if Bump(eco, a, b) == "major" && !Breaking(eco, a, b) {
				t.Errorf("%s: the major move from %q to %q does not break", eco, a, b)
			}
			if Stable(eco, a) && !strings.ContainsAny(a, "0123456789") {
				t.Errorf("%s: %q is stable without a number", eco, a)
			}
			if r, err := ParseRange(eco, a); r.Allows(b) && err != nil {
				t.Errorf("%s: the refused range %q allows %q", eco, a, b)
			}
		}
	})
}
