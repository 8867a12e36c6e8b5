package report

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// planned gives n findings, each with a step of its own that runs command.
func planned(n int, command string) *model.Result {
	r := resultOf()
	for i := range n {
		f := flaw("A", fmt.Sprintf("p%03d", i), "1.0.0", model.High, "1.0.1", "")
		r.Findings = append(r.Findings, f)
		r.Upgrades = append(r.Upgrades, model.Upgrade{
			Lockfile: f.Lockfile, Package: f.Package, To: "1.0.2", Clears: []string{"A"}, Fixes: []string{f.Package + "@1.0.0"},
			Command: command, Caveat: "It is offline.",
		})
	}
	return conclude(r)
}

func TestEveryReportHasThePlanTheLayersAndTheTotals(t *testing.T) {
	for _, format := range []string{"text", "markdown", "sarif"} {
		got := strings.ReplaceAll(render(t, format, sample(), Options{Width: 200}), "`", "")
		testkit.Contains(t, got, "Override yamlish 5.3 → 5.4", "step 3: upgrade webby to 5.0.1", "(cd ./web && npm install webby@5.0.1)",
			"pip-audit 2.9.0", "npm-audit 11.4.2: the registry answered 503", "cargo-audit: not installed",
			"known exploited", "EPSS 94.1%", "called at main.go:40", "from govulncheck",
			"1 major, 1 patch, 1 deprecated", "Take steps 1–3 to clear all that blocks")
	}
}

func TestCommandsAreExactOrNotShown(t *testing.T) {
	command := "(cd './a  ``` | <b>' && npm update" + strings.Repeat(" long-name", 30) + ")"
	testkit.Contains(t, render(t, "text", planned(1, command), Options{Width: 40}), " "+command+"\n")
	testkit.Contains(t, html.UnescapeString(toHTML(t, render(t, "markdown", planned(1, command), Options{}))), "<pre><code>"+command+"\n</code>")
	for _, format := range []string{"text", "markdown"} {
		got := render(t, format, planned(1, "(cd './a\nb' && npm update)"), Options{})
		testkit.Contains(t, got, "cannot be shown exactly")
		testkit.Equal(t, strings.Contains(got, "npm update"), false)
	}
}

func TestLongPlanIsFoldedAndItsCaveatSaidOnce(t *testing.T) {
	for format, want := range map[string]string{"text": "steps 16–200, for 185 high", "markdown": "more steps;"} {
		got := render(t, format, planned(200, "true"), Options{MaxBytes: 10_000})
		testkit.Contains(t, got, "200 steps clear 200 of 200 findings", want, "All steps: It is offline.", "Take steps 1–200")
		testkit.Equal(t, strings.Count(got, "It is offline."), 1)
	}
}

func TestRepeatedWordsAreCut(t *testing.T) {
	r := planned(4, "true")
	for i := range r.Upgrades {
		r.Upgrades[i].Caveat += " Test it."
	}
	r.Findings[1].Package, r.Findings[1].Lockfile = "p000", "yarn.lock"
	r.Upgrades[1] = r.Upgrades[0]
	r.Upgrades[1].Lockfile = "yarn.lock"
	many := &r.Upgrades[2]
	many.Method, many.Package, many.To, many.Fixes = model.Refresh, "p002, p003", "", []string{"p002@1.0.0", "p003@1.0.0"}
	r.Upgrades = r.Upgrades[:3]
	testkit.Contains(t, render(t, "text", r, Options{}),
		"2. The same in yarn.lock\n      true\n", "clears 2 high in 2 packages", "→ step 3: refresh\n", "All steps: It is offline. Test it.")
}

func TestRecommendations(t *testing.T) {
	partly := planned(2, "true")
	partly.Upgrades = partly.Upgrades[:1]
	failed := resultOf()
	failed.Layers = []model.Layer{{Name: "npm-audit", Outcome: model.Failed}}
	for want, r := range map[string]*model.Result{
		"Nothing needs doing now.":                                                      resultOf(),
		"A check failed, so its part may be missing.":                                   failed,
		"Solve the problems and scan again.":                                            conclude(&model.Result{Problems: []model.Problem{{Message: "down"}}}),
		"For 1 blocking finding with no fix, look for a workaround or another package.": resultOf(flaw("A", "a", "1.0.0", model.High, "", "")),
		"Take step 1 to clear 1 of 2 blocking findings. Upgrade by hand for 1 blocking finding with a fix but no step.": partly,
	} {
		testkit.Equal(t, recommendation(r, newPlan(r)), want)
	}
}

func TestTheLookUpOfNewerVersionsIsNamedOnce(t *testing.T) {
	r := resultOf()
	r.Layers = []model.Layer{{Name: model.OutdatedLayer, Outcome: model.Ran, Detail: "2 of 2 looked up"}}
	got := render(t, "text", r, Options{})
	testkit.Contains(t, got, "Outdated       none (2 of 2 looked up)")
	testkit.Equal(t, strings.Count(strings.ToLower(got), "outdated"), 1)
}

func TestAnOutdatedPackageOfManyModulesTakesOneLine(t *testing.T) {
	r := resultOf()
	for _, file := range []string{"a/pom.xml", "b/pom.xml"} {
		r.Outdated = append(r.Outdated, model.Outdated{Lockfile: file, Package: "shared", Current: "1.0", Latest: "2.0", Bump: "major"})
	}
	got := render(t, "text", r, Options{})
	testkit.Contains(t, got, "major in 2 files")
	testkit.Equal(t, strings.Count(got, "shared"), 1)
}
