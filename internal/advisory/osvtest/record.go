package osvtest

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"testing"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// Record describes an advisory of one package with one range.
type Record struct {
	Ecosystem model.Ecosystem
	Name, ID  string
	// Introduced defaults to "0"; with no Fixed the range stays open. Go's versions have no "v" here.
	Introduced, Fixed string
	Aliases           []string
	// Severity is GitHub's label, such as "HIGH"; CVSS is a vector, which takes precedence.
	Severity, CVSS   string
	Summary, Details string
	// Symbols are the flawed functions of a Go module's root package, or of Import.
	Symbols []string
	Import  string
	// Published and Modified are RFC 3339 times and have defaults. Withdrawn is one too.
	Published, Modified, Withdrawn string
}

// document is the part of the OSV schema that records are written in and the server goes by.
type document struct {
	ID        string     `json:"id"`
	Modified  string     `json:"modified"`
	Published string     `json:"published,omitzero"`
	Withdrawn string     `json:"withdrawn,omitzero"`
	Aliases   []string   `json:"aliases,omitempty"`
	Summary   string     `json:"summary,omitzero"`
	Details   string     `json:"details,omitzero"`
	Severity  []severity `json:"severity,omitempty"`
	Affected  []affected `json:"affected"`
	Database  struct {
		Severity string `json:"severity,omitzero"`
	} `json:"database_specific,omitzero"`
}

type severity struct {
	Type  string `json:"type"`
	Score string `json:"score"`
}

type affected struct {
	Package  packageName    `json:"package"`
	Ranges   []versionRange `json:"ranges"`
	Versions []string       `json:"versions,omitempty"`
	Specific jsontext.Value `json:"ecosystem_specific,omitzero"`
}

type packageName struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	PURL      string `json:"purl,omitzero"`
}

type versionRange struct {
	Type   string  `json:"type"`
	Events []event `json:"events"`
}

type event struct {
	Introduced   string `json:"introduced,omitzero"`
	Fixed        string `json:"fixed,omitzero"`
	LastAffected string `json:"last_affected,omitzero"`
	Limit        string `json:"limit,omitzero"`
}

// JSON gives the record as OSV would publish it.
func (r Record) JSON() string {
	const defaultTime = "2024-01-01T00:00:00Z"
	versions := versionRange{Type: "SEMVER", Events: []event{{Introduced: cmp.Or(r.Introduced, "0")}}}
	if r.Ecosystem == model.PyPI || r.Ecosystem == model.Maven {
		versions.Type = "ECOSYSTEM"
	}
	if r.Fixed != "" {
		versions.Events = append(versions.Events, event{Fixed: r.Fixed})
	}
	doc := document{
		ID: r.ID, Aliases: r.Aliases, Summary: r.Summary, Details: r.Details,
		Modified: cmp.Or(r.Modified, defaultTime), Published: cmp.Or(r.Published, defaultTime), Withdrawn: r.Withdrawn,
		Affected: []affected{{Package: packageName{Ecosystem: advisory.OSVName(r.Ecosystem), Name: r.Name}, Ranges: []versionRange{versions}}},
	}
	doc.Database.Severity = r.Severity
	if r.Symbols != nil {
		symbols, _ := json.Marshal(r.Symbols)
		doc.Affected[0].Specific = fmt.Appendf(nil, `{"imports": [{"path": %q, "symbols": %s}]}`, cmp.Or(r.Import, r.Name), symbols)
	}
	if major := len("CVSS:"); len(r.CVSS) > major {
		doc.Severity = []severity{{"CVSS_V" + r.CVSS[major:major+1], r.CVSS}}
	}
	text, err := json.Marshal(doc)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Dir writes the records to a new temporary folder, for --db or Load.
func Dir(t testing.TB, records ...Record) string {
	t.Helper()
	files := testkit.Files{}
	for _, record := range records {
		files[advisory.OSVName(record.Ecosystem)+"/"+record.ID+".json"] = record.JSON()
	}
	return files.Dir(t)
}
