package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/testkit"
)

const (
	policyFile  = ".github/agent-audit.yml"
	leakyPin    = "leaky==1.0.0\n"
	leakyIgnore = "ignore:\n  - {id: CVE-2020-0001, reason: Nothing secret passes through it.}\n"
)

func TestFieldCase22AnyOfTheFiveIDsIgnores(t *testing.T) {
	t.Parallel()
	db := chainedAliases(t, 2, 0, 1)
	for id, exit := range map[string]int{"T-1": 0, "T-2": 0, "T-3": 0, "X": 0, "Y": 0, "Z": 1} {
		dir := files{"requirements.txt": leakyPin, policyFile: "ignore: [{id: " + id + ", reason: r}]"}.Dir(t)
		testkit.Equal(t, len(newUser(t).scanOffline(dir, db).exits(exit).result().Findings), 1)
	}
}

func TestPolicyAndFlagsDecideTheExitCode(t *testing.T) {
	t.Parallel()
	db := leakyAdvisories(t)
	outside := filepath.Join(files{"org.yml": "fail-on: critical"}.Dir(t), "org.yml")
	for _, c := range []struct {
		policy string
		exit   int
		args   []string
	}{
		{"", 1, nil},
		{"fail-on: critical", 0, nil},
		{"fail-on: critical", 1, []string{"--fail-on", "high"}},
		{"exclude: [web]", 0, nil},
		{"examples: [web]", 0, nil},
		{"", 0, []string{"--org-policy", outside}},
		{"fail-on: high", 1, []string{"--org-policy", outside}},
		{"", 2, []string{"--org-policy", outside + ".missing"}},
		{"failon: none", 2, nil},
		{leakyIgnore + "deny: [{package: Leaky, reason: r}]", 1, nil},
	} {
		dir := files{"web/requirements.txt": leakyPin, policyFile: c.policy}.Dir(t)
		newUser(t).scanOffline(dir, db, c.args...).exits(c.exit)
	}
}

func TestAnIgnoredFindingStaysAndGetsNoStep(t *testing.T) {
	t.Parallel()
	db, dir := leakyAdvisories(t), files{".git/HEAD": "", "web/requirements.txt": leakyPin}.Dir(t)
	web := filepath.Join(dir, "web")
	testkit.Equal(t, len(newUser(t).scanOffline(web, db).exits(1).result().Upgrades), 1)
	files{policyFile: leakyIgnore}.Write(t, dir)
	result := newUser(t).scanOffline(web, db).exits(0).result()
	testkit.Equal(t, *result.Findings[0].Ignored, model.Waiver{Reason: "Nothing secret passes through it.", File: "../" + policyFile, Line: 2})
	testkit.Equal(t, len(result.Upgrades), 0)
}

func TestAPolicyIsNotReadThroughALinkOutOfTheRepository(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(files{"lax.yml": "fail-on: none"}.Dir(t), "lax.yml")
	for _, name := range []string{"agent-audit.yml", "org.yml"} {
		dir := files{"requirements.txt": leakyPin}.Dir(t)
		testkit.Must(t, os.Symlink(outside, filepath.Join(dir, name)))
		var args []string
		if name == "org.yml" {
			args = []string{"--org-policy", filepath.Join(dir, name)}
		}
		testkit.Contains(t, newUser(t).scanOffline(dir, leakyAdvisories(t), args...).exits(2).stderr, name, "escapes")
	}
}

func TestOurOwnOpenVEXReadsBack(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dir := filepath.Join(t.TempDir(), "clone")
	testkit.Must(t, os.CopyFS(dir, os.DirFS(sample)))
	result := u.scanOffline(sample, sampleAdvisories).exits(1).result()
	for _, c := range []struct {
		verdict model.Verdict
		exit    int
	}{{model.Uncertain, 1}, {model.NotAffected, 0}} {
		for i := range result.Findings {
			result.Findings[i].Triage = model.Triage{Verdict: c.verdict, Justification: model.CodeNotExecuted, Reason: "Never called."}
		}
		var written strings.Builder
		testkit.Must(t, report.Write(&written, "openvex", result, report.Options{}))
		files{policyFile: "vex: [audit.vex.json]", "audit.vex.json": written.String()}.Write(t, dir)
		u.scanOffline(dir, sampleAdvisories).exits(c.exit)
	}
	// Writing the document again keeps what it cleared.
	u.scanOffline(dir, sampleAdvisories, "--output", "openvex="+filepath.Join(dir, "audit.vex.json")).exits(0)
	bom := u.scanOffline(dir, sampleAdvisories, "--format", "cyclonedx").exits(0).stdout
	testkit.Contains(t, bom, `"state": "not_affected"`, `"justification": "code_not_reachable"`)
	testkit.ValidCycloneDX(t, []byte(bom))
}

func TestOpenVEXWithNothingToStateIsEmptyAndReadsBack(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	dir := files{"requirements.txt": "sound==1.0.0\n", "audit.vex.json": "an earlier run's statements"}.Dir(t)
	vex := filepath.Join(dir, "audit.vex.json")
	testkit.Contains(t, u.scanOffline(dir, db, "--output", "openvex="+vex).exits(0).stderr, "the OpenVEX output is empty")
	testkit.Equal(t, testkit.Read(t, vex), "")
	files{"requirements.txt": "leaky==1.0.0\n", policyFile: "vex: [audit.vex.json]"}.Write(t, dir)
	u.scanOffline(dir, db).exits(1)
}

func TestThePolicyKeepsPrivateNamesFromOSV(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked %s", r.URL) }))
	defer server.Close()
	dir := files{"Pipfile.lock": `{"_meta": {}, "default": {"acme-pay": {"version": "==1.0.0"}}}`, policyFile: "private-packages: [acme-*]"}.Dir(t)
	result := newUser(t).run("scan", dir, "--format", "json", "--osv-url", server.URL, "--pypi-index", server.URL,
		"--outdated=false", "--native", "off", "--kev-url", "off", "--epss-url", "off").exits(0).result()
	testkit.Contains(t, fmt.Sprint(result.Unchecked), "acme-pay", "private")
}

func TestPastingTheOfferedIgnoresPassesTheGate(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), leakyAdvisories(t)
	for _, format := range []string{"text", "markdown"} {
		own := "deny: [{package: leaky, reason: r}]\nignore:\n- {id: CVE-1, reason: An earlier one.}\n"
		dir := files{"web/requirements.txt": leakyPin, policyFile: own}.Dir(t)
		shown := u.scanOffline(dir, db, "--format", format).exits(1).stdout
		offer := regexp.MustCompile(`(?m)^( *)ignore:\n( +- .*\n)+`).FindStringSubmatch(shown)
		if offer == nil {
			t.Fatalf("no offer in\n%s", shown)
		}
		// Markdown shows a code block without its margin.
		files{policyFile: own + strings.ReplaceAll("\n"+offer[0], "\n"+offer[1], "\n")}.Write(t, dir)
		testkit.Equal(t, len(u.scanOffline(dir, db).exits(0).result().Findings), 2)
	}
}
