package review

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/sandbox"
)

// Attributes answers from a repository's .gitattributes files. It is not safe for concurrent use.
type Attributes struct {
	repository fs.FS
	prefix     string
	byFolder   map[string][]attribute
}

// attribute is one setting of a line. One that is unset has no value.
type attribute struct{ glob, name, value string }

// NewAttributes answers for the files below prefix.
func NewAttributes(repository fs.FS, prefix string) *Attributes {
	return &Attributes{repository, prefix, map[string][]attribute{}}
}

// Filtered reports whether a commit holds a pointer or a cipher in place of what the checkout has.
func (a *Attributes) Filtered(name string) bool {
	filter := a.value(name, "filter")
	return filter == "lfs" || strings.Contains(filter, "crypt") || strings.Contains(filter, "sops")
}

func (a *Attributes) generated(name string) bool {
	return a.value(name, "linguist-generated") == "true" || a.value(name, "linguist-vendored") == "true"
}

// value lets the last matching line of the nearest folder decide.
func (a *Attributes) value(name, key string) string {
	name = path.Join(a.prefix, name)
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		if _, known := a.byFolder[dir]; !known {
			text, _ := sandbox.ReadText(a.repository, path.Join(dir, ".gitattributes")) // Most folders have none.
			a.byFolder[dir] = parseAttributes(string(text))
		}
		for _, line := range slices.Backward(a.byFolder[dir]) {
			if line.name == key && doublestar.MatchUnvalidated(line.glob, strings.TrimPrefix(name, dir+"/")) {
				return line.value
			}
		}
	}
	return ""
}

func parseAttributes(text string) (attributes []attribute) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 || fields[0][0] == '#' {
			continue
		}
		glob := strings.TrimPrefix(fields[0], "/")
		if !strings.Contains(fields[0], "/") {
			glob = "**/" + glob
		}
		for _, field := range fields[1:] {
			name, value, _ := strings.Cut(strings.TrimLeft(field, "-!"), "=")
			if field == name {
				value = "true"
			}
			attributes = append(attributes, attribute{glob, name, value})
		}
	}
	return attributes
}
