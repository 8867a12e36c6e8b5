package report

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func existing(f model.Finding) model.Finding {
	f.New, f.Blocking = false, false
	return f
}

func ignored(f model.Finding, reason string) model.Finding {
	f.Ignored, f.Blocking = &model.Waiver{Reason: reason, Expires: "2027-06-01", File: policyFile, Line: 4}, false
	return f
}

func stepFor(f model.Finding) model.Upgrade {
	return model.Upgrade{Lockfile: f.Lockfile, Method: model.Bump, Package: f.Package, From: f.Version, To: f.Fixed,
		Clears: []string{f.ID}, Fixes: []string{f.Package + "@" + f.Version}, Command: "npm install " + f.Package + "@" + f.Fixed}
}

// pullRequest is an invented change with something for every section.
func pullRequest() *model.Result {
	added := flaw("GHSA-1111", "querykit", "6.7.0", model.High, "6.7.3", "Prototype pollution")
	added.Direct, added.Paths = false, [][]string{{"webby@4.17.1", "querykit@6.7.0"}}
	old := existing(flaw("GHSA-2222", "oldie", "1.0.0", model.Critical, "1.0.1", "Runs code"))
	tampered := flaw("CHANGED-HASH", "padder", "1.3.0", model.High, "", "The hash changed while the version did not")
	tampered.Kind = model.Tampering
	banned := flaw("DENIED-PACKAGE", "leftish", "2.0.0", model.High, "", "Denied by agent-audit.yml:9: use the built-in")
	banned.Kind, banned.Sources = model.Denied, []string{"policy"}
	r := resultOf(added, old, tampered, banned, ignored(flaw("GHSA-3333", "tarry", "2.0.0", model.High, "2.1.0", "Path traversal"), "Only our own archives are unpacked"))
	r.Run = sample().Run
	r.Upgrades = []model.Upgrade{stepFor(old), stepFor(added)}
	r.Unchecked = []model.Unchecked{{Lockfile: added.Lockfile, Package: "forked", Version: "1.0.0", Reason: "git source", New: true}}
	r.Base = &model.Comparison{
		Ref: "main", Commit: strings.Repeat("ab12", 10), EditedPolicy: []string{policyFile},
		Fixed: []model.Finding{flaw("GHSA-4444", "mended", "1.0.0", model.High, "1.1.0", "Slow expression")},
		Changes: []model.DependencyChange{
			{Lockfile: added.Lockfile, Package: "querykit", To: "6.7.0"},
			{Lockfile: added.Lockfile, Package: "mended", From: "1.0.0", To: "1.1.0", Direct: true},
			{Lockfile: added.Lockfile, Package: "forked", To: "1.0.0", Direct: true, Source: model.Git},
			{Lockfile: added.Lockfile, Package: "unused", From: "3.0.0", Scope: model.Dev},
		},
	}
	return r
}

func TestReportsWithABaseSpeakOfWhatIsNew(t *testing.T) {
	r := pullRequest()
	for format, name := range map[string]string{"text": "change.txt", "markdown": "change.md"} {
		got := render(t, format, r, Options{})
		testkit.Golden(t, filepath.Join("testdata", name), got)
		testkit.Contains(t, got, "3 of 3 new findings block", "1 step clears 1 of 3 new findings", "must be merged there first")
		for _, unwanted := range []string{"oldie", "vulnerability/CHANGED", "vulnerability/DENIED", "no known fix"} {
			if strings.Contains(got, unwanted) {
				t.Errorf("%s holds %q", format, unwanted)
			}
		}
	}
	var titles []string
	for _, a := range Annotations(r) {
		titles = append(titles, a.Level+" "+strings.Fields(a.Title)[0])
	}
	testkit.Equal(t, titles, []string{"error leftish", "error padder", "error querykit"})
	testkit.Contains(t, render(t, "sarif", r, Options{}), "oldie 1.0.0 has GHSA-2222 (critical). Fix: step 2", "Step 2. Upgrade oldie")
}

func TestAnUntouchedChangeIsQuiet(t *testing.T) {
	r := resultOf(existing(flaw("A", "a", "1.0.0", model.Critical, "", "")))
	r.Base = &model.Comparison{Ref: "main", Untouched: true}
	testkit.Equal(t, render(t, "text", r, Options{}), "✓ Passed: this change touches no dependency.\n")
	testkit.Equal(t, render(t, "markdown", r, Options{}), "✅ agent-audit passed: this change touches no dependency\n")
	testkit.Equal(t, len(Annotations(r)), 0)

	r.Base.EditedPolicy = []string{policyFile}
	testkit.Contains(t, render(t, "markdown", r, Options{}), "this change edits `.github/agent-audit.yml`")
	r.Problems = []model.Problem{{Message: "the policy is broken"}}
	testkit.Contains(t, render(t, "text", conclude(r), Options{}), "Incomplete", "the policy is broken")
}

