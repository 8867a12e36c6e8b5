package report

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

func writeJSON(w io.Writer, r *model.Result, _ Options) error {
	rest := *r
	rest.Lockfiles = slices.Clone(r.Lockfiles)
	lists := []longList{detach(&rest.Upgrades, "upgrades", 1), detach(&rest.Findings, "findings", 1), detach(&rest.Advisories, "advisories", 1)}
	for i := range rest.Lockfiles {
		lists = append(lists, detach(&rest.Lockfiles[i].Packages, "packages", 3))
	}
	return encode(w, &rest, lists...)
}

// ReadJSON reads a saved result, and refuses one that the other packages could not trust.
func ReadJSON(data []byte) (*model.Result, error) {
	var r model.Result
	err := json.Unmarshal(data, &r)
	if err = checkSchema(r.Schema, err); err != nil {
		return nil, err
	}
	if err := check(&r); err != nil {
		return nil, err
	}
	return &r, nil
}

// checkSchema prefers the schema to the decoder's error: it comes first in a file, and explains more.
func checkSchema(schema int, decoding error) error {
	switch {
	case schema != 0 && schema != model.Schema:
		return fmt.Errorf("the result has schema %d, and this version of %s reads schema %d", schema, toolName, model.Schema)
	case decoding != nil:
		return fmt.Errorf("not a JSON result of %s: %w", toolName, decoding)
	case schema == 0:
		return fmt.Errorf("not a JSON result of %s: it has no schema number", toolName)
	}
	return nil
}

func check(r *model.Result) error {
	if r == nil {
		return checkSchema(0, nil)
	}
	if err := checkSchema(r.Schema, nil); err != nil {
		return err
	}
	if urgency(r.Status) < 0 {
		return fmt.Errorf("the result has the unknown status %q", r.Status)
	}
	for i := range r.Lockfiles {
		if err := checkEdges(&r.Lockfiles[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkEdges(l *model.Lockfile) error {
	for i := range l.Packages {
		for _, edge := range l.Packages[i].Dependencies {
			if edge.To < 0 || edge.To >= len(l.Packages) {
				return fmt.Errorf("in lockfile %q, %q depends on package %d, which is not listed", l.Path, l.Packages[i].Label(), edge.To)
			}
		}
	}
	return nil
}
