package triage

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestScrub(t *testing.T) {
	ids := supplied{"CVE-2022-24999": true, "GHSA-HRPP-H998-J3PP": true}
	for _, kept := range []string{"CVE-2022-24999, alias GHSA-hrpp-h998-j3pp.", "go-yaml reads UTF-8 and SHA-256 since 2021-03-04"} {
		testkit.Equal(t, ids.scrub(kept), kept)
	}
	for _, id := range []string{
		"CVE-2022-249991", "cve-2099-1", "CVE\u20112099\u20111234", "CVE 2099 1234", "C\u200bVE-2099-1234", "GHSA-xxxx-yyyy-zzzz", "GHSA-2xxx-yyyy-zzzz",
		"GO-2099-0001", "MAL-2099-1", "PYSEC-2099-1", "RUSTSEC-2099-0001", "SNYK-JS-QS-123",
	} {
		testkit.Equal(t, ids.scrub("See "+id+"."), "See (another advisory).")
	}
}

func TestWhichSourceBearsOnAFlaw(t *testing.T) {
	for _, c := range []struct {
		ecosystem                 model.Ecosystem
		importer, text, add, code string
		bears                     bool
	}{
		{model.Go, "wrap.go", "func decode() {}\nfunc main() {}", "new.go", "var x = decode(body)", true},
		{model.Go, "wrap.go", "func decode() {}\nfunc main() {}", "new.go", "package main", false},
		{model.Go, "wrap.go", "", "new.go", "reader.Inflate()", true},
		{model.Maven, "src/Codec.java", "", "src/Route.java", "new Codec().read(body);", true},
		{model.PyPI, "codec/__init__.py", "", "views.py", "from codec import read", true},
		{model.PyPI, "codec/__init__.py", "", "views.py", "codec = 'utf-8'", false},
		{model.PyPI, "codec.py", "", "views.py", "thing.full_load(body)", true},
		{model.PyPI, "codec.py", "", "page.js", "thing.full_load(body)", false},
		{model.Cargo, "src/codec.rs", "", "src/route.rs", "crate::codec::read(body)", true},
	} {
		tree := fstest.MapFS{c.importer: {Data: []byte(c.text)}}
		source := func() string {
			finding := &model.Finding{
				Ecosystem: c.ecosystem, Package: "leaky", Summary: "A flaw in full_load", Usage: model.Usage{Files: []string{c.importer}},
				Symbols: []model.Symbols{{Names: []string{"Reader.Inflate"}}},
			}
			f := &flaw{Finding: finding, all: []*model.Finding{finding}}
			root, err := guard.Checkout(tree, ".")
			testkit.Must(t, err)
			testkit.Must(t, digestSource(t.Context(), root, []*flaw{f}))
			return f.source
		}
		before := source()
		tree[c.add] = &fstest.MapFile{Data: []byte(c.code)}
		if changed := source() != before; changed != c.bears {
			t.Errorf("%s with %q: changed is %t", c.add, c.code, changed)
		}
	}
}

func TestSubjectsComeWorstFirstAndSkipOnlyWhatCannotMatter(t *testing.T) {
	var findings []*model.Finding
	for name, change := range map[string]func(*model.Finding){
		"critical":     func(f *model.Finding) { f.Severity = model.Critical },
		"dev":          func(f *model.Finding) { f.Scope = model.Dev },
		"not-imported": func(f *model.Finding) { f.Usage.Level = model.NotImported },
		"not-called":   func(f *model.Finding) { f.Usage.Level = model.NotCalled },
		"notice":       func(f *model.Finding) { f.Kind = model.Notice },
		"example":      func(f *model.Finding) { f.Scope = model.Example },
		"old":          func(f *model.Finding) { f.New = false },
	} {
		for n := range maxFlaws + 1 {
			f := &model.Finding{ID: fmt.Sprint(n), Package: name, New: true, Severity: model.Low, Usage: model.Usage{Level: model.Imported}}
			change(f)
			findings = append(findings, f)
		}
	}
	var got []string
	for _, s := range subjectsOf(findings, nil) {
		got = append(got, fmt.Sprint(s.Name, " ", len(s.open())))
	}
	testkit.Equal(t, got, []string{"critical 2", "dev 2", "not-imported 2"})
}
