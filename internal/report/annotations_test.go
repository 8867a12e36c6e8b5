package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestAnnotationsAreOnePerPackageWorstFirst(t *testing.T) {
	r := sample()
	r.Run.Prefix = "app"
	var got []string
	for _, a := range Annotations(r) {
		got = append(got, fmt.Sprintf("%s %s:%d %s", a.Level, a.File, a.Line, a.Title))
	}
	testkit.Equal(t, got, []string{
		"error app/svc/pom.xml:31 The audit is incomplete",
		"error app/web/package-lock.json:12 colour-pad 0.0.3: 1 malware; 1 blocking",
		"error app/api/pyproject.toml:12 yamlish 5.3: 1 critical, 1 low; 1 blocking",
		"error app/web/package-lock.json:812 querykit 6.7.0: 1 high, 1 medium; 1 blocking",
		"warning app/go.mod:12 example.com/mux v1.2.0: 1 high, 1 medium",
		"notice app/Cargo.lock:12 termy 0.2.14: 1 unrated",
		"notice app/examples/chat/package-lock.json:812 querykit 6.7.0: 1 high",
	})
	testkit.Contains(t, Annotations(r)[3].Message, "step 3: upgrade webby to 5.0.1", "via api", "GHSA-aaaa-bbbb-cccc", "GHSA-dddd-eeee-ffff")
}

func TestAnnotationsKeepToGitHubsLimits(t *testing.T) {
	r := large(100, strings.Repeat("x", 5000))
	r.Problems = make([]model.Problem, 30)
	for i := range 12 {
		r.Findings = append(r.Findings, flaw("A", fmt.Sprint("mild", i), "1.0.0", model.Low, "", ""))
	}
	levels, messages := map[string]int{}, ""
	for _, a := range Annotations(conclude(r)) {
		levels[a.Level]++
		messages += a.Message
		if len(a.Message) > 4096 {
			t.Errorf("a message of %d bytes", len(a.Message))
		}
	}
	testkit.Equal(t, levels, map[string]int{"error": 10, "warning": 10})
	testkit.Contains(t, messages, "25 more problems", "15 more packages with 75 findings", "2 more packages with 2 findings")
}
