package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// shop has one finding, in qs, which express brings in.
func shop() *model.Result {
	return &model.Result{
		Run: model.Run{Time: time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC)},
		Lockfiles: []model.Lockfile{{Path: "web/yarn.lock", Ecosystem: model.NPM, Packages: []model.Package{
			{Name: "express", Version: "4.0.0", Direct: true, Dependencies: []model.Edge{{To: 1}}},
			{Name: "qs", Version: "6.7.0", Line: 7},
			{Name: "@old/pad", Version: "1.0.0", Direct: true},
			{Name: "own", Source: model.Local},
		}}},
		Findings: []model.Finding{{
			ID: "GHSA-a", Aliases: []string{"CVE-1"}, Kind: model.Vulnerability, Severity: model.High, New: true, Scope: model.Prod,
			Ecosystem: model.NPM, Lockfile: "web/yarn.lock", Package: "qs", Version: "6.7.0",
		}},
	}
}

func TestEachSwitchTurnsTheGate(t *testing.T) {
	for _, c := range []struct {
		policy        string
		finding       model.Finding
		before, after bool
	}{
		{"fail-on: medium", model.Finding{Severity: model.Medium}, false, true},
		{"fail-on: none", model.Finding{Kind: model.Malware}, true, false},
		{"fail-on: critical", model.Finding{Kind: model.Denied, Severity: model.High}, true, true},
		{"scopes: [prod]", model.Finding{Severity: model.High, Scope: model.Dev}, true, false},
		{"scopes: [prod]", model.Finding{Severity: model.High, Scope: model.UnknownScope}, true, true},
		{"scopes: [prod]", model.Finding{Kind: model.Malware, Scope: model.Dev}, true, true},
		{"scopes: [prod]", model.Finding{Kind: model.Tampering, Severity: model.High, Scope: model.Dev}, true, true},
		{"scopes: [prod, example]", model.Finding{Severity: model.High, Scope: model.Example}, false, true},
		{"scopes: [prod, example]", model.Finding{Kind: model.Denied, Scope: model.Example}, false, true},
		{"only-fixable: true", model.Finding{Severity: model.High}, true, false},
		{"only-fixable: true", model.Finding{Severity: model.High, Fixed: "2"}, true, true},
		{"only-fixable: true", model.Finding{Kind: model.Malware}, true, true},
		{"only-fixable: true", model.Finding{Kind: model.Tampering, Severity: model.High}, true, true},
		{"unrated: medium", model.Finding{Severity: model.Unrated}, true, false},
		{"known-exploited: as-rated", model.Finding{Severity: model.Low, Exploited: true}, true, false},
		{"block-notices: true", model.Finding{Kind: model.Notice, Severity: model.Unrated}, false, true},
		{"block-not-called: true", model.Finding{Severity: model.High, Usage: model.Usage{Level: model.NotCalled}}, false, true},
		{"pass-not-affected: true", model.Finding{Kind: model.Vulnerability, Severity: model.High, Triage: model.Triage{Verdict: model.NotAffected}}, true, false},
		{"fail-on: low", model.Finding{Kind: model.Malware, Ignored: &model.Waiver{}}, false, false},
	} {
		c.finding.New = true
		if before, after := loadText(t, "").blocks(&c.finding), loadText(t, c.policy).blocks(&c.finding); before != c.before || after != c.after {
			t.Errorf("%s: blocking goes from %v to %v for %+v", c.policy, before, after, c.finding)
		}
	}
}

func TestWhatAnIgnoreCovers(t *testing.T) {
	const unused = "is unused"
	for entry, note := range map[string]string{
		"id: GHSA-a": "", "id: cve-1": "", "id: CVE-10": unused,
		"id: CVE-1, package: qs, version: 6.7.0, ecosystem: npm": "", "id: CVE-1, package: q": unused,
		"id: CVE-1, version: 6.7.1": unused, "id: CVE-1, ecosystem: pypi": unused,
		"id: CVE-1, path: web": "", "id: CVE-1, path: ./web/yarn.lock": "", "id: CVE-1, path: /yarn.lock": unused,
		"id: all, package: 'q*'": "", "id: all, package: express": unused,
		"id: CVE-1, expires: 2027-06-02": "", "id: CVE-1, expires: 2027-06-01": "expired on 2027-06-01",
	} {
		result := shop()
		loadText(t, "ignore:\n- {reason: why, "+entry+"}").Waive(result, true)
		if waiver := result.Findings[0].Ignored; (waiver != nil) != (note == "") {
			t.Errorf("%s: ignored is %v", entry, waiver)
		} else if note == "" {
			testkit.Equal(t, fmt.Sprintln(waiver.Reason, waiver.File, waiver.Line, result.Notes), "why agent-audit.yml 2 []\n")
		} else {
			testkit.Contains(t, fmt.Sprint(result.Notes), "agent-audit.yml:2: ", note)
		}
	}
}

