package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

// maxListed bounds the lists that only give the background of a part.
const maxListed = 150

func (j *Job) opening(r reviewer, parts []part, index int) string {
	var text strings.Builder
	if len(parts) > 1 || len(j.Diff.moved) > 0 {
		var titles []string
		for _, f := range slices.Concat(j.Diff.files, j.Diff.moved) {
			titles = append(titles, f.title())
		}
		text.WriteString("The files of the whole change:\n" + list(titles) + "\n\n")
	}
	if r.name == security {
		text.WriteString(dependencies(j.Box.Result) + "\n\n")
	}
	fmt.Fprintf(&text, "Review part %d of %d of the diff:\n%s", index+1, len(parts), tools.Untrusted(strings.TrimPrefix(parts[index].text, "\n")))
	return text.String()
}

// dependencies tells what the audit knows of the change.
func dependencies(audit *model.Result) string {
	if audit == nil || audit.Base == nil {
		return "The dependency changes are not known."
	}
	var known []string
	for i := range audit.Findings {
		f := &audit.Findings[i]
		known = append(known, fmt.Sprintf("new %s: %s (%s) in %s@%s, fixed in %s: %s",
			f.Kind, f.ID, f.Severity, f.Package, f.Version, cmp.Or(f.Fixed, "no version"), f.Summary))
	}
	var indirect []string
	for _, c := range audit.Base.Changes {
		line := fmt.Sprintf("%s: %s %s -> %s, %s %s", c.Lockfile, c.Package, cmp.Or(c.From, "(absent)"), cmp.Or(c.To, "(absent)"), c.Scope, c.Source)
		if line = strings.TrimSpace(line); c.Direct {
			known = append(known, line+", direct")
		} else {
			indirect = append(indirect, line)
		}
	}
	known = append(known, indirect...)
	for _, problem := range audit.Problems {
		known = append(known, "not audited: "+problem.String())
	}
	if len(known) == 0 {
		return "The change alters no dependency."
	}
	for i, line := range known {
		known[i] = shown(line)
	}
	return "The dependency changes, as the audit found them:\n" + list(known)
}

func list(lines []string) string {
	text := tools.Untrusted(strings.Join(lines[:min(len(lines), maxListed)], "\n"))
	if len(lines) > maxListed {
		text += fmt.Sprintf("\nAnd %d more.", len(lines)-maxListed)
	}
	return text
}
