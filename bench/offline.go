package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

const (
	smallProject = "sahat-hackathon-starter"
	largeCargo   = "astral-sh-ruff/Cargo.lock"
)

// samples are a small and a large file of each format, or the one project that has the format.
var samples = []string{
	smallProject + "/package-lock.json", "open-telemetry-opentelemetry-js/package-lock.json",
	"firebase-firebase-tools/npm-shrinkwrap.json",
	"hagopj13-node-express-boilerplate/yarn.lock", "reduxjs-redux-toolkit/yarn.lock",
	"vuejs-core/pnpm-lock.yaml", "unjs-nitro/pnpm-lock.yaml",
	"fastapi-full-stack-fastapi-template/bun.lock", "honojs-hono/bun.lock",
	"GoogleCloudPlatform-microservices-demo/src/loadgenerator/requirements.txt", "pypi-warehouse/requirements/main.txt",
	"Textualize-rich/poetry.lock", "python-poetry-poetry/poetry.lock",
	"0b01001001-spectree/uv.lock", "pallets-flask/uv.lock",
	"postmanlabs-httpbin/Pipfile.lock", "pdm-project-pdm/pdm.lock", "0b01001001-spectree/pylock.toml",
	"gin-gonic-gin/go.mod", "etcd-io-etcd/tools/mod/go.mod",
	"BurntSushi-ripgrep/Cargo.lock", largeCargo,
	"DataBiosphere-terra-workspace-manager/client/gradle.lockfile", "DataBiosphere-terra-workspace-manager/service/gradle.lockfile",
}

// alone copies a lockfile of the corpus to a folder of its own, with the manifests that lie beside it.
func (b *bench) alone(sample string) string {
	name := path.Base(sample)
	var manifests []string
	switch name {
	case "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock":
		manifests = []string{"package.json", "pnpm-workspace.yaml"}
	case "poetry.lock", "uv.lock", "pdm.lock", "pylock.toml":
		manifests = []string{"pyproject.toml"}
	case "Pipfile.lock":
		manifests = []string{"Pipfile"}
	case "go.mod":
		manifests = []string{"go.sum"}
	case "Cargo.lock":
		manifests = []string{"Cargo.toml"}
	case "main.txt":
		name = "requirements.txt" // Trivy knows no other name.
	}
	files := testkit.Files{name: string(must(os.ReadFile(b.corpus(sample))))}
	for _, manifest := range manifests {
		if text, err := os.ReadFile(b.corpus(path.Join(path.Dir(sample), manifest))); err == nil {
			files[manifest] = string(text)
		}
	}
	return files.Dir(b)
}

func (b *bench) lockfiles() {
	for _, sample := range samples {
		project, _, _ := strings.Cut(sample, "/")
		work := fmt.Sprintf("`%s` of %s, %d kB", path.Base(sample), project, (must(os.Stat(b.corpus(sample))).Size()+999)/1000)
		b.attempt(work, func() {
			dir := b.alone(sample)
			againstTrivy(work, b.compare(b.runs, b.offline(dir, b.advisories()), b.trivy(dir)), 5)
		})
	}
}

func (b *bench) wholeCorpus() {
	// Offline, the corpus's POMs and bare manifests cannot be resolved.
	ours := b.offline(b.corpus(""), b.advisories(), "--allow-incomplete")
	againstTrivy("The whole corpus, offline", b.compare(b.slowRuns, ours, b.trivy(b.corpus(""))), 10)
}

func againstTrivy(work string, pair []figures, times float64) {
	ours, trivy, target := pair[0], pair[1], fmt.Sprintf("%gx, 33%%", times)
	if trivy.found == skipped {
		printRow(work, ours.String(), "Trivy skips the file", "", target, "no comparison")
		return
	}
	expect(ours.found > 0 || trivy.found == 0, "Trivy has %d findings and agent-audit none", trivy.found)
	speed, memory := trivy.seconds/ours.seconds, ours.mib/trivy.mib
	judge(work, ours, trivy.String(), fmt.Sprintf("%.1fx as fast, %.0f%% of the memory", speed, 100*memory), target, speed >= times && memory <= 1.0/3)
}

