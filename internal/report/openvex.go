package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/org/agent-audit/internal/model"
)

const vexContext = "https://openvex.dev/ns/v0.2.0"

// ErrNoStatement is what Write gives, with no byte written, in place of an OpenVEX document that the format forbids.
var ErrNoStatement = errors.New("the OpenVEX output is empty: a document needs a statement, and no finding calls for one")

type vexDocument struct {
	Context    string         `json:"@context"`
	ID         string         `json:"@id"`
	Author     string         `json:"author"`
	Role       string         `json:"role"`
	Timestamp  time.Time      `json:"timestamp"`
	Version    int            `json:"version"`
	Tooling    string         `json:"tooling"`
	Statements []vexStatement `json:"statements"`
}

type vexStatement struct {
	Vulnerability struct {
		Name    string   `json:"name"`
		Aliases []string `json:"aliases,omitempty"`
	} `json:"vulnerability"`
	Products      []vexComponent      `json:"products"`
	Status        string              `json:"status"`
	Justification model.Justification `json:"justification,omitzero"`
	Impact        string              `json:"impact_statement,omitzero"`
	Action        string              `json:"action_statement,omitzero"`
	Notes         string              `json:"status_notes"`
}

type vexComponent struct {
	ID            string         `json:"@id"`
	Subcomponents []vexComponent `json:"subcomponents,omitempty"`
}

// writeOpenVEX gives a statement per flaw and package version. A statement cannot name a lockfile,
// so where lockfiles differ the most urgent verdict stands for all.
func writeOpenVEX(w io.Writer, r *model.Result, _ Options) error {
	doc := vexDocument{
		Context: vexContext, Author: toolName, Role: "Drafted by a language model, for a person to review",
		Timestamp: r.Run.Time, Version: 1, Tooling: release(toolName, r.Run.Version),
	}
	product := purl("generic", cmp.Or(r.Run.Project, "project"), "")
	flaws := prioritized(r).where(func(f *model.Finding) bool {
		return hasAdvisory(f) && f.Kind != model.Notice && f.Scope != model.Example
	})
	if len(flaws) == 0 {
		return ErrNoStatement
	}
	identity := func(f *model.Finding) string { return purl(f.Ecosystem, f.Package, f.Version) + " " + f.ID }
	groups := groupBy(flaws, identity)
	slices.SortFunc(groups, func(a, b []*model.Finding) int { return cmp.Compare(identity(a[0]), identity(b[0])) })
	for _, same := range groups {
		f := slices.MaxFunc(same, func(a, b *model.Finding) int { return vexUrgency(a) - vexUrgency(b) })
		doc.Statements = append(doc.Statements, statement(f, product))
	}
	sum, err := digest(doc)
	if err != nil {
		return err
	}
	doc.ID = fmt.Sprintf("urn:%s:vex:%x", toolName, sum)
	return encode(w, doc)
}

// stated reports whether a VEX document of the user's has already cleared the finding.
func stated(f *model.Finding) bool { return f.Ignored != nil && f.Ignored.Status != "" }

func vexUrgency(f *model.Finding) int {
	if stated(f) {
		return model.NotAffected.Urgency()
	}
	return f.Triage.Verdict.Urgency()
}

func statement(f *model.Finding, product string) vexStatement {
	s := vexStatement{
		Products: []vexComponent{{ID: product, Subcomponents: []vexComponent{{ID: purl(f.Ecosystem, f.Package, f.Version)}}}},
		Status:   "under_investigation", Notes: "Not triaged.",
	}
	s.Vulnerability.Name, s.Vulnerability.Aliases = f.ID, sortedSet(slices.Clone(f.Aliases))
	// The newest statement holds, so any other status would undo the user's.
	if stated(f) {
		s.Status, s.Justification, s.Notes = f.Ignored.Status, f.Ignored.Justification, "As stated in "+f.Ignored.File+"."
		if s.Status == "not_affected" {
			s.Impact = f.Ignored.Reason
		}
		return s
	}
	t := &f.Triage
	if t.Judged() {
		s.Notes = verdictNotes(t)
	}
	switch t.Verdict {
	case model.NotAffected:
		s.Status, s.Justification, s.Impact = "not_affected", t.Justification, t.Reason
	case model.Affected:
		s.Status, s.Action = "affected", "Upgrade "+f.Package+" to "+f.Fixed+" or later."
		if f.Fixed == "" {
			s.Action = "No version fixes this. Remove " + f.Package + " or work around the flaw."
		}
	}
	return s
}
