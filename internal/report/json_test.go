package report

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestSavedResultGivesTheSameReports(t *testing.T) {
	results := []*model.Result{sample(), pullRequest(), conclude(&model.Result{})}
	for _, text := range hostileTexts {
		results = append(results, poisoned(text))
	}
	for _, r := range results {
		saved, err := ReadJSON([]byte(render(t, "json", r, Options{})))
		testkit.Must(t, err)
		for _, format := range Formats() {
			if format == "openvex" && len(r.Findings) == 0 {
				continue
			}
			testkit.Equal(t, render(t, format, saved, Options{}), render(t, format, r, Options{}))
		}
		testkit.Equal(t, Annotations(saved), Annotations(r))
	}
}

func TestJSONHasNoNull(t *testing.T) {
	got := spreadOut(t, render(t, "json", resultOf(model.Finding{}), Options{}))
	testkit.Contains(t, got, `"problems": []`, `"aliases": []`, `"evidence": []`, `"packages": []`, `"outdated": {}`)
	if strings.Contains(got, "null") {
		t.Error(got)
	}
}

func TestJSONEscapesMarkersAcrossBuffersWithoutLoss(t *testing.T) {
	r := resultOf()
	for i := range 400 {
		r.Notes = append(r.Notes, model.Problem{Message: strings.Repeat("\\###[\u202e", i)})
	}
	got := render(t, "json", r, Options{})
	if strings.Contains(got, "##[") || strings.Contains(got, "\u202e") {
		t.Error("a marker came through")
	}
	saved, err := ReadJSON([]byte(got))
	testkit.Must(t, err)
	testkit.Equal(t, saved.Notes, r.Notes)
}

func TestReadJSONRefuses(t *testing.T) {
	const graph = `{"schema": 1, "status": "pass", "lockfiles": [{"packages": [{"name": "a", "dependencies": [%d]}]}]}`
	for data, want := range map[string]string{
		``:                              "not a JSON result",
		`{"schema": 1, "findings": [`:   "not a JSON result",
		`{"version": "2.1.0"}`:          "no schema number",
		`{"schema": 2, "findings": {}}`: "has schema 2",
		`{"schema": 1}`:                 "unknown status",
		fmt.Sprintf(graph, 1):           "package 1, which is not listed",
		fmt.Sprintf(graph, -1):          "package -1, which is not listed",
	} {
		_, err := ReadJSON([]byte(data))
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

// People keep results, so the fixture is never regenerated: a field may be added, and none renamed or dropped.
func TestSchemaOneKeepsOpening(t *testing.T) {
	data := []byte(testkit.Read(t, "testdata/schema-1.json"))
	testkit.Must(t, json.Unmarshal(data, new(model.Result), json.RejectUnknownMembers(true)))
	r, err := ReadJSON(data)
	testkit.Must(t, err)
	written := spreadOut(t, render(t, "json", r, Options{}))
	for line := range strings.Lines(string(data)) {
		testkit.Contains(t, written, strings.TrimRight(line, ",\n"))
	}
	for _, format := range Formats() {
		testkit.Contains(t, render(t, format, r, Options{}), "querykit")
	}
}