func (b *bench) cargo() {
	dir := b.alone(largeCargo)
	pair := b.compare(b.runs, b.offline(dir, b.advisories()), b.cargoAudit(dir))
	faster("The large `Cargo.lock`", pair[0], pair[1], 2)
}

func (b *bench) index() {
	dir, cache := b.corpus(smallProject), b.TempDir()
	padded := filepath.Join(cache, "osv-scalibr")
	padExport(filepath.Join(b.advisories(), "npm", "all.zip"), filepath.Join(padded, "npm", "all.zip"), 220_000)

	pair := b.compare(3*b.runs, b.offline(dir, padded), b.offline(dir, b.advisories()))
	warm, small := pair[0], pair[1]
	small.name = "small index"
	peer := b.osvScanner(dir, cache)
	peer.cold = b.TempDir() // It keeps no index, so it has nothing to warm up.
	pair = b.compare(b.slowRuns, b.fromCold(b.offline(dir, padded)), peer)
	first, speed := pair[0], pair[1].seconds/pair[0].seconds
	expect(small.found > 0 && first.found == small.found && warm.found == small.found, "the padding changed the findings")
	judge("First run, indexing 220,000 npm records", first, pair[1].String(), fmt.Sprintf("%.1fx as fast", speed), "2x, under 250 MiB", speed >= 2 && first.mib < 250)
	within("Warm run on that index", warm, small, 1.2)
}

func (b *bench) usage() {
	const files = 10_000
	dir := b.sourceTree(files)
	pair := b.compare(b.runs, b.withUsage(dir), tool("ripgrep", "", "\n", "rg", "--no-config", "-c", "require", dir))
	expect(pair[1].found >= files, "ripgrep read %d files", pair[1].found)
	within("Usage evidence in 10,000 source files", pair[0], pair[1], 5)
}

// withUsage scans a generated source tree, and must find the import that only its last file has.
func (b *bench) withUsage(dir string) command {
	return b.offline(dir, b.advisories()).checking(func(result model.Result) {
		expect(slices.ContainsFunc(result.Findings, func(f model.Finding) bool {
			return slices.ContainsFunc(f.Usage.Evidence, func(e model.Evidence) bool { return e.Path == lastSource })
		}), "no evidence in %s", lastSource)
	})
}

func (b *bench) scaling() {
	db := b.generatedAdvisories(5000)
	generated := func(lockfiles, packages, flawed int) command {
		return b.offline(b.generatedProjects(lockfiles, packages, flawed), db).checking(func(result model.Result) {
			sum := result.Summary
			expect(sum.Dependencies == lockfiles*packages && sum.Findings == lockfiles*flawed, "%d packages and %d findings", sum.Dependencies, sum.Findings)
		})
	}
	for _, series := range []struct {
		noun string
		size int
		scan func(size int) command
	}{
		{"packages", 5000, func(n int) command { return generated(1, n, 20) }},
		{"lockfiles", 20, func(n int) command { return generated(n, 300, 10) }},
		{"findings", 500, func(n int) command { return generated(1, 5000, n) }},
		{"source files", 1000, func(n int) command { return b.withUsage(b.sourceTree(n)) }},
	} {
		work := fmt.Sprintf("Ten times the %s: %d", series.noun, 10*series.size)
		b.attempt(work, func() {
			pair := b.compare(b.slowRuns, series.scan(10*series.size), series.scan(series.size))
			large, small := pair[0], pair[1]
			small.name = fmt.Sprintf("%d %s:", series.size, series.noun)
			cost, memory := large.seconds/small.seconds, large.mib/small.mib
			judge(work, large, small.String(), fmt.Sprintf("%.1fx the time, %.1fx the memory", cost, memory), "at most 12x", max(cost, memory) <= 12)
		})
	}
}
