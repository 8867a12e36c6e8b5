package version

import (
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestRangeAllows(t *testing.T) {
	for _, c := range []struct {
		eco           model.Ecosystem
		text, in, out string
	}{
		{model.NPM, "", "0.0.1 9.0.0", "1.0.0-rc.1 latest"},
		{model.NPM, "6.7.0", "6.7.0", "6.7.3"},
		{model.NPM, "^0.2.3 || >= 2.1 < 3", "0.2.9 2.1.0", "0.3.0 2.0.9 3.0.0"},
		{model.NPM, "1.2 - 2", "1.2.0 2.9.9", "1.1.9 3.0.0"},
		{model.NPM, "^1.2.3-beta.2", "1.2.3-beta.10 1.9.0", "1.2.3-beta.1 1.2.4-beta.2"},
		{model.NPM, "~0.0.0", "0.0.7", "0.1.0"},
		{model.Cargo, "1.2", "1.2.0 1.9.0", "1.1.0 2.0.0 1.3.0-rc.1"},
		{model.Cargo, "0.0.3", "0.0.3", "0.0.4"},
		{model.Cargo, "0", "0.0.1 0.9.0", "1.0.0"},
		{model.Cargo, "1.2.*", "1.2.9", "1.3.0"},
		{model.Cargo, "1.2.x", "1.2.9", "1.3.0"},
		{model.Cargo, "1.0.0-next.1", "1.0.0-next.2 1.4.0", "1.1.0-next.1"},
		{model.Cargo, "*", "0.0.1 3.0.0", "3.0.0-rc.1"},
		{model.Cargo, "=0.9.0", "0.9.0+wasi", "0.9.1"},
		{model.Cargo, ">= 0.2, < 0.4", "0.3.9", "0.1.0 0.4.0"},
		{model.PyPI, "", "1.0", "1.0rc1"},
		{model.PyPI, "(>=1.21.1, <1.27, !=1.25.*)", "1.21.1 1.26.18", "1.25 1.25.3 1.27 1.26rc1"},
		{model.PyPI, "~=1.4.2", "1.4.9", "1.4.1 1.5"},
		{model.PyPI, "==2.1", "2.1.0 2.1+cpu", "2.1.post1"},
		{model.PyPI, ">=1.0b1,<2", "1.0b2 1.5rc1", "1.0a1 2.0rc1"},
		{model.PyPI, ">1.7", "1.7.1", "1.7.post1 1.7+cpu"},
		{model.PyPI, "===2004d", "2004d", "2004"},
		{model.Maven, "1.5", "1.5.0.Final", "1.6"},
		{model.Maven, "[1.1]", "1.1.0", "1.1.1"},
		{model.Maven, "[1,3)", "1.0 2.9 3.0-RC1", "1.0-RC1 3"},
		{model.Maven, "(,1.0], (1.2,)", "0.1 1.0 1.2.1", "1.1 1.2"},
	} {
		r, err := ParseRange(c.eco, c.text)
		testkit.Must(t, err)
		for want, list := range map[bool]string{true: c.in, false: c.out} {
			for v := range strings.FieldsSeq(list) {
				if r.Allows(v) != want {
					t.Errorf("%s: %q allows %s: %t", c.eco, c.text, v, !want)
				}
			}
		}
	}
}

func TestParseRangeRefusesWhatIsNoRange(t *testing.T) {
	for eco, texts := range map[model.Ecosystem][]string{
		model.NPM:   {"latest", "workspace:*", "npm:other@1", "file:../a", "owner/repo", ">=", "!=1.0.0", ">1, <2", "1 | 2"},
		model.Cargo: {"", "1 || 2", "1,", ">1 <2"},
		model.PyPI:  {"1.0", "^1.0", "~=1", ">=1.*", ">1+cpu", "==1a1.*", "==", "==one"},
		model.Maven: {"", "[1", "1]", "(1)", "[]", "[2,1]", "[1,2,3]", "[1,2)3"},
		model.Go:    {"v1.0.0"},
	} {
		for _, text := range texts {
			if r, err := ParseRange(eco, text); err == nil || r.Allows("1.0.0") {
				t.Errorf("%s: %q was accepted", eco, text)
			}
		}
	}
}
