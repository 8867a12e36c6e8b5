package report

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/org/agent-audit/internal/model"
)

// Fleet gathers saved results.
type Fleet struct {
	Results []*model.Result
	// Problems name the files that could not be read.
	Problems []model.Problem
}

var fleetFormats = map[string]func(io.Writer, *fleetView, Options) error{
	"text":     writeFleetText,
	"markdown": writeFleetMarkdown,
	"html":     writeFleetHTML,
	"json":     func(w io.Writer, v *fleetView, _ Options) error { return encode(w, v) },
}

// saved is what is read of a merged result. A single result has no Results.
type saved struct {
	Schema   int             `json:"schema"`
	Problems []model.Problem `json:"problems"`
	Results  []*model.Result `json:"results"`
}

func readSaved(data []byte) (saved, error) {
	var s saved
	// Only a single result has a run, and near its start: that spares a pass over the whole file.
	if !gjson.GetBytes(data, "run").Exists() {
		err := json.Unmarshal(data, &s)
		if err = checkSchema(s.Schema, err); err != nil {
			return s, err
		}
	}
	if s.Results == nil {
		r, err := ReadJSON(data)
		return saved{Results: []*model.Result{r}}, err
	}
	if len(s.Results)+len(s.Problems) == 0 {
		return s, errors.New("the merged result is empty")
	}
	for _, r := range s.Results {
		if err := check(r); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Add takes in a saved result, or all that a merged one holds. A result that is there already counts once.
func (f *Fleet) Add(data []byte) error {
	merged, err := readSaved(data)
	if err != nil {
		return err
	}
	f.Problems = append(f.Problems, merged.Problems...)
	for _, r := range merged.Results {
		if !slices.ContainsFunc(f.Results, func(other *model.Result) bool {
			return projectName(other) == projectName(r) && reflect.DeepEqual(other, r)
		}) {
			f.Results = append(f.Results, r)
		}
	}
	return nil
}

// Outcome gives the worst status and the totals, as a result with no lists.
func (f *Fleet) Outcome() *model.Result {
	all := &model.Result{Status: model.Pass, Summary: model.Summary{Severities: map[model.Severity]int{}, Outdated: map[string]int{}}}
	sum := &all.Summary
	for _, r := range f.Results {
		if urgency(r.Status) > urgency(all.Status) {
			all.Status = r.Status
		}
		sum.Dependencies += r.Summary.Dependencies
		sum.Direct += r.Summary.Direct
		sum.Findings += r.Summary.Findings
		sum.Blocking += r.Summary.Blocking
		sum.Ignored += r.Summary.Ignored
		for severity, n := range r.Summary.Severities {
			sum.Severities[severity] += n
		}
		for bump, n := range r.Summary.Outdated {
			sum.Outdated[bump] += n
		}
	}
	if len(f.Problems) > 0 {
		all.Status = model.Incomplete
	}
	return all
}

func urgency(status model.Status) int {
	return slices.Index([]model.Status{model.Pass, model.Fail, model.Incomplete}, status)
}

// Check refuses a format that describes one repository when there are several results.
func (f *Fleet) Check(format string) error {
	if len(f.Results) > 1 && fleetFormats[format] == nil {
		return fmt.Errorf("%s describes one result, and there are %d; merge them as text, markdown, html or json", format, len(f.Results))
	}
	return nil
}

// Write renders one result as its scan did, and anything else as a view across repositories.
func (f *Fleet) Write(w io.Writer, format string, opts Options) error {
	if len(f.Results) == 1 && len(f.Problems) == 0 {
		return Write(w, format, f.Results[0], opts)
	}
	if write := fleetFormats[format]; write != nil {
		return write(w, newFleetView(f), opts)
	}
	if err := f.Check(format); err != nil {
		return err
	}
	partial := model.Result{Schema: model.Schema}
	if len(f.Results) == 1 {
		partial = *f.Results[0]
	}
	partial.Problems = slices.Concat(partial.Problems, f.Problems)
	partial.Conclude()
	return Write(w, format, &partial, opts)
}

// fleetView is a fleet as it is shown and saved. Only Problems and Results are read back.
type fleetView struct {
	Schema       int             `json:"schema"`
	Status       model.Status    `json:"status"`
	Summary      model.Summary   `json:"summary"`
	Problems     []model.Problem `json:"problems"`
	Repositories []repository    `json:"repositories"`
	Upgrades     []*fleetUpgrade `json:"upgrades"`
	Flaws        []*fleetFlaw    `json:"flaws"`
	Results      []*model.Result `json:"results"`
}

type repository struct {
	Name    string        `json:"name"`
	Status  model.Status  `json:"status"`
	Summary model.Summary `json:"summary"`
	result  *model.Result
}

func newFleetView(f *Fleet) *fleetView {
	outcome := f.Outcome()
	v := &fleetView{Schema: model.Schema, Status: outcome.Status, Summary: outcome.Summary, Problems: model.SortProblems(slices.Clone(f.Problems))}
	v.Results = slices.SortedStableFunc(slices.Values(f.Results), func(a, b *model.Result) int {
		return cmp.Or(cmp.Compare(projectName(a), projectName(b)), b.Run.Time.Compare(a.Run.Time))
	})
	// Two folders may share a name, so neither result replaces the other.
	for _, namesakes := range groupBy(v.Results, projectName) {
		for i, r := range namesakes {
			name := projectName(r)
			if i > 0 {
				name += fmt.Sprintf(" (%d)", i+1)
			}
			v.Repositories = append(v.Repositories, repository{name, r.Status, r.Summary, r})
		}
	}
	v.Flaws, v.Upgrades = fleetFlaws(v.Repositories), fleetUpgrades(v.Repositories)
	slices.SortStableFunc(v.Repositories, func(a, b repository) int {
		return cmp.Or(urgency(b.Status)-urgency(a.Status), b.Summary.Blocking-a.Summary.Blocking, b.Summary.Findings-a.Summary.Findings)
	})
	return v
}

// projectName adds the scanned folder, unless the project is named after it.
func projectName(r *model.Result) string {
	if project, folder := r.Run.Project, r.Run.Prefix; !strings.Contains(project, "/") && path.Base(folder) == project {
		return folder
	}
	return cmp.Or(path.Join(r.Run.Project, r.Run.Prefix), "unnamed")
}
