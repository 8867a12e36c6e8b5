package lockfiles

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// isRequirements knows pip's files by their usual names and folders.
func isRequirements(file string) bool {
	base, ending := path.Base(file), path.Ext(file)
	switch {
	case ending == ".lock":
		return strings.HasPrefix(base, "requirements")
	case ending != ".txt" && ending != ".in" && ending != ".pip":
		return false
	case strings.Contains(base, "requirements"), strings.Contains(base, "constraints"):
		return true
	}
	return strings.Contains("/"+file, "/requirements/") && !slices.Contains([]string{"readme", "license", "manifest", "cmakelists"}, strings.TrimSuffix(base, ending))
}

// requirementsFile is one file in pip's format, apart from those that it includes.
type requirementsFile struct {
	*pyLock
	entries  []requirementsEntry
	includes []requirementsInclude
	index    string
	// header is the comment at the top, where a generator signs.
	header string
	// leftOut holds the names that stand alone in a comment, as a compiler lists what it did not pin.
	leftOut map[string]bool
	faults  []error
	dev     bool
	// via holds the "via" items of each node.
	via map[int][]string
}

type requirementsEntry struct {
	pyRequest
	hashes []string
	// via holds the items of a generator's "via" comment.
	via []string
}

type requirementsInclude struct {
	target     string
	line       int
	constrains bool
	// file is nil when the target is not followed.
	file *requirementsFile
}

func parseRequirements(f *file) *requirementsFile {
	r := &requirementsFile{pyLock: newPyLock(f), dev: isDevRequirements(f.path), via: map[int][]string{}, leftOut: map[string]bool{}}
	// pip ends a line at a lone carriage return too.
	f.text = bytes.ReplaceAll(f.text, []byte("\r"), []byte("\n"))
	var statement, header strings.Builder
	start, inVia := 0, false
	for number, line := range f.lines() {
		code, comment := cutPipComment(line)
		if start == 0 {
			start = number
		}
		code, continues := strings.CutSuffix(strings.TrimRight(code, " \t"), `\`)
		if statement.WriteString(code); continues {
			continue
		}
		if text := strings.TrimSpace(statement.String()); text != "" {
			r.readStatement(text, start)
			inVia = false
		}
		statement.Reset()
		start = 0
		if name, found := strings.CutPrefix(line, "# "); found && !strings.Contains(name, " ") {
			r.leftOut[model.PyPI.Normalize(name)] = true
		}
		if len(r.entries) == 0 {
			header.WriteString(comment)
			continue
		}
		// Only an indented or trailing comment belongs to the requirement.
		items, opens := strings.CutPrefix(strings.TrimSpace(comment)+" ", "via ")
		if inVia = !strings.HasPrefix(line, "#") && (opens || inVia && strings.HasPrefix(comment, "   ")); inVia {
			last := &r.entries[len(r.entries)-1]
			for item := range strings.SplitSeq(items, ",") {
				if item = strings.TrimSpace(item); item != "" {
					last.via = append(last.via, item)
				}
			}
		}
	}
	if start != 0 {
		r.readStatement(strings.TrimSpace(statement.String()), start)
		r.faults = append(r.faults, document.Errorf(start, "is truncated: it ends in the middle of a continued line"))
	}
	r.header = header.String()
	return r
}

// cutPipComment leaves a "#" inside a word alone, as in "#egg=name".
func cutPipComment(line string) (code, comment string) {
	for at := range len(line) {
		if line[at] == '#' && (at == 0 || line[at-1] == ' ' || line[at-1] == '\t') {
			return line[:at], line[at+1:]
		}
	}
	return line, ""
}

func (r *requirementsFile) readStatement(text string, line int) {
	if !strings.HasPrefix(text, "-") {
		r.readEntry(text, line, false)
		return
	}
	at := min(2, len(text))
	if strings.HasPrefix(text, "--") {
		at = strings.IndexAny(text+" ", " \t=")
	}
	option, value := text[:at], strings.Trim(text[at:], " \t=\"'")
	switch option {
	case "-r", "--requirement", "-c", "--constraint":
		r.includes = append(r.includes, requirementsInclude{target: value, line: line, constrains: option == "-c" || option == "--constraint"})
	case "-e", "--editable":
		r.readEntry(value, line, true)
	case "-i", "--index-url":
		r.index = value
	case "-f", "--find-links", "--extra-index-url", "--no-index", "--trusted-host", "--pre", "--hash", "--require-hashes",
		"--no-binary", "--only-binary", "--prefer-binary", "--use-feature", "--all-releases", "--only-final":
	default:
		r.faults = append(r.faults, notARequirement(line, option))
	}
}

func (r *requirementsFile) readEntry(text string, line int, editable bool) {
	text, options, _ := strings.Cut(strings.ReplaceAll(text, "\t", " "), " --")
	request, ok := parsePyRequest(text)
	if !ok {
		r.faults = append(r.faults, notARequirement(line, text))
		return
	}
	if editable && request.Source == model.Registry {
		request.locate(text)
	}
	request.Manifest, request.Line, request.Dev = r.path, line, r.dev
	entry := requirementsEntry{pyRequest: request}
	for word := range strings.FieldsSeq(strings.ReplaceAll(options, "=", " ")) {
		if strings.HasPrefix(word, "sha") {
			entry.hashes = append(entry.hashes, word)
			if len(word) < len("sha256:")+64 {
				r.faults = append(r.faults, document.Errorf(line, "has a hash that is cut short; the file may be truncated"))
			}
		}
	}
	r.entries = append(r.entries, entry)
}

// isDevRequirements judges by the file's name and that of its folder.
func isDevRequirements(file string) bool {
	return namesDevelopment(path.Base(file)) || slices.Contains([]string{"test", "tests", "dev", "ci"}, path.Base(path.Dir(file)))
}

// isGenerated reports whether a tool wrote the file, which then lists indirect dependencies too.
func (r *requirementsFile) isGenerated() bool {
	return strings.Contains(r.header, "generated") || strings.HasSuffix(r.path, ".lock") || r.hasVia()
}

func (r *requirementsFile) hasVia() bool {
	return slices.ContainsFunc(r.entries, func(e requirementsEntry) bool { return len(e.via) > 0 })
}

// isProse tells a text that only shares a name with pip's files.
func (r *requirementsFile) isProse() bool {
	return !strings.HasPrefix(strings.ToLower(path.Base(r.path)), "requirements") && len(r.faults) > max(2, len(r.entries)) &&
		!slices.ContainsFunc(r.entries, func(e requirementsEntry) bool { return e.Range != "" })
}
