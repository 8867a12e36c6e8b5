package report

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func judged(id string, severity model.Severity, verdict model.Verdict) model.Finding {
	f := flaw(id, "querykit", "6.7.0", severity, "6.7.3", "")
	f.Triage = model.Triage{Verdict: verdict, Reason: "Because.", Model: "a-model"}
	return f
}

func TestVerdictsOrderFindings(t *testing.T) {
	exploited := judged("EXPLOITED", model.Low, model.NotAffected)
	exploited.Exploited = true
	var ids []string
	for _, f := range resultOf(judged("NO", model.Critical, model.NotAffected), judged("MAYBE", model.High, model.Uncertain),
		judged("YES", model.Low, model.Affected), exploited).Findings {
		ids = append(ids, f.ID)
	}
	testkit.Equal(t, ids, []string{"EXPLOITED", "YES", "MAYBE", "NO"})
}

func TestOpenVEXMeetsTheSchema(t *testing.T) {
	for _, r := range []*model.Result{sample(), resultOf(flaw("A", "a", "1.0.0", model.Low, "", "")), resultOf(judged("A", model.Low, model.Affected))} {
		testkit.ValidJSON(t, testkit.Shared(t, "schemas", "openvex_json_schema.json"), []byte(render(t, "openvex", r, Options{})))
	}
}

func TestOpenVEXClearsOnlyWhatEveryLockfileClears(t *testing.T) {
	elsewhere := judged("A", model.High, model.Untriaged)
	elsewhere.Lockfile = "api/package-lock.json"
	r := resultOf(judged("A", model.High, model.NotAffected), elsewhere, judged("B", model.High, model.NotAffected), judged("C", model.High, model.Affected))
	var doc vexDocument
	testkit.Must(t, json.Unmarshal([]byte(render(t, "openvex", r, Options{})), &doc))
	var got []string
	for _, s := range doc.Statements {
		got = append(got, strings.Join([]string{s.Vulnerability.Name, s.Products[0].Subcomponents[0].ID, s.Status}, " "))
	}
	testkit.Equal(t, got, []string{"A pkg:npm/querykit@6.7.0 under_investigation", "B pkg:npm/querykit@6.7.0 not_affected", "C pkg:npm/querykit@6.7.0 affected"})
	testkit.Contains(t, doc.Statements[1].Notes, "language model (a-model), not reviewed")
}
