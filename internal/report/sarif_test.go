package report

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func sarifOf(t *testing.T, r *model.Result) sarifRun {
	t.Helper()
	var log sarifLog
	testkit.Must(t, json.Unmarshal([]byte(render(t, "sarif", r, Options{})), &log))
	testkit.Equal(t, len(log.Runs), 1)
	return log.Runs[0]
}

func TestSARIFMeetsTheSchema(t *testing.T) {
	for _, r := range []*model.Result{sample(), conclude(&model.Result{}), poisoned(""), poisoned(strings.Join(hostileTexts, ""))} {
		testkit.ValidSARIF(t, []byte(render(t, "sarif", r, Options{})))
	}
}

func TestSARIFWithoutFindingsHasEmptyLists(t *testing.T) {
	testkit.Contains(t, render(t, "sarif", resultOf(), Options{}), `"results": []`, `"rules": []`, `"id": "agent-audit/"`, `"executionSuccessful": true`)
}

func TestSARIFHasOneRulePerAdvisory(t *testing.T) {
	run := sarifOf(t, sample())
	testkit.Equal(t, len(run.Results), 9)
	scores := map[string]string{}
	for _, result := range run.Results {
		scores[result.RuleID] = run.Tool.Driver.Rules[result.RuleIndex].Properties.SecuritySeverity
	}
	testkit.Equal(t, len(run.Tool.Driver.Rules), len(scores))
	testkit.Equal(t, scores, map[string]string{
		"MAL-2026-1": "9.5", "PYSEC-2026-7": "9.5", "GHSA-aaaa-bbbb-cccc": "7.5", "GHSA-dddd-eeee-ffff": "5.3", "PYSEC-2026-9": "2.0", "RUSTSEC-2026-0004": "",
		"GO-2026-21": "5.5", "GO-2026-22": "8.0",
	})
}

func TestSARIFRulesKeepToGitHubsLimits(t *testing.T) {
	f := flaw("A", "a", "1.0.0", model.High, "", strings.Repeat("[", 5000))
	f.Aliases = strings.Split("X X B C D E F G H I J K L", " ")
	rule := sarifOf(t, resultOf(f)).Tool.Driver.Rules[0]
	testkit.Equal(t, strings.Join(rule.Properties.Tags, " "), "security vulnerability X B C D E F G H")
	if len(rule.ShortDescription.Text) > 1024 || len(rule.FullDescription.Text) > 1024 {
		t.Error("a description is too long")
	}
}

func TestSARIFPointsIntoTheRepository(t *testing.T) {
	for _, c := range []struct {
		prefix, lockfile, file, uri string
		line                        int
	}{
		{"svc", "a b/100%#?/go.mod", "", "svc/a%20b/100%25%23%3F/go.mod", 12},
		{"", "a:b/go.mod", "a:b/go.sum", "a%3Ab/go.sum", 12},
		{"", "git:main/go.mod", "", "git%3Amain/go.mod", 12},
		{"svc", "requirements.txt", "../base.txt", "base.txt", 12},
		{"", "requirements.txt", "../base.txt", "requirements.txt", 1},
		{"", "", "", "package-lock.json", 1},
		{"", "git://git.example/a", "", "package-lock.json", 1},
	} {
		f := flaw("A", "a", "1.0.0", model.High, "", "")
		f.Lockfile, f.File = c.lockfile, c.file
		r := resultOf(f)
		r.Run.Prefix = c.prefix
		got := sarifOf(t, r).Results[0].Locations[0].Physical
		testkit.Equal(t, got.Artifact.URI, c.uri)
		testkit.Equal(t, got.Region, sarifRegion{c.line, 1, c.line, 1})
	}
}

func TestFingerprintsOutliveUnrelatedChanges(t *testing.T) {
	hashes := func(fs ...model.Finding) (all []string) {
		for _, result := range sarifOf(t, resultOf(fs...)).Results {
			all = append(all, result.Fingerprints.LineHash)
		}
		return all
	}
	before := flaw("A", "leaky", "1.0.0", model.High, "", "old words")
	after := flaw("A", "leaky", "1.0.1", model.Critical, "2.0.0", "new words")
	after.Line, after.Aliases, after.Triage.Reason = 99, []string{"B"}, "reworded"
	testkit.Equal(t, hashes(after), hashes(before))

	otherFlaw, otherFile, otherPackage := before, before, before
	otherFlaw.ID, otherFile.Lockfile, otherPackage.Package = "B", "yarn.lock", "other"
	distinct := map[string]bool{}
	for _, hash := range hashes(before, after, otherFlaw, otherFile, otherPackage) {
		distinct[hash] = true
	}
	testkit.Equal(t, len(distinct), 5)
}

func TestIncompleteSARIFSaysSoAndReplacesNoCompleteUpload(t *testing.T) {
	r := sample()
	r.Run.Prefix = "svc"
	run := sarifOf(t, r)
	testkit.Equal(t, run.Invocations[0].ExecutionSuccessful, false)
	testkit.Contains(t, run.Invocations[0].Notifications[1].Message.Text, "svc/pom.xml:31")
	testkit.Equal(t, run.AutomationDetails.ID, "agent-audit-incomplete/svc/")
}

func TestSARIFMessagesHoldNoLink(t *testing.T) {
	for _, name := range []string{"[a](1)", `\[a\](https://evil.example)`, "![a](//evil.example)", "<https://evil.example>"} {
		page := toHTML(t, sarifOf(t, poisoned(name)).Results[0].Message.Text)
		if strings.Contains(page, "<a ") || strings.Contains(page, "<img") {
			t.Error(page)
		}
	}
}

func TestSARIFKeepsTheWorstResults(t *testing.T) {
	run := sarifOf(t, large(25_001, ""))
	testkit.Equal(t, len(run.Results), 25_000)
	testkit.Contains(t, run.Invocations[0].Notifications[0].Message.Text, "leaves out 1 finding (1 low)")
}

func TestSARIFCategoryNamesTheConfiguration(t *testing.T) {
	r := resultOf()
	r.Run.Prefix = "svc"
	testkit.Contains(t, render(t, "sarif", r, Options{Category: "../nightly/"}), `"id": "agent-audit/svc/nightly/"`)
}
