package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func render(t testing.TB, format string, r *model.Result, opts Options) string {
	t.Helper()
	var out strings.Builder
	testkit.Must(t, Write(&out, format, r, opts))
	return out.String()
}

func conclude(r *model.Result) *model.Result {
	r.Schema = model.Schema
	slices.SortFunc(r.Findings, func(a, b model.Finding) int { return model.ComparePriority(&a, &b) })
	r.Conclude()
	return r
}

func resultOf(fs ...model.Finding) *model.Result {
	return conclude(&model.Result{Findings: fs, Lockfiles: []model.Lockfile{{Path: "package-lock.json", Ecosystem: model.NPM}}})
}

// flaw gives a finding in a direct npm dependency, gated at high.
func flaw(id, name, version string, severity model.Severity, fixed, summary string) model.Finding {
	return model.Finding{
		ID: id, Kind: model.Vulnerability, Summary: summary, Ecosystem: model.NPM, Lockfile: "web/package-lock.json", Line: 12,
		Package: name, Version: version, Direct: true, Scope: model.Prod, Severity: severity, Fixed: fixed,
		Paths: [][]string{{name + "@" + version}}, New: true, Blocking: severity.Rank() >= model.Unrated.Rank(),
	}
}

// sample is an invented project with something for every section.
func sample() *model.Result {
	malware := flaw("MAL-2026-1", "colour-pad", "0.0.3", model.Unrated, "", "Steals tokens when it is installed")
	malware.Kind, malware.Scope = model.Malware, model.Dev
	query := flaw("GHSA-aaaa-bbbb-cccc", "querykit", "6.7.0", model.High, "6.7.3", "Prototype pollution through __proto__ keys in nested query strings")
	query.Direct, query.Line, query.Score, query.Aliases = false, 812, 7.5, []string{"CVE-2026-1001"}
	query.Paths = [][]string{{"webby@4.17.1", "bodykit@1.19.0", "querykit@6.7.0"}, {"fetchy@2.0.0", "formkit@1.0.0", "querykit@6.7.0"}}
	query.Workspaces = []string{"api"}
	slow := query
	slow.ID, slow.Aliases, slow.Severity, slow.Score = "GHSA-dddd-eeee-ffff", nil, model.Medium, 5.3
	slow.Fixed, slow.Summary, slow.Blocking = "6.14.1", "Long arrays exhaust memory", false
	python := flaw("PYSEC-2026-7", "yamlish", "5.3", model.Critical, "5.4", "Loading a document runs code")
	python.Ecosystem, python.Lockfile, python.Resolved, python.Marker = model.PyPI, "api/pyproject.toml", true, `sys_platform == "linux"`
	unfixed := python
	unfixed.ID, unfixed.Severity, unfixed.Fixed, unfixed.Summary, unfixed.Blocking = "PYSEC-2026-9", model.Low, "", "Errors show file names", false
	notice := flaw("RUSTSEC-2026-0004", "termy", "0.2.14", model.Unrated, "", "termy is unmaintained")
	notice.Kind, notice.Ecosystem, notice.Lockfile, notice.Blocking = model.Notice, model.Cargo, "Cargo.lock", false
	example := query
	example.Lockfile, example.Scope, example.Blocking = "examples/chat/package-lock.json", model.Example, false

	python.Exploited, python.EPSS, python.Sources = true, 0.9412, []string{"osv", "pip-audit"}
	called := flaw("GO-2026-21", "example.com/mux", "v1.2.0", model.Medium, "v1.2.5", "A long header stalls the router")
	called.Ecosystem, called.Lockfile, called.Sources, called.EPSS = model.Go, "go.mod", []string{"govulncheck"}, 0.0004
	called.Usage = model.Usage{Level: model.Called, Evidence: []model.Evidence{{Path: "main.go", Line: 40}}}
	idle := called
	idle.ID, idle.Severity, idle.Summary, idle.Usage = "GO-2026-22", model.High, "The proxy trusts any host", model.Usage{Level: model.NotCalled}
	query.Usage = model.Usage{Level: model.Indirect, Through: []string{"webby"}, Evidence: []model.Evidence{{Path: "web/app.js", Line: 1}}}
	slow.Usage = query.Usage
	python.Usage = model.Usage{Level: model.UnknownUsage, Reason: "the folder has no Python source"}
	query.Triage = model.Triage{Verdict: model.Affected, Model: "a-model", Reason: "Every request's query string is parsed with nested keys on.", Evidence: []model.Evidence{
		{Path: "web/app.js", Line: 9, Quote: "app.use(webby.query())"}, {Path: "lib/query.js", Line: 22, Quote: "querykit.parse(text)", Dependency: "webby@4.17.1"},
	}}
	slow.Triage = model.Triage{Verdict: model.NotAffected, Justification: model.Mitigated, Model: "a-model", Reason: "Requests are cut at 1 kB.",
		Evidence: []model.Evidence{{Path: "web/app.js", Line: 7, Quote: "app.use(limit('1kb'))"}}}
	unfixed.Triage = model.Triage{Verdict: model.Untriaged, Reason: "the budget is spent"}
	const unlisted = "Not checked against the registry."

	now := time.Date(2026, 6, 4, 12, 0, 0, 0, time.UTC)
	return conclude(&model.Result{
		Run:      model.Run{Version: "1.0.0", Time: now, FailOn: "high", Database: model.Database{Source: "advisories", Updated: now.AddDate(0, 0, -3)}},
		Spend:    &model.Spend{Model: "a-model", InputTokens: 2100, CacheReadTokens: 9000, OutputTokens: 640, Dollars: 0.0186},
		Findings: []model.Finding{malware, query, slow, python, unfixed, notice, example, called, idle},
		Upgrades: []model.Upgrade{
			{Lockfile: malware.Lockfile, Method: model.Remove, Package: "colour-pad", From: "0.0.3", Clears: []string{malware.ID},
				Fixes: []string{"colour-pad@0.0.3"}, Command: "(cd ./web && npm uninstall colour-pad)"},
			{Lockfile: python.Lockfile, Method: model.Override, Package: "yamlish", From: "5.3", To: "5.4", Clears: []string{python.ID},
				Fixes: []string{"yamlish@5.3"}, Edit: &model.Edit{File: python.Lockfile, Line: 9, Old: `"yamlish<5.4"`, New: `"yamlish>=5.4"`},
				Command: "(cd ./api && uv lock)", Caveat: unlisted + " yamlish 5.4 still has PYSEC-2026-9."},
			{Lockfile: query.Lockfile, Method: model.Bump, Package: "webby", From: "4.17.1", To: "5.0.1", Breaking: true,
				Clears: []string{query.ID, slow.ID}, Fixes: []string{"querykit@6.7.0"}, Command: "(cd ./web && npm install webby@5.0.1)", Caveat: unlisted},
			{Lockfile: "go.mod", Method: model.Bump, Package: called.Package, From: "v1.2.0", To: "v1.2.5",
				Clears: []string{called.ID, idle.ID}, Fixes: []string{"example.com/mux@v1.2.0"}, Command: "go get example.com/mux@v1.2.5"},
		},
		Outdated: []model.Outdated{
			{Lockfile: "Cargo.lock", Package: "termy", Current: "0.2.14", Latest: "0.2.15", Bump: "patch"},
			{Lockfile: query.Lockfile, Package: "webby", Current: "4.17.1", Latest: "5.1.0", Bump: "major"},
			{Lockfile: query.Lockfile, Package: "fetchy", Current: "2.0.0", Latest: "2.0.0", Deprecated: "Use the built-in fetch"},
		},
		Layers: []model.Layer{
			{Name: "pip-audit", Version: "2.9.0", Outcome: model.Ran, Detail: "1 package"}, {Name: "govulncheck", Version: "v1.1.4", Outcome: model.Ran},
			{Name: "npm-audit", Version: "11.4.2", Outcome: model.Failed, Detail: "the registry answered 503"},
			{Name: "cargo-audit", Outcome: model.Skipped, Detail: "not installed"},
			{Name: "CISA KEV", Version: "2026-06-03", Outcome: model.Ran}, {Name: "EPSS", Version: "2026-06-04", Outcome: model.Ran},
		},
		Problems: []model.Problem{{Path: "svc/pom.xml", Line: 31, Message: "the parent com.example:base:2 is not in the repository, so the versions that it sets are unknown"}},
		Notes:    []model.Problem{{Path: "docs/requirements.txt", Message: "examples are not resolved"}},
		Unchecked: []model.Unchecked{
			{Lockfile: "Cargo.lock", Package: "app", Reason: model.ReasonLocal},
			{Lockfile: "Cargo.lock", Package: "zipper", Version: "0.5.0", Reason: "git source", Namesakes: []string{"RUSTSEC-2026-0011"}},
		},
		Advisories: []model.Advisory{{ID: query.ID, Details: "### Impact\n\nA key can reach the prototype.", CWEs: []string{"CWE-1321"}}},
		Lockfiles: []model.Lockfile{
			{Path: "Cargo.lock", Ecosystem: model.Cargo, Packages: []model.Package{{Name: "termy", Direct: true}, {Name: "zipper"}}},
			{Path: "api/pyproject.toml", Ecosystem: model.PyPI, Resolved: true, Packages: []model.Package{{Name: "yamlish", Direct: true}}},
			{Path: "web/package-lock.json", Ecosystem: model.NPM, Packages: []model.Package{
				{Name: "querykit"}, {Name: "webby", Direct: true, Dependencies: []model.Edge{{To: 0}}},
			}},
		},
	})
}

