package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

const vexContext = "https://openvex.dev/ns/v0.2.0"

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
	identity := func(f *model.Finding) string { return purl(f.Ecosystem, f.Package, f.Version) + " " + f.ID }
	groups := groupBy(flaws, identity)
	slices.SortFunc(groups, func(a, b []*model.Finding) int { return cmp.Compare(identity(a[0]), identity(b[0])) })
	for _, same := range groups {
		f := slices.MaxFunc(same, func(a, b *model.Finding) int { return a.Triage.Verdict.Urgency() - b.Triage.Verdict.Urgency() })
		doc.Statements = append(doc.Statements, statement(f, product))
	}
	digest := sha256.New()
	if err := encode(digest, doc); err != nil {
		return err
	}
	doc.ID = fmt.Sprintf("urn:%s:vex:%x", toolName, digest.Sum(nil)[:16])
	return encode(w, doc)
}

func statement(f *model.Finding, product string) vexStatement {
	s := vexStatement{
		Products: []vexComponent{{ID: product, Subcomponents: []vexComponent{{ID: purl(f.Ecosystem, f.Package, f.Version)}}}},
		Status:   "under_investigation", Notes: "Not triaged.",
	}
	s.Vulnerability.Name, s.Vulnerability.Aliases = f.ID, slices.Compact(slices.Sorted(slices.Values(f.Aliases)))
	t := &f.Triage
	if t.Judged() {
		notes := []string{fmt.Sprintf("Verdict of a language model (%s), not reviewed by a person: %s.", t.Model, t.Verdict), t.Reason}
		for _, e := range t.Evidence {
			notes = append(notes, cite(e, Plain)+": "+e.Quote)
		}
		s.Notes = strings.Join(notes, "\n")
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

// purl turns invalid bytes into what a saved result would hold.
func purl(ecosystem model.Ecosystem, name, version string) string {
	return ecosystem.PURL(string([]rune(name)), string([]rune(version)))
}
