package triage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
)

// What the first message holds. A little source up front is cheaper than the turn that would fetch it.
const (
	advisoryBytes = 3000
	excerptBytes  = 9000
	maxExcerpts   = 4
	linesBefore   = 8
	linesAfter    = 45
	filesListed   = 15
)

// opening gives a conversation's first message.
func (j *Job) opening(ctx context.Context, s *subject, offered []agent.Tool) string {
	var facts strings.Builder
	fmt.Fprintf(&facts, "Package: %s\nVersion: %s\nEcosystem: %s\nProject folder: %s\n", s.Name, s.Version, s.Ecosystem, s.folder)
	var told []string
	for _, f := range s.flaws {
		// Most of this is the same for every flaw of a package.
		if use := j.describeUse(f); !slices.Contains(told, use) {
			if told = append(told, use); len(told) > 1 {
				fmt.Fprintf(&facts, "\nFor %s:", f.ID)
			}
			facts.WriteString("\n" + use)
		}
	}
	for _, f := range s.flaws {
		facts.WriteString("\n" + j.describeFlaw(f, advisoryBytes))
	}
	return "Judge each advisory of this package.\n" + tools.Untrusted(string(guard.Mask([]byte(facts.String())))) + j.excerpts(ctx, s, offered)
}

// describeUse says how a package gets into the project and what the usage search found.
func (j *Job) describeUse(f *flaw) string {
	var text strings.Builder
	for _, finding := range f.all {
		use := finding.Usage
		fmt.Fprintf(&text, "In %s: scope %s, direct %t\n", finding.Lockfile, finding.Scope, finding.Direct)
		var paths []string
		for _, path := range finding.Paths {
			if len(path) > 1 {
				paths = append(paths, strings.Join(path, " > "))
			}
		}
		files := slices.DeleteFunc(slices.Clone(use.Files), func(name string) bool { return !j.allowed(name) })
		if len(files) > filesListed {
			files = append(files[:filesListed], fmt.Sprintf("and %d more", len(files)-filesListed))
		}
		level := strings.TrimSpace(string(use.Level) + " " + use.Reason)
		if use.TestsOnly {
			level += ", in tests only"
		}
		field(&text, "Installed only if", finding.Marker)
		field(&text, "Shortest paths", strings.Join(paths, "; "))
		field(&text, "Workspaces", finding.Workspaces...)
		field(&text, "Usage by text search", level)
		field(&text, "Through", use.Through...)
		field(&text, "Files that import or name it, or what brings it in", files...)
	}
	return text.String()
}

func (j *Job) describeFlaw(f *flaw, limit int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Advisory %s (%s): %s\n", f.ID, f.Kind, f.Summary)
	field(&text, "Aliases", f.Aliases...)
	field(&text, "Class", strings.TrimSpace(strings.Join(f.advisory.CWEs, " ")+" "+f.advisory.CVSS))
	field(&text, "Fixed in", f.Fixed)
	for _, symbols := range f.Symbols {
		field(&text, "Flawed code in "+symbols.Import, cmp.Or(strings.Join(symbols.Names, ", "), "all of it"))
	}
	var places []string
	for _, e := range f.sightings() {
		if j.allowed(e.Path) {
			places = append(places, fmt.Sprintf("%s:%d", e.Path, e.Line))
		}
	}
	field(&text, "Seen at", places...)
	text.WriteString(guard.Clip(strings.TrimSpace(f.advisory.Details), limit) + "\n")
	return text.String()
}

// sightings are the places where the flawed code itself is named or called.
func (f *flaw) sightings() []model.Evidence {
	if f.Usage.Level == model.Called {
		return slices.Concat(f.Usage.Evidence, f.Usage.Symbols)
	}
	return f.Usage.Symbols
}

func field(text *strings.Builder, name string, values ...string) {
	if value := strings.Join(values, ", "); value != "" {
		fmt.Fprintf(text, "%s: %s\n", name, value)
	}
}

// lineRange is the input of read_file.
type lineRange struct {
	Path  string `json:"path"`
	Start int    `json:"start_line"`
	End   int    `json:"end_line"`
}

// excerpts gives the code around the usage evidence. It is read as the model would read it, so it
// is guarded, logged and recorded alike.
func (j *Job) excerpts(ctx context.Context, s *subject, offered []agent.Tool) string {
	read := offered[slices.IndexFunc(offered, func(tool agent.Tool) bool { return tool.Name == "read_file" })]
	var sightings, imports []model.Evidence
	for _, f := range s.flaws {
		sightings, imports = append(sightings, f.sightings()...), append(imports, f.Usage.Evidence...)
	}
	var text strings.Builder
	var shown []lineRange
	for _, e := range append(sightings, imports...) {
		covers := func(r lineRange) bool { return r.Path == e.Path && r.Start <= e.Line && e.Line <= r.End }
		if len(shown) == maxExcerpts || slices.ContainsFunc(shown, covers) || !j.allowed(e.Path) {
			continue
		}
		lines := lineRange{e.Path, max(e.Line-linesBefore, 1), e.Line + linesAfter}
		shown = append(shown, lines)
		input, _ := json.Marshal(lines) // a string and numbers always encode
		output, err := j.Agent.Gate.Pass(agent.Call{Conversation: s.label(), Tool: read.Name, Input: input},
			func() (agent.Output, error) { return read.Run(ctx, input) })
		if err == nil && text.Len()+len(output.Text) <= excerptBytes {
			fmt.Fprintf(&text, "\n\nread_file %s gives:\n%s", input, output.Text)
		}
	}
	return text.String()
}

// allowed keeps even the names of denied files, which the usage search may have read, from the model.
func (j *Job) allowed(name string) bool {
	_, err := j.Box.Checkout.Resolve(name)
	return err == nil
}
