package cli

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

const leakyModule = "example.com/leaky"

// Each ecosystem's flaw has two records, of which its tool reports one.
var nativeRecords = []osvtest.Record{
	{Ecosystem: model.NPM, Name: "leaky", ID: "GHSA-aaaa-aaaa-aaaa", Aliases: []string{"CVE-2020-1"}, Fixed: "1.5.0", Severity: "HIGH"},
	{Ecosystem: model.NPM, Name: "leaky", ID: "CVE-2020-1", Fixed: "1.5.0"},
	{Ecosystem: model.PyPI, Name: "leaky", ID: "PYSEC-2020-2", Aliases: []string{"CVE-2020-2"}, Fixed: "1.5.0"},
	{Ecosystem: model.PyPI, Name: "leaky", ID: "GHSA-bbbb-bbbb-bbbb", Aliases: []string{"CVE-2020-2"}, Fixed: "1.5.0", Severity: "HIGH"},
	{Ecosystem: model.Cargo, Name: "leaky", ID: "RUSTSEC-2020-0003", Aliases: []string{"CVE-2020-3"}, Fixed: "1.5.0"},
	{Ecosystem: model.Cargo, Name: "leaky", ID: "GHSA-cccc-cccc-cccc", Aliases: []string{"CVE-2020-3"}, Fixed: "1.5.0", Severity: "HIGH"},
	{Ecosystem: model.Go, Name: leakyModule, ID: "GO-2020-0004", Aliases: []string{"CVE-2020-4"}, Fixed: "1.5.0", Symbols: []string{"Leak"}},
	{Ecosystem: model.Go, Name: leakyModule, ID: "GHSA-dddd-dddd-dddd", Aliases: []string{"CVE-2020-4"}, Fixed: "1.5.0", Severity: "HIGH"},
}

// The Go fixtures import little of the standard library, which keeps their analysis quick.
var leakySource = files{
	"go.mod":     "module " + leakyModule + "\n\ngo 1.21\n",
	"leaky.go":   "package leaky\n\nfunc Leak() {}\n\nfunc Safe() {}\n",
	"sub/sub.go": "package sub\n\nimport \"" + leakyModule + "\"\n\nfunc Relay() { leaky.Leak() }\n",
}

func goSumHash(prefix string, content files) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(content)) {
		_, _ = fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256([]byte(content[name])), prefix+name)
	}
	return "h1:" + base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

// goProgram is a module in dir whose main calls a function of leaky on line 6. More files may replace its own.
func goProgram(dir, function string, more files) files {
	own := files{
		"go.mod": "module example.com/app\ngo 1.21\nrequire " + leakyModule + " v1.0.0\n",
		"go.sum": fmt.Sprintf("%[1]s v1.0.0 %[2]s\n%[1]s v1.0.0/go.mod %[3]s\n",
			leakyModule, goSumHash(leakyModule+"@v1.0.0/", leakySource), goSumHash("", files{"go.mod": leakySource["go.mod"]})),
		"main.go": "package main\n\nimport \"" + leakyModule + "\"\n\nfunc main() {\n\tleaky." + function + "()\n}\n",
	}
	maps.Copy(own, more)
	tree := files{}
	for name, text := range own {
		tree[dir+"/"+name] = text
	}
	return tree
}

func united(trees ...files) files {
	all := files{}
	for _, tree := range trees {
		maps.Copy(all, tree)
	}
	return all
}

func npmLock(name string) string {
	return fmt.Sprintf(`{"lockfileVersion": 3, "packages": {"": {"dependencies": {%[1]q: "*"}},
"node_modules/%[1]s": {"version": "1.0.0"}}}`, name)
}

var fourProjects = united(goProgram("go", "Leak", nil), files{
	"js/package-lock.json": npmLock("leaky"),
	"py/requirements.txt":  "leaky==1.0.0\n",
	"rs/Cargo.lock": "version = 3\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [\"leaky\"]\n" +
		"[[package]]\nname = \"leaky\"\nversion = \"1.0.0\"\nsource = \"registry+https://github.com/rust-lang/crates.io-index\"\n",
})

// toolUser has the real tools, and services that know the records.
type toolUser struct {
	*user
	services
}

