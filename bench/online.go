package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func (b *bench) api() {
	dir := b.corpus(smallProject)
	r, want := b.registriesFor(dir, "."), b.once(b.offline(dir, b.advisories())).found
	row := func(work string, scan command) {
		ours := b.compare(b.slowRuns, b.fromCold(scan))[0]
		expect(ours.found >= want, "%d findings by the API and %d offline", ours.found, want)
		judge(work, ours, "", "", "under 1.5 s", ours.seconds < 1.5)
	}
	row("OSV API 100 ms away, cold cache, `--native off`", b.online(dir, r, []string{"outdated"}, "--native", "off"))
	defaults := b.online(dir, r, []string{"outdated", "npm-audit"})
	row("The same with default flags, which add `npm audit`", defaults)
	r.delay.Store(int64(latency))
	row("The same with the registry 100 ms away too", defaults)
}

// maven asks the user's own Maven repository. The advisories match nothing, so that there is no upgrade to plan.
func (b *bench) maven() {
	dir := testkit.Files{"pom.xml": string(must(os.ReadFile(b.corpus("spring-projects-spring-petclinic/pom.xml"))))}.Dir(b)
	db := osvtest.Dir(b, osvtest.Record{Ecosystem: model.Maven, Name: "org.example:unused", ID: "BENCH-1"})
	ours := b.scan(dir, "--db", db, "--native", "off", "--outdated=false")
	ours.count = func(output []byte) int { return audited(output).Summary.Dependencies }
	ours = b.fromCold(ours)
	repository := b.TempDir()
	mvn := tool("mvn", dir, `- `, "mvn", "-B", "-q", "-Dmaven.repo.local="+repository, "dependency:tree", "-DoutputFile=/dev/stdout")
	mvn.cold, mvn.exits = repository, []int{0}
	row := func(work string, times float64) {
		pair := b.compare(b.slowRuns, ours, mvn)
		expect(pair[0].found == pair[1].found, "agent-audit resolved %d packages and mvn %d", pair[0].found, pair[1].found)
		faster(work, pair[0], pair[1], times)
	}
	row("Resolving spring-petclinic, cold cache", 3)
	ours.cold, mvn.cold = "", ""
	row("Resolving spring-petclinic, warm cache", 20)
}

// sampleProject copies the project that has all five ecosystems.
func (b *bench) sampleProject() (string, *registries) {
	dir := b.TempDir()
	check(os.CopyFS(dir, os.DirFS(testkit.Root("testdata", "sample"))))
	setUp(filepath.Join(dir, "gateway"), "go", "mod", "download", "all")
	r := b.registriesFor(dir, "web")
	r.delay.Store(int64(latency))
	return dir, r
}

var nativeTools = []string{"npm-audit", "pip-audit", "govulncheck", "cargo-audit"}

func (b *bench) native() {
	dir, r := b.sampleProject()
	s := b.loopback()
	singles := []command{
		b.online(dir, r, []string{"outdated"}, "--native", "off"),
		tool("npm audit", filepath.Join(dir, "web"), `"source"`, "npm", "audit", "--json", "--package-lock-only", "--no-update-notifier",
			"--registry", r.url+"/npm", "--cache", b.TempDir()),
		tool("pip-audit", filepath.Join(dir, "api"), `"fix_versions"`, "pip-audit", "-r", "requirements.txt", "--no-deps", "--disable-pip",
			"-f", "json", "-s", "osv", "--osv-url", s.osv.URL+"/v1/query", "--cache-dir", b.TempDir()),
		tool("govulncheck", filepath.Join(dir, "gateway"), `"finding"`, "govulncheck", "-json", "-db", s.osv.URL+"/govulndb", "./..."),
		b.cargoAudit(filepath.Join(dir, "logtool")),
	}
	singles[0].name = "the look-ups"
	for i := range singles {
		singles[i].env = s.env
	}
	all := b.compare(b.slowRuns, append(singles, b.online(dir, r, append([]string{"outdated"}, nativeTools...)))...)
	slowest := slices.MaxFunc(all[:len(singles)], func(a, b figures) int { return cmp.Compare(a.seconds, b.seconds) })
	within("All native tools and look-ups, against the slowest alone", all[len(singles)], slowest, 1.2)
}

// untouched counts what a pull request that changes only source sets off.
func (b *bench) untouched() {
	dir, r := b.sampleProject()
	commit(dir)
	testkit.Files{"web/added.js": "module.exports = 1;\n"}.Write(b, dir)
	commit(dir)

	var modelCalls atomic.Int64
	modelURL := b.serve(func(w http.ResponseWriter, _ *http.Request) {
		modelCalls.Add(1)
		w.WriteHeader(http.StatusBadRequest)
	})
	scan := b.fromCold(b.online(dir, r, nil, "--base", "HEAD~1", "--agent", "--agent-url", modelURL))
	scan.env = append(slices.Clone(scan.env), "ANTHROPIC_API_KEY=unused")
	var tools int
	scan.count = func(output []byte) int {
		result := decode[model.Result](output)
		expect(result.Base != nil && result.Status == model.Pass, "no passing comparison with the base")
		for _, layer := range result.Layers {
			if slices.Contains(nativeTools, layer.Name) && layer.Outcome != model.Skipped {
				tools++
			}
		}
		return result.Summary.Findings
	}
	ours := b.compare(b.runs, scan)[0]
	counts := fmt.Sprintf("%d native tools, %d registry requests, %d model calls", tools, r.requests.Load(), modelCalls.Load())
	judge("A pull request that changes no dependency file", ours, "", counts, "none of each", int64(tools)+r.requests.Load()+modelCalls.Load() == 0)
}