func TestAnIgnoreForOneModuleLeavesASharedToolchainsFlaw(t *testing.T) {
	toolchain := []model.Package{{Name: model.Stdlib, Version: "v1.21.0"}}
	for path, ignored := range map[string]bool{"a": false, "**/go.mod": true} {
		result := &model.Result{
			Lockfiles: []model.Lockfile{{Path: "a/go.mod", Ecosystem: model.Go, Packages: toolchain}, {Path: "b/go.mod", Ecosystem: model.Go, Packages: toolchain}},
			Findings:  []model.Finding{{ID: "GO-1", Ecosystem: model.Go, Lockfile: "a/go.mod", Package: model.Stdlib, Version: "v1.21.0"}},
		}
		loadText(t, "ignore: [{id: GO-1, reason: r, path: '"+path+"'}]").Waive(result, false)
		testkit.Equal(t, result.Findings[0].Ignored != nil, ignored)
	}
}

func TestIgnoringAllOfAPackageLeavesMalware(t *testing.T) {
	result := shop()
	result.Findings[0].Kind = model.Malware
	loadText(t, "ignore: [{id: all, package: qs, reason: r}]").Waive(result, false)
	testkit.Equal(t, result.Findings[0].Ignored, nil)
}

func TestOnlyAWholeAuditCallsAnIgnoreUnused(t *testing.T) {
	const text = "ignore: [{id: CVE-9, reason: r}]"
	own := testkit.Files{ownFile: text}
	notes := func(p *Policy, whole bool, problems []model.Problem, layers ...model.Layer) int {
		result := &model.Result{Problems: problems, Layers: layers}
		p.Waive(result, whole)
		return len(result.Notes)
	}
	testkit.Equal(t, []int{
		notes(loadText(t, text), true, nil),
		notes(loadTree(t, testkit.Files{"web/" + ownFile: text}, Target{Folder: "web"}, ""), true, nil),
		notes(loadText(t, text), false, nil),
		notes(loadText(t, text), true, []model.Problem{{}}),
		notes(loadText(t, text), true, nil, model.Layer{Outcome: model.Failed}),
		notes(loadTree(t, own, Target{Folder: "web"}, ""), true, nil),
		notes(loadTree(t, own, Target{File: "go.mod"}, ""), true, nil),
		notes(loadTree(t, testkit.Files{"org.yml": text}, Target{}, "org.yml"), true, nil),
	}, []int{1, 1, 0, 0, 0, 0, 0, 0})
}

func TestDeniedPackagesAreFindings(t *testing.T) {
	var got []string
	p := loadText(t, "deny:\n- {package: QS, reason: slow}\n- {package: '@old*', reason: old}\n- {package: own, reason: r}\n- {package: express, version: 3.0.0, reason: r}")
	for _, f := range p.Denied(shop().Lockfiles) {
		got = append(got, fmt.Sprint(f.Line, f.Paths, f.Summary))
	}
	testkit.Equal(t, got, []string{"7 [[express@4.0.0 qs@6.7.0]]Denied by agent-audit.yml:2: slow", "0 [[@old/pad@1.0.0]]Denied by agent-audit.yml:3: old"})
}

func vexDocument(statements ...string) string {
	return `{"@context": "https://openvex.dev/ns/v0.2.0", "timestamp": "2027-01-01T00:00:00Z", "statements": [` + strings.Join(statements, ",\n") + "]}"
}

