package image_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func sampleAdvisories(t *testing.T) *osvtest.Server {
	return osvtest.Load(t, osvtest.Dir(t,
		osvtest.Record{Ecosystem: model.NPM, Name: "qs", ID: "GHSA-2222-3333-4444", Fixed: "6.7.3", Severity: "HIGH"},
		osvtest.Record{Ecosystem: model.PyPI, Name: "pyyaml", ID: "PYSEC-2024-1", Fixed: "5.4", Severity: "CRITICAL"},
		osvtest.Record{Ecosystem: model.Cargo, Name: "smallvec", ID: "RUSTSEC-2024-0001", Fixed: "1.6.1", Severity: "LOW"},
		osvtest.Record{Ecosystem: model.Maven, Name: "junit:junit", ID: "GHSA-5555-6666-7777", Fixed: "4.13.1", Severity: "LOW"},
		osvtest.Record{
			Ecosystem: model.Go, Name: "golang.org/x/text", ID: "GO-2024-0001", Fixed: "0.3.8", Severity: "HIGH",
			Import: "golang.org/x/text/language", Symbols: []string{"ParseAcceptLanguage"},
		},
		osvtest.Record{Ecosystem: model.Go, Name: "gopkg.in/yaml.v2", ID: "GO-2024-0002", Fixed: "2.2.8", Severity: "HIGH", Symbols: []string{"Unmarshal"}},
	))
}

func TestAuditsTheSampleWithEveryTool(t *testing.T) {
	j := newJob(t, os.DirFS(testkit.Root("testdata", "sample")))
	osv := sampleAdvisories(t)
	inputs := map[string]string{"native": "require", "fail-on": "critical", "sarif-file": "reports/audit.sarif"}
	for flag := range slices.Chunk(osv.ToolFlags(t), 2) {
		inputs[strings.TrimPrefix(flag[0], "--")] = flag[1]
	}
	testkit.Must(t, os.CopyFS(j.path("runner_temp/rustsec"), os.DirFS(inputs["cargo-audit-db"])))
	inputs["cargo-audit-db"] = "/github/runner_temp/rustsec"

	// The second step has its modules from the cache alone.
	for _, proxy := range []string{"", "off"} {
		inputs["go-proxy"] = proxy
		j.giveToRunner()
		result, exitCode := j.step(osv.URL, inputs)
		testkit.Equal(t, result.Problems, []model.Problem{})
		testkit.Equal(t, exitCode, 1)

		var ran []string
		for _, layer := range result.Layers {
			ran = append(ran, fmt.Sprintf("%s %s %s;", layer.Name, strings.TrimPrefix(layer.Version, "v"), layer.Outcome))
		}
		testkit.Contains(t, strings.Join(ran, " "), "npm-audit 11.19.1 ran;", "pip-audit 2.10.1 ran;", "govulncheck 1.11.0 ran;", "cargo-audit 0.22.1 ran;")

		sources, usage := map[string]string{}, map[string]model.UsageLevel{}
		for _, finding := range result.Findings {
			sources[finding.Package] += strings.Join(slices.Sorted(slices.Values(finding.Sources)), " ")
			usage[finding.Package] = finding.Usage.Level
		}
		testkit.Equal(t, sources, map[string]string{
			"qs": "npm-audit osv", "pyyaml": "osv pip-audit", "smallvec": "cargo-audit osv", "junit:junit": "osv",
			"golang.org/x/text": "govulncheck osv", "gopkg.in/yaml.v2": "govulncheck osv",
		})
		testkit.Equal(t, usage["golang.org/x/text"], model.Called)
		testkit.Equal(t, usage["gopkg.in/yaml.v2"], model.NotCalled)

		testkit.Equal(t, j.owners("home/.cache/agent-audit/tools/go-modules"), map[uint32]bool{toolUID: true})
		testkit.Equal(t, j.owners("workspace"), map[uint32]bool{runnerUID: true})
	}
	testkit.Contains(t, j.read("file_commands/output"), "\nfail\n", "\n6\n", "\n1\n", "\nreports/audit.sarif\n")
	testkit.Contains(t, j.read("file_commands/summary"), "pyyaml")
	testkit.Contains(t, j.read("workspace/reports/audit.sarif"), "PYSEC-2024-1")
}
