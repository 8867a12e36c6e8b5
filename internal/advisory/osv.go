package advisory

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// osvRecord is the part of the OSV schema that is used.
type osvRecord struct {
	ID        string        `json:"id"`
	Modified  string        `json:"modified"`
	Published string        `json:"published"`
	Withdrawn string        `json:"withdrawn"`
	Aliases   []string      `json:"aliases"`
	Summary   string        `json:"summary"`
	Details   string        `json:"details"`
	Severity  []osvSeverity `json:"severity"`
	Affected  []osvAffected `json:"affected"`
	Database  document.Loose[struct {
		Severity string   `json:"severity"`
		CWEs     []string `json:"cwe_ids"`
	}] `json:"database_specific"`
}

type osvSeverity struct {
	Score string `json:"score"`
}

type osvPackage struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
}

type osvAffected struct {
	Package  osvPackage    `json:"package"`
	Severity []osvSeverity `json:"severity"`
	Ranges   []osvRange    `json:"ranges"`
	Versions []string      `json:"versions"`
	Database document.Loose[struct {
		LastKnown     string   `json:"last_known_affected_version_range"`
		Informational string   `json:"informational"`
		Categories    []string `json:"categories"`
	}] `json:"database_specific"`
	Ecosystem document.Loose[struct {
		Imports []struct {
			Path    string   `json:"path"`
			Symbols []string `json:"symbols"`
		} `json:"imports"`
		Affects struct {
			Functions []string `json:"functions"`
		} `json:"affects"`
	}] `json:"ecosystem_specific"`
}

type osvRange struct {
	Type   string     `json:"type"`
	Events []osvEvent `json:"events"`
}

type osvEvent struct {
	Introduced   string `json:"introduced"`
	Fixed        string `json:"fixed"`
	LastAffected string `json:"last_affected"`
	Limit        string `json:"limit"`
}

// errUnrelated marks sound JSON that does not try to be a record.
var errUnrelated = errors.New("not an OSV record")

func parseRecord(data []byte) (*osvRecord, error) {
	if !bytes.HasPrefix(data, []byte(`{"`)) {
		var err error
		if data, err = sandbox.Text(data); err != nil {
			return nil, err
		}
	}
	record := new(osvRecord)
	err := document.Decode(data, record)
	if err == nil && record.ID != "" {
		return record, nil
	}
	return nil, diagnose(data, err)
}

// diagnose tells a damaged record from a file of another kind.
func diagnose(data []byte, cause error) error {
	type probe struct {
		Affected jsontext.Value `json:"affected"`
	}
	var one probe
	var many []probe
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](document.Decode(data, new(jsontext.Value))); ok {
		return fmt.Errorf("invalid JSON on line %d", 1+bytes.Count(data[:min(int(syntax.ByteOffset), len(data))], []byte("\n")))
	}
	if document.Decode(data, &many) == nil && len(many) > 0 && many[0].Affected != nil {
		return errors.New("a list of records; each needs a file of its own")
	}
	if document.Decode(data, &one) != nil || one.Affected == nil {
		return errUnrelated
	}
	if misfit, ok := errors.AsType[*json.SemanticError](cause); ok {
		return fmt.Errorf("%s has the wrong type", misfit.JSONPointer)
	}
	return errors.New("the record has no id")
}

// timestamp reads a record's time; one that is missing or malformed is the zero time.
func timestamp(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t.UTC()
}

// digest gives what the record says about each package of an ecosystem, by package key.
func (o *osvRecord) digest(ecosystem model.Ecosystem) map[string]*Record {
	records := map[string]*Record{}
	for i := range o.Affected {
		affected := &o.Affected[i]
		// A suffix names another repository of the same ecosystem, as in "Maven:URL".
		if name, _, _ := strings.Cut(affected.Package.Ecosystem, ":"); name != OSVName(ecosystem) {
			continue
		}
		key := packageKey(ecosystem, affected.Package.Name)
		if records[key] == nil {
			records[key] = o.common(ecosystem)
		}
		records[key].add(affected)
	}
	return records
}

func (o *osvRecord) common(ecosystem model.Ecosystem) *Record {
	record := &Record{
		ID:        o.ID,
		Aliases:   slices.DeleteFunc(slices.Clone(o.Aliases), func(alias string) bool { return alias == "" }),
		Kind:      model.Vulnerability,
		Summary:   o.Summary,
		Details:   o.Details,
		Published: timestamp(cmp.Or(o.Published, o.Modified)),
		Rating:    rate(o.Severity, o.Database.Value.Severity),
		CWEs:      o.Database.Value.CWEs,
		extent:    extent{ecosystem: ecosystem},
	}
	record.MarkMalware()
	return record
}

// MarkMalware sets the kind of a new record whose ids or weaknesses say that it is malware.
func (r *Record) MarkMalware() {
	const embeddedMaliciousCode = "CWE-506"
	if slices.ContainsFunc(r.IDs(), func(id string) bool { return strings.HasPrefix(id, "MAL-") }) ||
		slices.Contains(r.CWEs, embeddedMaliciousCode) {
		r.Kind = model.Malware
	}
}

// add takes in one of the entries that name the record's package.
func (r *Record) add(affected *osvAffected) {
	r.extent.add(affected)
	if own := rate(affected.Severity, ""); own.CVSS != "" && (r.CVSS == "" || own.Exceeds(r.Rating)) {
		r.Rating = own
	}
	switch database := affected.Database.Value; {
	case slices.Contains(database.Categories, "malicious"):
		r.Kind = model.Malware
	case database.Informational != "" && r.Kind != model.Malware:
		r.Kind = model.Notice
	}
	for _, imported := range affected.Ecosystem.Value.Imports {
		r.Symbols = append(r.Symbols, model.Symbols{Import: imported.Path, Names: imported.Symbols})
	}
	for _, function := range affected.Ecosystem.Value.Affects.Functions {
		if cut := strings.LastIndex(function, "::"); cut > 0 {
			r.Symbols = append(r.Symbols, model.Symbols{Import: function[:cut], Names: []string{function[cut+2:]}})
		}
	}
}
