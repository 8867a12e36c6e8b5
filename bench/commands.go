package main

import (
	"bytes"
	"encoding/json/v2"
	"path/filepath"
	"slices"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func decode[T any](output []byte) (value T) {
	check(json.Unmarshal(output, &value))
	return value
}

// scan is agent-audit with no feed, unless the flags name one. Its count is of findings.
func (b *bench) scan(dir string, flags ...string) command {
	return command{
		args: append([]string{
			b.program, "scan", dir, "--format", "json", "--cache-dir", b.cache(), "--kev-url", "off", "--epss-url", "off",
		}, flags...),
		exits: []int{0, 1},
		count: func(output []byte) int { return audited(output).Summary.Findings },
	}
}

func (b *bench) offline(dir, db string, flags ...string) command {
	return b.scan(dir, append([]string{"--offline", "--db", db}, flags...)...)
}

// audited reads a result, and refuses one with no package or with a layer that failed.
func audited(output []byte) model.Result {
	result := decode[model.Result](output)
	expect(result.Summary.Dependencies > 0, "agent-audit read no package")
	for _, layer := range result.Layers {
		expect(layer.Outcome != model.Failed, "%s failed: %s", layer.Name, layer.Detail)
	}
	return result
}

// result runs a scan for what it finds, not for its time.
func (b *bench) result(scan command) (result model.Result) {
	b.once(scan.checking(func(r model.Result) { result = r }))
	return result
}

// checking adds a check of each result to a scan.
func (c command) checking(verify func(model.Result)) command {
	c.count = func(output []byte) int {
		result := audited(output)
		verify(result)
		return result.Summary.Findings
	}
	return c
}

// fromCold empties a scan's cache before each run.
func (b *bench) fromCold(scan command) command {
	scan.cold = b.TempDir()
	return scan.with("--cache-dir", scan.cold)
}

func (c command) with(flags ...string) command {
	c.args = slices.Concat(c.args, flags)
	return c
}

// skipped is the count of a Trivy run that read no package.
const skipped = -1

func (b *bench) trivy(dir string) command {
	type report struct {
		Results []struct{ Packages, Vulnerabilities []struct{} }
	}
	// Trivy would search the machine's Go modules for licences, which takes seconds and would flatter agent-audit.
	env := []string{"GOPATH=" + b.TempDir()}
	return command{name: "Trivy", args: []string{filepath.Join(b.peers, "trivy-offline"), dir}, env: env, exits: []int{0}, count: func(output []byte) int {
		var packages, findings int
		for _, file := range decode[report](output).Results {
			packages, findings = packages+len(file.Packages), findings+len(file.Vulnerabilities)
		}
		if packages+findings == 0 {
			return skipped
		}
		return findings
	}}
}

// osvScanner reads the exports in cache/osv-scalibr.
func (b *bench) osvScanner(dir, cache string) command {
	c := tool("osv-scanner", "", `"max_severity"`, filepath.Join(b.peers, "osv-scanner"), "scan", "source",
		"--offline", "--no-resolve", "--no-call-analysis=go", "--no-ignore", "--verbosity", "error", "-f", "json", "-r", dir)
	c.env = []string{"OSV_SCALIBR_LOCAL_DB_CACHE_DIRECTORY=" + cache}
	return c
}

// cargoAudit leaves the registry's index alone, as it does under agent-audit.
func (b *bench) cargoAudit(dir string) command {
	testkit.Files{".cargo/audit.toml": "[yanked]\nenabled = false\nupdate_index = false\n"}.Write(b, dir)
	return tool("cargo-audit", dir, `"advisory":{`, "cargo-audit", "audit", "--json", "--no-fetch", "--db", b.loopback().rustSec)
}

// tool is a program whose output has the marker once for each thing that it found, and must have it.
func tool(name, dir, marker string, args ...string) command {
	return command{name: name, dir: dir, args: args, exits: []int{0, 1}, count: func(output []byte) int {
		found := bytes.Count(output, []byte(marker))
		expect(found > 0, "%s found nothing: %.2000s", name, output)
		return found
	}}
}