// large has five findings and twenty packages per flawed package, spread over 40 lockfiles.
func large(n int, summary string) *model.Result {
	r := &model.Result{Lockfiles: make([]model.Lockfile, 40)}
	for i := range n {
		lockfile := &r.Lockfiles[i/5%40]
		lockfile.Path = fmt.Sprintf("app%d/package-lock.json", i/5%40)
		name := fmt.Sprintf("package-%d", i/5)
		f := flaw(fmt.Sprintf("TEST-%d", i), name, "1.0.0", model.Severities[i%5], "1.0.1", summary)
		f.Lockfile = lockfile.Path
		r.Findings = append(r.Findings, f)
		for range 4 {
			lockfile.Packages = append(lockfile.Packages, model.Package{
				Name: name, Version: "1.0.0", PURL: "pkg:npm/" + name + "@1.0.0", Scope: model.Prod, Line: i, Dependencies: make([]model.Edge, 2),
			})
		}
	}
	return conclude(r)
}

// hostileTexts try to become something other than text.
var hostileTexts = []string{
	"@octocat @org/team (@octocat) #12 org/repo#12 GH-12 0123abc4567 deadbeef :smile: $x$",
	"https://evil.example www.evil.example (www.evil.example) a@evil.example <https://evil.example> mailto:a@evil.example",
	"[a](https://evil.example) ![a](//evil.example/x.png) [a]: https://evil.example [^1] [a](1) {0}",
	"<img src=x> </details><script>x</script> <!-- &#64;octocat &commat;octocat",
	"` @octocat `", "`` @octocat", "a | @octocat | b", `a \| @octocat \\| <b>`, `a\`, "\n\n# @octocat\n```\n<b>",
	"::error::x", "  ::stop-commands::x", "a\n::error::x", "a\r::error::x", "\u200b::error::x", "\u00a0::error::x", ":::error::x",
	strings.Repeat("::error::x ", 30), "a ##[error]x ###[error]x", "#\ufe0f#[error]x", "##", "[error]x",
	"\x1b[31m\x07\u009b2J\u202eabc\u2066\u2028\u0085\x7f\U000e0041", "bad \xff\xfe bytes \xe2\x82", "", " ",
}

