package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestScopeIsDerivedBeforeCopiesMerge(t *testing.T) {
	var g model.Graph
	prodCopy, devCopy := g.Add(model.Package{Name: "mid", Version: "1"}), g.Add(model.Package{Name: "mid", Version: "1"})
	g.Link(prodCopy, g.Add(model.Package{Name: "leaf", Version: "1"}), "")
	g.Link(devCopy, g.Add(model.Package{Name: "leaf", Version: "2"}), "")
	g.Add(model.Package{Name: "stray", Version: "1"})
	g.Declare(devCopy, model.Declaration{Dev: true})
	g.Declare(prodCopy, model.Declaration{})

	var got []string
	for _, p := range g.Packages(model.NPM) {
		got = append(got, p.PURL+" "+string(p.Scope))
	}
	testkit.Equal(t, got, []string{"pkg:npm/leaf@1 prod", "pkg:npm/leaf@2 dev", "pkg:npm/mid@1 prod", "pkg:npm/stray@1 unknown"})
}

func TestPathsAreShortestAndCapped(t *testing.T) {
	// Every package needs every later one, so there are 2^200 paths in all.
	var g model.Graph
	for i := range 200 {
		g.Add(model.Package{Name: fmt.Sprintf("p%03d", i), Version: "1", Direct: i < 50})
		for from := range i {
			g.Link(from, i, "")
		}
	}
	paths, _ := model.NewTracer(g.Packages(model.NPM)).Explain(199, 2)
	testkit.Equal(t, paths, [][]string{{"p000@1", "p199@1"}, {"p001@1", "p199@1"}})
}

func TestPURL(t *testing.T) {
	testkit.Equal(t, model.NPM.PURL("@scope/name", "1.0.0"), "pkg:npm/%40scope/name@1.0.0")
	testkit.Equal(t, model.Maven.PURL("org.example:lib", "1.0"), "pkg:maven/org.example/lib@1.0")
	testkit.Equal(t, model.Go.PURL("example.com/a/b", "v2.0.0+incompatible"), "pkg:golang/example.com/a/b@v2.0.0%2Bincompatible")
}

func TestSortFindingsAgreesWithAPlainSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	findings := make([]model.Finding, 300)
	for i := range findings {
		findings[i] = model.Finding{ID: fmt.Sprint(i), Severity: model.Severities[random.IntN(len(model.Severities))]}
	}
	want := slices.Clone(findings)
	slices.SortFunc(want, func(a, b model.Finding) int { return model.ComparePriority(&a, &b) })
	model.SortFindings(findings)
	testkit.Equal(t, findings, want)
}