func vexStatement(status, product, part string) string {
	if part != "" {
		part = fmt.Sprintf(`, "subcomponents": [{"@id": %q}]`, part)
	}
	return fmt.Sprintf(`{"vulnerability": {"name": "CVE-1"}, "status": %q, "products": [{"@id": %q%s}]}`, status, product, part)
}

func TestWhatAVEXStatementCovers(t *testing.T) {
	const qs = "pkg:npm/qs@6.7.0"
	safe := func(product, part string) string { return vexStatement("not_affected", product, part) }
	later := func(s string) string { return `{"timestamp": "2027-02-01T00:00:00+01:00", ` + s[1:] }
	affected := vexStatement("affected", qs, "")
	for statements, want := range map[string]bool{
		safe(qs, ""): true, safe("pkg:npm/qs", ""): true, safe("pkg:npm/qs@6.7.1", ""): false, safe("pkg:pypi/qs", ""): false,
		vexStatement("fixed", qs, ""): true, vexStatement("under_investigation", qs, ""): false, affected: false,
		safe("pkg:generic/anything", qs): true, safe("pkg:generic/anything", "pkg:npm/ms"): false,
		safe("pkg:oci/shop", ""): true, safe("pkg:oci/other", qs): false, safe("pkg:npm/listed@2.0.0", qs): true,
		safe("pkg:npm/express@4.0.0", qs): true, safe("pkg:npm/express@5.0.0", qs): false, safe("pkg:npm/%40old/pad", qs): false,
		later(affected) + "," + safe(qs, ""): false, later(safe(qs, "")) + "," + affected: true, safe(qs, "") + "," + affected: false,
		`{"vulnerability": "ghsa-a", "status": "fixed", "products": ["pkg:oci/shop"], "subcomponents": ["pkg:npm/qs"]}`:                    true,
		`{"vulnerability": {"name": "X", "aliases": ["CVE-1"]}, "status": "fixed", "products": [{"identifiers": {"purl": "pkg:npm/qs"}}]}`: true,
	} {
		result := shop()
		files := testkit.Files{ownFile: "{vex: [v.json], vex-products: [pkg:npm/listed]}", "v.json": vexDocument(statements)}
		if loadTree(t, files, Target{Names: []string{"shop"}}, "").Waive(result, true); (result.Findings[0].Ignored != nil) != want {
			t.Errorf("%s: ignored is %v", statements, !want)
		}
	}
}

func TestADependencysStatementNeedsEveryPath(t *testing.T) {
	result := shop()
	result.Lockfiles[0].Packages[2].Dependencies = []model.Edge{{To: 1}}
	files := testkit.Files{ownFile: "vex: [v.json]", "v.json": vexDocument(vexStatement("not_affected", "pkg:npm/express", "pkg:npm/qs"))}
	loadTree(t, files, Target{}, "").Waive(result, true)
	testkit.Equal(t, result.Findings[0].Ignored, nil)
	testkit.Contains(t, fmt.Sprint(result.Notes), "v.json:1: not applied to qs")
}

func TestAnOrganisationsStatementsNameTheirProject(t *testing.T) {
	for product, want := range map[string]bool{"pkg:generic/acme/shop": true, "pkg:generic/acme/other": false} {
		result := shop()
		files := testkit.Files{"org.yml": "vex: [v.json]", "v.json": vexDocument(vexStatement("fixed", product, "pkg:npm/qs"))}
		loadTree(t, files, Target{Names: []string{"shop"}}, "org.yml").Waive(result, true)
		testkit.Equal(t, result.Findings[0].Ignored != nil, want)
	}
}

func TestBadVEXDocumentsAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"bomFormat": "CycloneDX"}`: "not an OpenVEX document",
		"{":                          "ends early",
		vexDocument(vexStatement("fixed", "a", ""), vexStatement("not-affected", "a", "")): `v.json:2: unknown status "not-affected"; did you mean not_affected?`,
		vexDocument(`{"status": "fixed"}`):                                                 "names no vulnerability",
		vexDocument(`{"vulnerability": "A", "timestamp": "today"}`):                        "the timestamp",
	} {
		_, err := Load(treeOf(testkit.Files{ownFile: "vex: [v.json]", "v.json": text}), Target{}, Organisation{})
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}
