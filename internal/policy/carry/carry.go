// Package carry turns the ignore lists of other scanners into a policy's ignores.
package carry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxFileSize = 1 << 20
	maxIgnores  = 5000
	maxReason   = 1000
)

// Found is what a repository's ignore lists hold.
type Found struct {
	Ignores []policy.Ignore
	// Files are the lists that gave an ignore.
	Files []string
	// Left says what could not be carried over, and why.
	Left []model.Problem
}

// list is one file on its way into a Found.
type list struct {
	*Found
	name  string
	lines []string
	// besideProject says that a dependency file lies in the same folder.
	besideProject bool
}

func readerOf(name string) func(*list, []byte) error {
	switch path.Base(name) {
	case "osv-scanner.toml", ".osv-scanner.toml":
		return (*list).osvScanner
	case ".trivyignore":
		return (*list).trivy
	case ".trivyignore.yaml", ".trivyignore.yml":
		return (*list).trivyYAML
	case "audit.toml", "deny.toml", ".deny.toml":
		return (*list).cargo
	}
	return nil
}

// Ignores reads every ignore list of a repository, except those of examples and of other people's code.
func Ignores(tree fs.FS, isDependencyFile func(name string) bool) *Found {
	found := &Found{}
	var lists []string
	projects := map[string]bool{}
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			found.Left = append(found.Left, model.Problem{Path: name, Message: sandbox.Cause(err).Error()})
		case entry.IsDir():
			// Cargo's own tools look for their settings in .cargo.
			if base := path.Base(name); base != ".cargo" && (sandbox.IsInstalled(base) || sandbox.IsDerived(base)) {
				return fs.SkipDir
			}
		case readerOf(name) != nil && !model.IsExample(name):
			lists = append(lists, name)
		case isDependencyFile(name):
			projects[path.Dir(name)] = true
		}
		return nil
	})
	for _, name := range lists {
		l := &list{Found: found, name: name, besideProject: projects[path.Dir(name)]}
		if err := l.read(tree); err != nil {
			fault := &document.Error{}
			errors.As(err, &fault)
			l.leave(fault.Line, "%v", err)
		}
	}
	found.Files = slices.Compact(found.Files)
	return found
}

func (l *list) read(tree fs.FS) error {
	text, err := policy.ReadText(tree, l.name, maxFileSize)
	if err != nil {
		return err
	}
	l.lines = strings.Split(string(text), "\n")
	return readerOf(l.name)(l, text)
}

func (l *list) leave(line int, format string, args ...any) {
	l.Left = append(l.Left, model.Problem{Path: l.name, Line: line, Message: fmt.Sprintf(format, args...)})
}

// add takes an ignore whose expiry may be a timestamp, if a policy can hold it.
func (l *list) add(line int, ignore policy.Ignore) {
	if moment, err := time.Parse(time.RFC3339, ignore.Expires); err == nil {
		ignore.Expires = moment.UTC().Format(time.DateOnly)
	} else if len(ignore.Expires) > len(time.DateOnly) {
		ignore.Expires = ignore.Expires[:len(time.DateOnly)]
	}
	words := strings.Fields(fmt.Sprintf("%.*s", maxReason, strings.ToValidUTF8(ignore.Reason, "?")))
	ignore.Reason = cmp.Or(strings.Join(words, " "), "carried over from "+l.name)
	switch err := ignore.Check(); {
	case err != nil:
		l.leave(line, "%v", err)
	case len(l.Ignores) == maxIgnores:
		l.leave(line, "beyond the limit of %d ignores", maxIgnores)
	default:
		l.Ignores, l.Files = append(l.Ignores, ignore), append(l.Files, l.name)
	}
}

// comment gives what people write in place of a reason: the comment at the end of an entry's line,
// or else the one above the run of entries that it belongs to.
func (l *list) comment(line int, isEntry func(string) bool) string {
	const reach = 50
	if _, trailing, found := strings.Cut(l.lines[line-1], "#"); found {
		return trailing
	}
	var block []string
	for _, above := range slices.Backward(l.lines[max(line-1-reach, 0) : line-1]) {
		above = strings.TrimSpace(above)
		if strings.HasPrefix(above, "#") {
			block = append(block, strings.TrimLeft(above, "#"))
		} else if block != nil || !isEntry(above) {
			break
		}
	}
	slices.Reverse(block)
	return strings.Join(block, " ")
}

// below gives the glob for a pattern in a folder; for all of the repository, that is none.
func below(folder, pattern string) string {
	quoted := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `}`, `\}`).Replace(folder)
	return strings.TrimSuffix(path.Join("/", quoted, pattern), "/")
}