// Field case 26.
func TestIgnoredFindingsKeepTheirReasonAndStayOutOfSARIF(t *testing.T) {
	r := resultOf(ignored(flaw("GHSA-3333", "tarry", "2.0.0", model.High, "", ""), "Never unpacks uploads"))
	for _, format := range []string{"json", "text", "markdown"} {
		testkit.Contains(t, render(t, format, r, Options{}), "GHSA-3333", "Never unpacks uploads")
	}
	testkit.Contains(t, render(t, "text", r, Options{}), "no findings but 1 ignored", "1 of them (1 high)")
	testkit.Contains(t, render(t, "json", r, Options{}), `"findings": 1`, `"ignored": 1`)
	run := sarifOf(t, r)
	testkit.Equal(t, len(run.Results)+len(run.Tool.Driver.Rules)+len(Annotations(r)), 0)
}

func TestAnOfferedIgnoreNamesItsPackageAndNoOther(t *testing.T) {
	for _, name := range append([]string{"@scope/a", "org.example:a", "*", "{a,b}", "null", `"}, {id: x`, "漢"}, hostileTexts...) {
		r := resultOf(flaw("1e3", name, "1.0.0", model.High, "", ""))
		for format, indent := range map[string]string{"text": "", "markdown": "    "} {
			block := regexp.MustCompile(`(?m)^` + indent + `ignore:\n.*\n`).FindString(render(t, format, r, Options{}))
			var policy struct {
				Ignore []struct{ ID, Package, Reason string }
			}
			testkit.Must(t, yaml.Unmarshal([]byte(block), &policy))
			testkit.Equal(t, len(policy.Ignore), 1)
			entry := policy.Ignore[0]
			if entry.ID != "1e3" || !doublestar.MatchUnvalidated(entry.Package, string([]rune(name))) || doublestar.MatchUnvalidated(entry.Package, "a") {
				t.Errorf("%q gave %s", name, block)
			}
		}
	}
}

func TestDiagramLabelsAreInert(t *testing.T) {
	allowed := regexp.MustCompile(`^  (n\d+\["([A-Za-z0-9]|#\d+;)+"\]|n\d+ --> n\d+|class n\d+ flawed|classDef flawed \S+)\n$`)
	for _, text := range append([]string{`"]; click n0 "https://evil.example"`, "%%{init: {}}%%", "direction TB", "fa:fa-bomb"}, hostileTexts...) {
		_, rest, _ := strings.Cut(render(t, "markdown", poisoned(text), Options{}), "```mermaid\nflowchart LR\n")
		chart, _, _ := strings.Cut(rest, "```\n")
		testkit.Contains(t, chart, "n0 --> n1")
		for line := range strings.Lines(chart) {
			if !allowed.MatchString(line) {
				t.Errorf("%q gave %s", text, line)
			}
		}
	}
}

// poisonedChange puts text wherever a comparison or a waiver can.
func poisonedChange(text string) *model.Result {
	r := poisoned(text)
	waived := r.Findings[0]
	waived.Blocking, waived.Ignored = false, &model.Waiver{Reason: text, Expires: text, File: text}
	r.Run.Project, r.Findings, r.Unchecked[0].New = text, append(r.Findings, waived), true
	r.Base = &model.Comparison{Ref: text, Commit: "c" + text, Fixed: r.Findings[:1], EditedPolicy: []string{text}, Changes: []model.DependencyChange{
		{Lockfile: text, Package: text, From: text, To: text, Scope: model.Scope(text), Source: model.Source(text)},
	}}
	return conclude(r)
}

// Field case 27.
func TestAHugeChangeFitsAComment(t *testing.T) {
	r := large(3000, strings.Repeat("é漢", 205))
	r.Base = &model.Comparison{Ref: "main", Fixed: large(3000, "").Findings, Changes: make([]model.DependencyChange, 9000)}
	for _, f := range r.Findings {
		r.Upgrades = append(r.Upgrades, stepFor(f))
	}
	got := render(t, "markdown", r, Options{MaxBytes: 65_536})
	if len(got) > 65_536 || len(got) < 63_000 || strings.Count(got, "<details>") != strings.Count(toHTML(t, got), "</details>") {
		t.Errorf("%d bytes, or a fold is left open", len(got))
	}
	testkit.Contains(t, got, "1,800 of 3,000 new findings block; 3,000 fixed", "Dependency changes (9,000)", "[TEST-0]", "Left out to fit")
}

func TestAComparisonDwellsOnlyOnWhatTheChangeTouches(t *testing.T) {
	r := pullRequest()
	bumped := model.Outdated{Lockfile: r.Findings[0].Lockfile, Package: "mended", Current: "1.1.0", Latest: "2.0.0", Bump: "major"}
	untouched := bumped
	untouched.Package = "oldie"
	r.Outdated = []model.Outdated{untouched, bumped}
	testkit.Equal(t, sortedOutdated(r), []model.Outdated{bumped})

	for i := range r.Findings {
		r.Findings[i].Usage = model.Usage{Level: model.UnknownUsage, Reason: "no source"}
	}
	testkit.Equal(t, usageFacts(r, Plain)[0].value, "no source (4 findings)")
}

func TestAnOfferedIgnoreOfTamperingNamesTheVersion(t *testing.T) {
	r := &model.Result{Findings: []model.Finding{{ID: "TAMPERED-HASH", Kind: model.Tampering, Package: "ms", Version: "2.1.3", Blocking: true, New: true}}}
	testkit.Equal(t, ignoreEntries(r), []string{`  - {id: "TAMPERED-HASH", package: "ms", version: "2.1.3", reason: "TODO"}`})
}