func newToolUser(t *testing.T, records ...osvtest.Record) toolUser {
	for _, program := range []string{"npm", "pip-audit", "govulncheck", "cargo-audit"} {
		testkit.Tool(t, program)
	}
	return toolUser{
		newUser(t, "PATH="+os.Getenv("PATH"), "GOSUMDB=off"),
		newServices(t, osvtest.Dir(t, records...), registrytest.Release{Ecosystem: model.Go, Name: leakyModule, Version: "v1.0.0", Files: leakySource}),
	}
}

func (u toolUser) scan(dir string, args ...string) outcome {
	u.t.Helper()
	return u.scanOnline(dir, u.services, slices.Concat(u.osv.ToolFlags(u.t), []string{"--outdated=false"}, args)...)
}

// sources gives a line for each finding, sorted, such as "go.mod:3 v1.0.0 ID high fixed v1.5.0 [osv]".
func (o outcome) sources() (lines []string) {
	for _, f := range o.result().Findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s %s fixed %s %v", f.Lockfile, f.Line, f.Version, f.ID, f.Severity, f.Fixed, f.Sources))
	}
	return slices.Sorted(slices.Values(lines))
}

func (o outcome) toolLayers() (layers []model.Layer) {
	return slices.DeleteFunc(o.result().Layers, func(l model.Layer) bool { return !strings.HasSuffix(l.Name, "-audit") && l.Name != "govulncheck" })
}

func (o outcome) toolOutcomes() (lines []string) {
	for _, layer := range o.toolLayers() {
		lines = append(lines, fmt.Sprintf("%s %s: %s", layer.Name, layer.Outcome, layer.Detail))
	}
	return lines
}

var fourFindings = []string{
	"go/go.mod:3 v1.0.0 GHSA-dddd-dddd-dddd high fixed v1.5.0 [osv govulncheck]",
	"js/package-lock.json:2 1.0.0 CVE-2020-1 high fixed 1.5.0 [osv npm-audit]",
	"py/requirements.txt:1 1.0.0 GHSA-bbbb-bbbb-bbbb high fixed 1.5.0 [osv pip-audit]",
	"rs/Cargo.lock:8 1.0.0 GHSA-cccc-cccc-cccc high fixed 1.5.0 [osv cargo-audit]",
}

func TestRealToolsMergeWithoutDuplicates(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, append(slices.Clone(nativeRecords),
		osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "GHSA-eeee-eeee-eeee", Introduced: "2.0.0", Fixed: "2.1.0", Severity: "LOW"})...)
	got := u.scan(united(fourProjects, files{
		"more/yarn.lock":               "# yarn lockfile v1\n\nleaky@^2:\n  version \"2.1.0-rc.1\"\n",
		"more/requirements.txt":        "Leaky==1.1+cpu\nacme-secret==1.0\n",
		"other/package-lock.json":      npmLock("acme-secret"),
		"examples/a/requirements.txt":  "only-in-example==1.0\n",
		"examples/b/package-lock.json": npmLock("only-in-example"),
	}).Dir(t), "--native", "require", "--private-packages", "acme-*").exits(exitFailed)

	testkit.Equal(t, got.sources(), slices.Sorted(slices.Values(append([]string{
		"more/requirements.txt:1 1.1+cpu GHSA-bbbb-bbbb-bbbb high fixed 1.5.0 [osv pip-audit]",
		"more/yarn.lock:4 2.1.0-rc.1 GHSA-eeee-eeee-eeee low fixed 2.1.0 [osv npm-audit]",
	}, fourFindings...))))
	testkit.Equal(t, got.toolOutcomes(), []string{
		"npm-audit ran: 2 packages; 1 left out as private or malformed", "pip-audit ran: 2 packages; 1 left out as private or malformed",
		"govulncheck ran: 1 module", "cargo-audit ran: 1 package",
	})
	for _, layer := range got.toolLayers() {
		testkit.Contains(t, layer.Version, ".")
	}
	if log := fmt.Sprint(u.osv.Requests()); strings.Contains(log, "acme-secret") {
		t.Errorf("a private name was sent: %s", log)
	}
}

