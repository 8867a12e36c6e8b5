package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

const (
	submitName   = "submit_verdicts"
	maxReason    = 600
	maxEvidence  = 6
	maxQuoteSize = 400
)

type submission struct {
	Verdicts []claim `json:"verdicts"`
}

// claim is a verdict that is not checked yet.
type claim struct {
	ID            string              `json:"id" jsonschema_description:"The advisory's id, as given."`
	Package       string              `json:"package" jsonschema_description:"The package's name, as given."`
	Verdict       model.Verdict       `json:"verdict" jsonschema:"enum=affected,enum=not-affected,enum=uncertain"`
	Justification model.Justification `json:"justification,omitzero" jsonschema:"enum=component_not_present,enum=vulnerable_code_not_present,enum=vulnerable_code_not_in_execute_path,enum=vulnerable_code_cannot_be_controlled_by_adversary,enum=inline_mitigations_already_exist" jsonschema_description:"Only for not-affected."`
	Reason        string              `json:"reason"`
	Evidence      []quote             `json:"evidence"`
}

type quote struct {
	Path  string `json:"path" jsonschema_description:"The file's path, as the tools show it."`
	Line  int    `json:"line"`
	Quote string `json:"quote" jsonschema_description:"Text copied exactly from that line."`
}

// review checks what one conversation submits. Each fault goes back to the model once.
type review struct {
	subject *subject
	ids     supplied
	session *tools.Session

	accepted map[*flaw]model.Triage
	// rejected holds the flaws whose verdict failed a check, and how often.
	rejected map[*flaw]int
	// toldStrays and toldMissing are set once the model has heard of such a fault.
	toldStrays, toldMissing bool
}

func newReview(s *subject, session *tools.Session) *review {
	return &review{subject: s, ids: s.ids(), session: session, accepted: map[*flaw]model.Triage{}, rejected: map[*flaw]int{}}
}

func (r *review) tool() agent.Tool {
	return agent.NewTool(submitName, "Give the verdicts for this package's advisories. This ends the task.", r.submit)
}

func (r *review) submit(ctx context.Context, in submission) (agent.Output, error) {
	var faults []string
	answered, strays := map[*flaw]bool{}, false
	for _, c := range in.Verdicts {
		f := r.subject.find(c)
		if f == nil {
			strays = true
			continue
		}
		if answered[f] || r.rejected[f] > 1 {
			continue
		}
		answered[f] = true
		verdict, err := r.check(ctx, c)
		if err == nil {
			r.accepted[f] = verdict
			continue
		}
		delete(r.accepted, f)
		if r.rejected[f]++; r.rejected[f] == 1 {
			faults = append(faults, f.ID+": "+err.Error())
		}
	}
	var missing []string
	for _, f := range r.subject.flaws {
		if _, ok := r.accepted[f]; !ok && r.rejected[f] == 0 {
			missing = append(missing, f.ID)
		}
	}
	if strays && !r.toldStrays {
		r.toldStrays = true
		faults = append(faults, "A verdict was dropped: its id and package are not among the findings given for "+r.subject.Name+".")
	}
	if len(missing) > 0 && !r.toldMissing {
		r.toldMissing = true
		faults = append(faults, "No verdict yet for "+strings.Join(missing, ", ")+".")
	}
	if len(faults) > 0 {
		return agent.Output{}, errors.New(strings.Join(faults, "\n") + "\nThe other verdicts are recorded. Correct these and submit once more.")
	}
	return agent.Output{Text: "Recorded.", Done: true}, nil
}

// find gives the flaw that a claim is about, or nil.
func (s *subject) find(c claim) *flaw {
	name := strings.TrimSuffix(strings.TrimSuffix(c.Package, "@"+s.Version), " "+s.Version)
	if !strings.EqualFold(s.Ecosystem.Normalize(name), s.Name) {
		return nil
	}
	for _, f := range s.flaws {
		if slices.ContainsFunc(f.IDs(), func(id string) bool { return strings.EqualFold(id, c.ID) }) {
			return f
		}
	}
	return nil
}

func (r *review) check(ctx context.Context, c claim) (model.Triage, error) {
	t := model.Triage{Verdict: c.Verdict, Reason: clip(r.ids.scrub(strings.TrimSpace(c.Reason)), maxReason)}
	var faults []error
	fault := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }
	for _, q := range c.Evidence[:min(len(c.Evidence), maxEvidence)] {
		switch e, err := r.locate(ctx, q); {
		case err != nil:
			fault("the quote at %s:%d: %w", q.Path, q.Line, err)
		case len(e.Quote) > maxQuoteSize, r.ids.foreignIn(e):
			fault("the quote at %s:%d: quote only the deciding code, in under %d bytes and with no other advisory's id", q.Path, q.Line, maxQuoteSize)
		default:
			t.Evidence = append(t.Evidence, e)
		}
	}
	switch {
	case !t.Judged():
		fault("the verdict must be affected, not-affected or uncertain")
	case t.Reason == "":
		fault("the reason is empty")
	case t.Verdict == model.Affected && !slices.ContainsFunc(t.Evidence, func(e model.Evidence) bool { return e.Dependency == "" }):
		fault("affected needs a true quote from the project's own files")
	case t.Verdict == model.NotAffected:
		if t.Justification = c.Justification; !slices.Contains(model.Justifications, t.Justification) {
			fault("not-affected needs one of the five justifications")
		}
		if len(t.Evidence) == 0 {
			fault("not-affected needs a true quote")
		}
	}
	return t, errors.Join(faults...)
}

// locate checks that a quote stands at its file and line.
func (r *review) locate(ctx context.Context, q quote) (model.Evidence, error) {
	e, err := r.session.CheckQuote(ctx, r.subject.label(), model.Evidence{Path: q.Path, Line: q.Line, Quote: strings.TrimSpace(q.Quote)})
	if name, ok := strings.CutPrefix(e.Path, tools.DependencyPrefix); ok && err == nil {
		e.Dependency, e.Path, _ = tools.SplitDependencyPath(name)
	}
	return e, err
}

// outcome gives a flaw's verdict once the conversation is over, whether or not stop ended it early.
func (r *review) outcome(f *flaw, stop error) model.Triage {
	if t, ok := r.accepted[f]; ok {
		return t
	}
	hadItsChance := stop == nil || agent.ReasonOf(stop) == agent.Unfinished
	switch {
	case r.rejected[f] > 1, r.rejected[f] == 1 && hadItsChance:
		return model.Triage{Verdict: model.Uncertain, Reason: "The model's verdict was discarded: its evidence did not pass the checks."}
	case stop != nil:
		return model.Triage{Verdict: model.Untriaged, Reason: clip(r.ids.scrub(stop.Error()), maxReason)}
	}
	return model.Triage{Verdict: model.Untriaged, Reason: "the model gave no verdict"}
}

// clip cuts text to about limit bytes, at a space where there is one, so that no id is left cut into another.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if space := strings.LastIndexAny(text[:limit], " \n"); space > 0 {
		limit = space
	}
	return guard.Clip(text, limit)
}
