package report

import (
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// addVulnerabilities gives a flaw one entry for each analysis of it, so that what clears one place clears no other.
func (b *bomBuilder) addVulnerabilities(r *model.Result) {
	type entry struct {
		id       string
		analysis bomAnalysis
	}
	advisories := advisoriesByID(r)
	for _, same := range groupBy(prioritized(r).where(hasAdvisory), func(f *model.Finding) entry { return entry{f.ID, analysis(f)} }) {
		v := vulnerability(same[0], advisories[same[0].ID])
		var refs, advice []string
		for _, f := range same {
			refs = append(refs, b.refOf(f))
			if f.Kind == model.Malware {
				advice = append(advice, "Remove "+f.Package+".")
			} else if f.Fixed != "" {
				advice = append(advice, "Upgrade "+release(f.Package, f.Version)+" to "+f.Fixed+".")
			}
		}
		for _, ref := range sortedSet(refs) {
			v.Affects = append(v.Affects, bomAffected{ref})
		}
		v.Recommendation = strings.Join(sortedSet(advice), " ")
		b.Vulnerabilities = append(b.Vulnerabilities, v)
	}
}

func vulnerability(f *model.Finding, a model.Advisory) bomVulnerability {
	v := bomVulnerability{
		ID: f.ID, Source: bomSource{publisher(f.ID), advisoryURL(f)}, Ratings: []bomRating{ratingOf(f, a.CVSS)},
		Description: f.Summary, Detail: a.Details, Published: a.Published, Analysis: analysis(f),
		Properties: properties("kind", string(f.Kind), "known-exploited", trueOrEmpty(f.Exploited)),
	}
	if f.EPSS > 0 {
		v.Properties = append(v.Properties, properties("epss", strconv.FormatFloat(f.EPSS, 'f', -1, 64))...)
	}
	for _, alias := range f.Aliases {
		v.References = append(v.References, bomReference{alias, bomSource{Name: publisher(alias)}})
	}
	for _, cwe := range a.CWEs {
		if n, err := strconv.Atoi(strings.TrimPrefix(cwe, "CWE-")); err == nil && n > 0 {
			v.CWEs = append(v.CWEs, n)
		}
	}
	return v
}

// publisher names the database in which an id can be looked up.
func publisher(id string) string {
	switch prefix, _, _ := strings.Cut(id, "-"); prefix {
	case "CVE":
		return "NVD"
	case "GHSA":
		return "GitHub"
	}
	return "OSV"
}

func ratingOf(f *model.Finding, vector string) bomRating {
	r := bomRating{Score: f.Score, Severity: rating(f), Vector: vector}
	switch r.Severity {
	case string(model.Malware):
		r.Severity = string(model.Critical)
	case string(model.Notice):
		r.Severity = "info"
	case string(model.Unrated):
		r.Severity = "unknown"
	}
	switch version, _, _ := strings.Cut(vector, "/"); version {
	case "CVSS:3.0":
		r.Method = "CVSSv3"
	case "CVSS:3.1":
		r.Method = "CVSSv31"
	case "CVSS:4.0":
		r.Method = "CVSSv4"
	}
	return r
}

// analysis takes a person's VEX statement first, then govulncheck's word, then a model's.
// An ignore accepts a flaw and does not deny it, so it gives no state.
func analysis(f *model.Finding) bomAnalysis {
	switch w, t := f.Ignored, &f.Triage; {
	case w != nil:
		a := bomAnalysis{Detail: "Ignored by " + waiverPlace(w, Plain) + ": " + w.Reason}
		switch w.Status {
		case "fixed":
			a.State = "resolved"
		case "not_affected":
			a.State, a.Justification = "not_affected", bomJustification(w.Justification)
		}
		return a
	case f.Usage.Level == model.NotCalled && !f.Blocking:
		return bomAnalysis{"not_affected", "code_not_reachable", "govulncheck found no call that leads to the flawed code."}
	case t.Verdict == model.NotAffected:
		return bomAnalysis{"not_affected", bomJustification(t.Justification), verdictNotes(t)}
	case t.Verdict == model.Affected:
		return bomAnalysis{State: "exploitable", Detail: verdictNotes(t)}
	case t.Verdict == model.Uncertain:
		return bomAnalysis{State: "in_triage", Detail: verdictNotes(t)}
	}
	return bomAnalysis{}
}

// bomJustification is empty where CycloneDX has no word of the same meaning.
func bomJustification(j model.Justification) string {
	switch j {
	case model.ComponentNotPresent, model.CodeNotPresent:
		return "code_not_present"
	case model.CodeNotExecuted:
		return "code_not_reachable"
	case model.Mitigated:
		return "protected_by_mitigating_control"
	}
	return ""
}
