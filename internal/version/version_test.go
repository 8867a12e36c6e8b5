package version

import (
	"cmp"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
)

func TestCompareOrdersEachEcosystem(t *testing.T) {
	// Oldest first; versions joined by = are the same.
	for eco, chain := range map[model.Ecosystem]string{
		model.NPM: `0.0.0-0 0=0.0.0 0.46=0.46.0 1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.x 1.0.0-beta=1.0.0beta
			1.0.0-beta.2 1.0.0-beta.11 1.0.0=v1.0.0=1.0.0+build.5 1.0.0.1 1.9.0 1.90 99999999999999999999.0.0`,
		model.Cargo: `0.0.0-0 0.0.0 0.9.0+wasi-snapshot-preview1=0.9.0 0.10.0-rc.1 0.10.0`,
		model.Go: `v0.0.0-20190101000000-ffffffffffff v0.0.0-20200101000000-aaaaaaaaaaaa=0.0.0-20200101000000-aaaaaaaaaaaa
			v0.1.0 v0.1.1-0.20210101000000-aaaaaaaaaaaa v0.1.1 1.21.0-0 1.21.0-rc.2 1.21.0 v2.8.0+incompatible=2.8.0 19.03.9=v19.3.9`,
		model.PyPI: `0.7.11 0.7.11p3 0.7.12 0.9 0.9+cpu 0.9-NA 0.9.1 1.0.dev2 1.0a1.dev1 1.0a1=1.0-ALPHA.1 1.0b2 1.0b2.post1 1.0rc1=1.0c1=1.0pre1 1=1.0.0=v1.0
			1.0+abc 1.0+abc.2=1.0+abc-2 1.0+5 1.0.post1.dev1 1.0.post1=1.0-1=1.0rev1 1.0.1 1.10 2024.1 1!0.1`,
		model.Maven: `1-alpha-1=1.0a1 1-beta 1.0.0.M1=1-milestone-1 1.0.0.RC1=1.0.0-cr1 1.0.0-RC2 1.0.0.RC10 1.0-SNAPSHOT
			1=1.0.0.Final=1.0.0.RELEASE=1-ga 1-sp1 1.0-android 1.0-jre 1-1 1.0.1 2.9.10 2.9.10.8 9.4.9.v20180320 9.4.51.v20230217`,
	} {
		place := map[string]int{}
		for i, same := range strings.Fields(chain) {
			for v := range strings.SplitSeq(same, "=") {
				place[v] = i
			}
		}
		for a, i := range place {
			for b, j := range place {
				if got, want := Compare(eco, a, b), cmp.Compare(i, j); got != want {
					t.Errorf("%s: Compare(%q, %q) = %d, want %d", eco, a, b, got, want)
				}
			}
		}
	}
}

func TestCompareDoesNotAllocateForPlainVersions(t *testing.T) {
	for _, eco := range model.Ecosystems {
		if n := testing.AllocsPerRun(10, func() { Compare(eco, "2.13.4-rc.1", "2.13.4") }); n != 0 {
			t.Errorf("%s: %v allocations", eco, n)
		}
	}
}

func TestStableLeavesOutPreviews(t *testing.T) {
	for eco, c := range map[model.Ecosystem]struct{ stable, unstable string }{
		model.NPM:   {"1.0.0 0.0.1 1.0.0+build-1", "1.0.0-0 5.0.0-next.3 latest"},
		model.Cargo: {"0.11.0+wasi-snapshot-preview1", "1.0.0-alpha.1"},
		model.Go:    {"v1.2.3 v2.0.0+incompatible", "v1.2.3-rc.1 v0.0.0-20200101000000-aaaaaaaaaaaa"},
		model.PyPI:  {"1.0 1.0.post1 2!1.0 1.0+cpu", "1.0a1 1.0rc1 1.0.dev0 1.0.post1.dev1 2004d"},
		model.Maven: {
			"1.0 5.3.0.RELEASE 4.1.0.Final 33.0-jre 9.4.51.v20230217 1.0-sp1",
			"1.0-SNAPSHOT 6.0.0-M1 6.0.0.CR1 2.0-b01 21-ea+3 12.1.0.jre11-preview 2.9.0.pr1 1.0_beta LATEST",
		},
	} {
		for want, list := range map[bool]string{true: c.stable, false: c.unstable} {
			for v := range strings.FieldsSeq(list) {
				if Stable(eco, v) != want {
					t.Errorf("%s: Stable(%q) = %t", eco, v, !want)
				}
			}
		}
	}
}

func TestBumpAndBreakingSizeAMove(t *testing.T) {
	for _, c := range []struct {
		eco            model.Ecosystem
		from, to, bump string
		breaking       bool
	}{
		{model.NPM, "4.17.1", "5.0.0", "major", true},
		{model.NPM, "4.17.1", "4.21.2", "minor", false},
		{model.NPM, "1.0.0-rc.1", "1.0.0", "patch", false},
		{model.Cargo, "0.9.1", "1.0.0", "major", true},
		{model.Cargo, "0.1.45", "0.2.23", "minor", true},
		{model.Cargo, "0.1.4", "0.1.5", "patch", false},
		{model.Cargo, "0.0.1", "0.0.2", "patch", true},
		{model.Go, "v0.3.5", "0.3.8", "patch", false},
		{model.Go, "v19.03.9+incompatible", "v20.10.0+incompatible", "major", true},
		{model.PyPI, "5.3", "5.3.1", "patch", false},
		{model.PyPI, "1.0", "1!1.0", "major", true},
		{model.Maven, "2.9.10", "2.9.10.8", "patch", false},
		{model.Maven, "31.1-jre", "32.0.0-jre", "major", true},
		{model.Maven, "5.2.0.RELEASE", "5.3.18", "minor", false},
	} {
		if bump, breaking := Bump(c.eco, c.from, c.to), Breaking(c.eco, c.from, c.to); bump != c.bump || breaking != c.breaking {
			t.Errorf("%+v: got %s, %t", c, bump, breaking)
		}
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, eco := range model.Ecosystems {
		b.Run(string(eco), func(b *testing.B) {
			for b.Loop() {
				Compare(eco, "2.13.4", "2.13.10")
			}
		})
	}
}
