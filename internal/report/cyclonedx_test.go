package report

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// bomOf also checks what the schema cannot: that each reference names exactly one component.
func bomOf(t *testing.T, r *model.Result) (b bom) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(render(t, "cyclonedx", r, Options{})), &b))
	named := map[string]int{projectRef: 1}
	var refs []string
	for _, c := range b.Components {
		named[c.Ref]++
		refs = append(refs, c.Ref)
	}
	for _, d := range b.Dependencies {
		refs = append(append(refs, d.Ref), d.DependsOn...)
	}
	for _, v := range b.Vulnerabilities {
		for _, affected := range v.Affects {
			refs = append(refs, affected.Ref)
		}
	}
	for _, ref := range refs {
		if named[ref] != 1 {
			t.Errorf("%q names %d components", ref, named[ref])
		}
	}
	return b
}

func TestCycloneDXMeetsTheSchema(t *testing.T) {
	results := []*model.Result{sample(), pullRequest(), conclude(&model.Result{}), large(10, ""), poisoned(strings.Repeat("x", 2000))}
	for _, text := range hostileTexts {
		results = append(results, poisoned(text))
	}
	var documents [][]byte
	for _, r := range results {
		bomOf(t, r)
		documents = append(documents, []byte(render(t, "cyclonedx", r, Options{})))
	}
	testkit.ValidCycloneDX(t, documents...)
}

func TestCycloneDXHoldsTheGraph(t *testing.T) {
	b := bomOf(t, conclude(&model.Result{Lockfiles: []model.Lockfile{
		{Path: "pom.xml", Ecosystem: model.Maven, Packages: []model.Package{
			{Name: "g:web", Version: "1", Direct: true, Scope: model.Prod, Dependencies: []model.Edge{{To: 1}, {To: 2}}},
			{Name: "g:log", Version: "2", Scope: model.Dev}, {Name: "g:log", Version: "2", Source: model.Git},
		}},
		{Path: "go.mod", Ecosystem: model.Go, Packages: []model.Package{{Name: "example.com/mux", Version: "v1.0.0"}}},
	}}))
	var got []string
	for _, c := range b.Components {
		got = append(got, dotted(c.Group, c.Name, c.Scope, c.PURL))
	}
	for _, d := range b.Dependencies {
		got = append(got, fmt.Sprint(d.Ref, " ", d.DependsOn))
	}
	testkit.Equal(t, got, []string{
		"pom.xml", "g · web · required · pkg:maven/g/web@1", "g · log · excluded · pkg:maven/g/log@2", "g · log",
		"go.mod", "example.com/mux · pkg:golang/example.com/mux@v1.0.0",
		"project [file:pom.xml file:go.mod]",
		"pom.xml#g:web@1 [pom.xml#g:log@2 pom.xml#git:g:log@2]", "pom.xml#g:log@2 []", "pom.xml#git:g:log@2 []",
		"file:pom.xml [pom.xml#g:web@1]", "file:go.mod [go.mod#example.com/mux@v1.0.0]",
	})
	testkit.Equal(t, b.Compositions, nil)
	incomplete := bomOf(t, sample())
	testkit.Equal(t, incomplete.Compositions, []bomComposition{{"incomplete", []string{projectRef}}})
	testkit.Contains(t, fmt.Sprint(incomplete.Metadata.Properties), "svc/pom.xml:31", "zipper 0.5.0", "npm-audit 11.4.2: the registry answered 503")
	if incomplete.SerialNumber == b.SerialNumber {
		t.Error("two results share a serial number")
	}
}

func TestCycloneDXClearsOnlyThePlaceThatWasCleared(t *testing.T) {
	elsewhere := judged("A", model.High, model.Untriaged)
	elsewhere.Lockfile = "api/package-lock.json"
	stated := ignored(judged("B", model.High, model.Affected), "VEX not_affected")
	stated.Ignored.Status, stated.Ignored.Justification = "not_affected", model.Mitigated
	idle := judged("D", model.High, model.Untriaged)
	idle.Usage.Level, idle.Blocking = model.NotCalled, false
	got := map[string]string{}
	for _, v := range bomOf(t, resultOf(judged("A", model.High, model.NotAffected), elsewhere, stated,
		ignored(judged("C", model.High, model.Untriaged), "accepted"), idle, judged("E", model.High, model.Affected))).Vulnerabilities {
		for _, affected := range v.Affects {
			got[v.ID+" "+affected.Ref[:3]] = dotted(v.Analysis.State, v.Analysis.Justification, clip(v.Analysis.Detail, 12))
		}
	}
	testkit.Equal(t, got, map[string]string{
		"A web": "not_affected · Verdict of…", "A api": "", "B web": "not_affected · protected_by_mitigating_control · Ignored by…",
		"C web": "Ignored by…", "D web": "not_affected · code_not_reachable · govulncheck…", "E web": "exploitable · Verdict of…",
	})
}
