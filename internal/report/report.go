// Package report turns a result into bytes. Every report is a function of the result alone,
// and treats all of its text as untrusted.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const toolName = "agent-audit"

// Options tune the formats that people read.
type Options struct {
	// Color lets text use ANSI colours.
	Color bool
	// Width is the number of columns for text; 0 means 100.
	Width int
	// MaxBytes bounds Markdown; 0 means 1,000,000, which a job summary holds.
	MaxBytes int
	// Category tells apart the SARIF uploads of several configurations that scan one folder.
	Category string
}

var formats = []struct {
	name  string
	write func(io.Writer, *model.Result, Options) error
}{
	{"text", writeText},
	{"json", writeJSON},
	{"sarif", writeSARIF},
	{"markdown", writeMarkdown},
	{"html", writeHTML},
	{"cyclonedx", writeCycloneDX},
	{"openvex", writeOpenVEX},
}

// Formats lists the names that Write accepts, the default first.
func Formats() []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.name
	}
	return names
}

// Write renders a concluded result whose findings are sorted by model.ComparePriority.
func Write(w io.Writer, format string, r *model.Result, opts Options) error {
	for _, candidate := range formats {
		if candidate.name == format {
			return candidate.write(w, r, opts)
		}
	}
	return fmt.Errorf("unknown format %q; use one of %s", format, strings.Join(Formats(), ", "))
}
