package review

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/linediff"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

const (
	submitName   = "submit_findings"
	maxWordsSize = 1200
	maxQuoteSize = 400
	// A quote shorter than this must be the whole line, since a few characters are found in any line.
	leastQuoteSize = 6
)

type submission struct {
	Findings []claim `json:"findings"`
}

// claim is a finding that is not checked yet.
type claim struct {
	Severity model.Severity `json:"severity" jsonschema:"enum=critical,enum=high,enum=medium,enum=low"`
	File     string         `json:"file" jsonschema_description:"The file's path, as the diff shows it."`
	Line     int            `json:"line" jsonschema_description:"The number of a + or - row."`
	Quote    string         `json:"quote" jsonschema_description:"Text copied exactly from that row, without its mark and number."`
	Problem  string         `json:"problem"`
	Fix      string         `json:"fix"`
}

// desk takes in what one conversation submits. Faults go back to the model once.
type desk struct {
	diff     *Diff
	reviewer string

	submitted bool
	accepted  []model.ReviewFinding
	// rejected counts the claims that failed the check and were not put right.
	rejected int
}

func (d *desk) tool() agent.Tool {
	return agent.NewTool(submitName, "Give all your findings, or an empty list. This ends the task.", d.submit)
}

func (d *desk) submit(_ context.Context, in submission) (agent.Output, error) {
	if in.Findings == nil {
		return agent.Output{}, errors.New("findings is missing; give an empty list if there are none")
	}
	var faults []string
	before := len(d.accepted)
	for i, c := range in.Findings {
		finding, err := d.diff.check(c)
		if err != nil {
			faults = append(faults, fmt.Sprintf("Finding %d: %v.", i+1, err))
		} else if !slices.ContainsFunc(d.accepted, func(f model.ReviewFinding) bool { return samePlace(&f, &finding) && f.Opinion == finding.Opinion }) {
			finding.Reviewers = []string{d.reviewer}
			d.accepted = append(d.accepted, finding)
		}
	}
	again := d.submitted
	d.submitted, d.rejected = true, max(len(faults), d.rejected-(len(d.accepted)-before))
	if len(faults) > 0 && !again {
		return agent.Output{}, fmt.Errorf("%s\nThe others are kept. Submit these again, corrected, or leave out those that no changed line causes", strings.Join(faults, "\n"))
	}
	return agent.Output{Text: "Recorded.", Done: true}, nil
}

// check gives the finding if the claim quotes a line that the change adds or removes.
func (d *Diff) check(c claim) (model.ReviewFinding, error) {
	opinion := model.Opinion{
		Severity: model.Severity(strings.ToLower(string(c.Severity))),
		Problem:  guard.Clip(strings.TrimSpace(c.Problem), maxWordsSize),
		Fix:      guard.Clip(strings.TrimSpace(c.Fix), maxWordsSize),
	}
	if opinion.Severity == model.Unrated || !slices.Contains(model.Severities, opinion.Severity) {
		return model.ReviewFinding{}, errors.New("the severity must be critical, high, medium or low")
	}
	if opinion.Problem == "" || opinion.Fix == "" {
		return model.ReviewFinding{}, errors.New("it needs a problem and a fix")
	}
	name := path.Clean(c.File)
	at := slices.IndexFunc(d.files, func(f *file) bool { return f.name == name || f.formerName == name || shown(f.name) == name })
	if at < 0 {
		return model.ReviewFinding{}, errors.New("the diff has no such file")
	}
	f := d.files[at]
	quote, _, _ := strings.Cut(strings.TrimSpace(c.Quote), "\n")
	err := fmt.Errorf("the change neither adds nor removes a line %d", c.Line)
	// Backward, an added line is met before the one that it replaces.
	for _, r := range slices.Backward(f.rows) {
		if r.mark == linediff.Kept || r.number != c.Line {
			continue
		}
		if !quotes(quote, r.text) {
			err = fmt.Errorf("the quote does not stand on the changed line %d, or is too short", c.Line)
			continue
		}
		finding := model.ReviewFinding{Opinion: opinion, File: f.name, Line: r.place, Quote: guard.Clip(quote, maxQuoteSize)}
		if r.mark == linediff.Removed {
			finding.RemovedLine = r.number
		}
		return finding, nil
	}
	return model.ReviewFinding{}, err
}

func quotes(quote, line string) bool {
	quote, line = tools.Squeeze(quote), tools.Squeeze(line)
	return quote != "" && (quote == line || len(quote) >= leastQuoteSize && strings.Contains(line, quote))
}