func TestWhatOnlyAToolKnowsIsKept(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, nativeRecords...)
	var unrelated []osvtest.Record
	for _, ecosystem := range model.Ecosystems {
		unrelated = append(unrelated, osvtest.Record{Ecosystem: ecosystem, Name: "other", ID: "OTHER-" + string(ecosystem)})
	}
	got := u.scan(fourProjects.Dir(t), "--db", osvtest.Dir(t, unrelated...)).exits(exitFailed)
	testkit.Equal(t, got.sources(), []string{
		"go/go.mod:3 v1.0.0 GO-2020-0004 unrated fixed v1.5.0 [govulncheck]",
		"js/package-lock.json:2 1.0.0 GHSA-aaaa-aaaa-aaaa high fixed 1.5.0 [npm-audit]",
		"py/requirements.txt:1 1.0.0 PYSEC-2020-2 unrated fixed 1.5.0 [pip-audit]",
		"rs/Cargo.lock:8 1.0.0 RUSTSEC-2020-0003 unrated fixed 1.5.0 [cargo-audit]",
	})
	for _, f := range got.result().Findings {
		if !f.Blocking || f.Scope == "" || len(f.Paths) != 1 || f.Summary == "" || f.Summary == "N/A" {
			t.Errorf("not a full finding: %+v", f)
		}
	}
}

// Cases a and c concern the OSV API, and are in sources_test.go.
func TestFieldCase31RetiredServiceIsAToolError(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, nativeRecords...)
	u.osv.SetFaults(osvtest.Faults{Down: 410})
	got := u.scan(fourProjects.Dir(t), "--db", osvtest.Dir(t, nativeRecords...), "--cargo-audit-db", t.TempDir()).exits(exitFailed)
	for _, line := range got.sources() {
		testkit.Contains(t, line, "[osv]")
	}
	testkit.Equal(t, len(got.sources()), len(fourFindings))
	outcomes := got.toolOutcomes()
	testkit.Contains(t, outcomes[0], "npm-audit failed", "410")
	testkit.Contains(t, outcomes[1], "pip-audit failed", "410")
	testkit.Contains(t, outcomes[2], "govulncheck failed")
	testkit.Contains(t, outcomes[3], "cargo-audit failed")
}

func TestToolThatIsMissingOrMisbehaves(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, want string }{
		"missing":  {"", "npm-audit skipped: npm is not installed"},
		"silent":   {"exit 0", "npm-audit failed: its answer is no audit report, with exit code 0"},
		"empty":    {"echo {}", "npm-audit failed: its answer is no audit report, with exit code 0"},
		"too few":  {`echo '{"auditReportVersion": 2}'`, "npm-audit failed: it audited 0 of 1 package"},
		"too slow": {"exec /bin/sleep 60", "npm-audit failed: it did not finish in 300ms; raise native-timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bin, timeout := t.TempDir(), "1m"
			if c.script != "" {
				testkit.Must(t, os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\n"+c.script+"\n"), 0o755))
			}
			if name == "too slow" {
				timeout = "300ms"
			}
			u, s := newUser(t, "PATH="+bin), newServices(t, leakyAdvisories(t))
			dir := files{"package-lock.json": npmLock("sound")}.Dir(t)
			testkit.Equal(t, u.scanOnline(dir, s, "--native-timeout", timeout).exits(exitPassed).toolOutcomes(), []string{c.want})
			required := u.scanOnline(dir, s, "--native-timeout", timeout, "--native", "require").exits(exitIncomplete)
			testkit.Contains(t, required.problems(), "npm-audit is required")
			testkit.Equal(t, u.scanOnline(dir, s, "--native", "off").toolOutcomes(), nil)
			testkit.Equal(t, u.scanOffline(dir, leakyAdvisories(t)).toolOutcomes(), nil)
		})
	}
}

func TestNativeFlagsAreChecked(t *testing.T) {
	t.Parallel()
	dir := fourProjects.Dir(t)
	for want, args := range map[string][]string{
		"cannot be met":       {"--native", "require"},
		"inside the checkout": {"--cargo-audit-db", filepath.Join(dir, "rs")},
		"neither a folder":    {"--cargo-audit-db", "ssh://git.example/db"},
		"above zero":          {"--native-timeout", "0s"},
	} {
		testkit.Contains(t, newUser(t).scanOffline(dir, sampleAdvisories, args...).exits(exitUsage).stderr, want)
	}
}