// poisoned puts text wherever a repository, an advisory or a saved result can.
func poisoned(text string) *model.Result {
	f := model.Finding{
		ID: text, Aliases: []string{text, text}, Kind: model.Vulnerability, Summary: text, Ecosystem: model.Ecosystem(text), Lockfile: text,
		Package: text, Version: text, Marker: text, Severity: model.High, Fixed: text, Paths: [][]string{{text, text}},
		Workspaces: []string{text}, Blocking: true, Resolved: true,
		Sources: []string{text}, Usage: model.Usage{Level: model.Called, Evidence: []model.Evidence{{Path: text}}},
	}
	evidence := []model.Evidence{{Path: text, Quote: text, Dependency: text}}
	f.Triage = model.Triage{Verdict: model.NotAffected, Justification: model.Justification(text), Reason: text, Model: text, Evidence: evidence}
	used := f
	used.Version += "1"
	used.Usage = model.Usage{Level: model.Indirect, Through: []string{text}, Evidence: evidence, Symbols: evidence, Reason: text}
	notice, example := f, f
	notice.Kind, notice.Blocking = model.Notice, false
	example.Scope, example.Blocking = model.Example, false
	upgrade := model.Upgrade{
		Lockfile: text, Method: model.Method(text), Package: text, From: text, To: text, Clears: []string{text}, Fixes: []string{text + "@" + text},
		Severity: model.Severity(text), Edit: &model.Edit{File: text, Old: text, New: text}, Command: text, Caveat: text,
	}
	insertion := upgrade
	insertion.Edit, insertion.Caveat = &model.Edit{File: text, New: text}, text+". Own "+text
	messages := []model.Problem{{Message: text}, {Path: text, Message: text}}
	return conclude(&model.Result{
		Run:      model.Run{Version: text, Prefix: text, FailOn: text, Database: model.Database{Source: text}},
		Findings: []model.Finding{f, used, notice, example}, Spend: &model.Spend{Model: text}, Problems: messages, Notes: messages,
		Upgrades:   []model.Upgrade{upgrade, insertion},
		Outdated:   []model.Outdated{{Lockfile: text, Package: text, Current: text, Latest: text, Bump: text, Deprecated: text}},
		Layers:     []model.Layer{{Name: text, Version: text, Outcome: model.Failed, Detail: text}, {Name: text, Outcome: model.Ran, Detail: text}},
		Unchecked:  []model.Unchecked{{Lockfile: text, Package: text, Version: text, Reason: text, Namesakes: []string{text}}},
		Advisories: []model.Advisory{{ID: text, Details: text, URL: text, CWEs: []string{text}}},
		Lockfiles:  []model.Lockfile{{Path: text, Resolved: true}},
	})
}
