package report

import (
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func named(project string, r *model.Result) *model.Result {
	r.Run.Project = project
	return r
}

func renderFleet(t *testing.T, format string, f *Fleet, opts Options) string {
	t.Helper()
	var out strings.Builder
	testkit.Must(t, f.Write(&out, format, opts))
	return out.String()
}

func sampleFleet() *Fleet {
	byAlias := flaw("CVE-2026-1001", "querykit", "6.5.0", model.High, "6.5.3", "Prototype pollution")
	accepted := ignored(flaw("GHSA-3333", "tarry", "2.0.0", model.High, "2.1.0", ""), "accepted")
	return &Fleet{
		Results:  []*model.Result{named("acme/shop", sample()), named("acme/site", resultOf()), named("acme/api", resultOf(byAlias, accepted))},
		Problems: []model.Problem{{Path: "results/blog.json", Message: "the file is empty"}},
	}
}

func TestFleetSaysWhichFlawIsWhere(t *testing.T) {
	testkit.Golden(t, filepath.Join("testdata", "fleet.md"), renderFleet(t, "markdown", sampleFleet(), Options{}))
	var view fleetView
	testkit.Must(t, json.Unmarshal([]byte(renderFleet(t, "json", sampleFleet(), Options{})), &view))
	where := map[string]string{}
	for _, f := range view.Flaws {
		where[f.ID] = strings.Join(f.Repositories, " ")
	}
	testkit.Equal(t, []string{where["CVE-2026-1001"], where["GHSA-aaaa-bbbb-cccc"], where["GHSA-3333"]}, []string{"acme/api acme/shop", "", ""})
	testkit.Equal(t, []int{view.Summary.Findings, view.Summary.Blocking, view.Summary.Ignored}, []int{11, 4, 1})
}

func TestAMergedResultMergesAgain(t *testing.T) {
	merged := renderFleet(t, "json", sampleFleet(), Options{})
	again := &Fleet{}
	for _, data := range []string{merged, render(t, "json", named("acme/shop", sample()), Options{}), merged} {
		testkit.Must(t, again.Add([]byte(data)))
	}
	testkit.Equal(t, renderFleet(t, "json", again, Options{}), merged)

	testkit.Must(t, again.Add([]byte(render(t, "json", named("acme/shop", resultOf()), Options{}))))
	testkit.Contains(t, renderFleet(t, "text", again, Options{}), "Incomplete acme/shop ", "Passed     acme/shop (2)")
	for _, results := range []string{``, `null`, `{}`, `{"schema": 2}`, `{"schema": 1, "status": "fine"}`} {
		if again.Add(fmt.Appendf(nil, `{"schema": 1, "status": "pass", "results": [%s]}`, results)) == nil {
			t.Errorf("took %q", results)
		}
	}
}

func TestALargeFleetFitsWithExactTotals(t *testing.T) {
	fleet := &Fleet{}
	for i := range 200 {
		fleet.Results = append(fleet.Results, named(fmt.Sprint("acme/app", i), large(i, "é漢")))
	}
	got := renderFleet(t, "markdown", fleet, Options{MaxBytes: 20_000})
	testkit.Contains(t, got, "of 200 results, 199 failed", "19,900", "Left out to fit", "`package-0` → `1.0.1`")
	if len(got) > 20_000 || len(got) < 19_000 {
		t.Errorf("%d bytes", len(got))
	}
}

func TestChangesAndFleetsKeepUntrustedTextInert(t *testing.T) {
	for _, text := range hostileTexts {
		fleet := &Fleet{Results: []*model.Result{poisoned(text), poisonedChange(text)}, Problems: []model.Problem{{Path: text, Message: text}}}
		for _, f := range []*Fleet{fleet, {Results: fleet.Results[1:]}} {
			if found := live(t, renderFleet(t, "markdown", f, Options{})); found != "" {
				t.Errorf("%q became %q", text, found)
			}
			for format := range fleetFormats {
				checkInert(t, text, renderFleet(t, format, f, Options{}))
			}
		}
	}
}
