package review

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// Past these limits, files are listed as gaps.
const (
	maxFiles    = 3000
	maxTextSize = 64 << 20
)

// Side is the reviewed folder before or after a change.
type Side struct {
	// Files gives names and links. What a model sees is read only through Guard.
	Files fs.FS
	Guard *guard.Root
}

// Change is what is to be reviewed. Its paths start at the reviewed folder.
type Change struct {
	Names         []string
	Before, After Side
	Excluded      func(name string) bool
	// Attributes are the base's.
	Attributes *Attributes
	// Wary has a new file reviewed even if its name or its first lines call it generated.
	Wary bool
	// Prefetch, unless nil, hears which files are about to be read.
	Prefetch func(wanted func(name string) bool)
}

// Diff is the part of a change that reviewers may see, and the list of the rest.
type Diff struct {
	files []*file
	// moved holds the files that only changed their name.
	moved      []*file
	unreviewed []model.Unreviewed
}

// content is a file on one side.
type content struct {
	exists bool
	text   []byte
	// err says why a file that exists has no text.
	err error
}

// Diff reads and compares the changed files.
func (c *Change) Diff() *Diff {
	d := &Diff{}
	var names []string
	wanted := map[string]bool{}
	for _, name := range c.Names {
		reason, gap := c.judgeName(name)
		if reason == "" && len(names) == maxFiles {
			reason, gap = fmt.Sprintf("the change has more than %d files", maxFiles), true
		}
		if reason != "" {
			d.leaveOut(name, reason, gap)
			continue
		}
		names, wanted[name] = append(names, name), true
	}
	if c.Prefetch != nil {
		c.Prefetch(func(name string) bool { return wanted[name] })
	}
	var files []*file
	size := 0
	for _, name := range names {
		if size > maxTextSize {
			d.leaveOut(name, fmt.Sprintf("the changed files hold more than %d MB", maxTextSize>>20), true)
		} else if f := c.read(d, name); f != nil {
			files, size = append(files, f), size+f.size
		}
	}
	for _, f := range pairRenames(files) {
		switch f.compare(); {
		case len(f.rows) > 0:
			d.files = append(d.files, f)
		case f.formerName != "":
			d.moved = append(d.moved, f)
			d.leaveOut(f.name, "moved from "+f.formerName+" with no line changed", false)
		case f.added || f.deleted:
			d.leaveOut(f.name, "an empty file", false)
		case !c.sameBytes(f.name):
			d.leaveOut(f.name, "only its line ends or its encoding changed", false)
		}
	}
	return d
}

func (d *Diff) leaveOut(name, reason string, gap bool) {
	d.unreviewed = append(d.unreviewed, model.Unreviewed{Path: name, Reason: reason, Gap: gap})
}

// judgeName gives the reason, if there is one, to leave a file unread.
func (c *Change) judgeName(name string) (reason string, gap bool) {
	switch denial := c.After.Guard.Check(name); {
	case c.Excluded(name):
		return "excluded", false
	case model.IsLockfile(name):
		return "a lockfile", false
	case c.Attributes.Filtered(name):
		return "kept in Git LFS or encrypted, by the base's .gitattributes", false
	case c.Attributes.generated(name):
		return "generated or vendored, by the base's .gitattributes", false
	case c.After.Guard.Ignored(name) != "":
		_, deleted := fs.Lstat(c.After.Files, name)
		handWritten := isSource(name) && !looksGenerated(name, nil)
		if c.Before.Guard.Ignored(name) != "" {
			return "git ignores it", deleted == nil && handWritten
		}
		// To delete what should never have been committed, and ignore it, hides nothing.
		return "git ignores it, by a rule that the base does not have", deleted == nil || handWritten
	case denial != nil:
		return denial.Error(), isSource(name)
	case strings.Contains(name, `\`):
		// The guard would take it for a separator, and read another file.
		return "its name has a backslash", true
	}
	return "", false
}

// read gives a file's two sides, or lists it as left out.
func (c *Change) read(d *Diff, name string) *file {
	before, after := c.Before.read(name), c.After.read(name)
	// A file that the change makes readable is read whole.
	if after.exists && before.err != nil {
		before = content{}
	}
	switch {
	case !before.exists && !after.exists:
	case before.err != nil:
		d.leaveOut(name, "deleted; "+before.err.Error(), false)
	case after.err != nil:
		// One stray byte must not take code out of the review.
		d.leaveOut(name, after.err.Error(), before.exists || c.After.mayRun(name) || errors.Is(after.err, fs.ErrPermission))
	case before.exists && looksGenerated(name, before.text) && (!after.exists || looksGenerated(name, after.text)):
		d.leaveOut(name, "generated or vendored", false)
	case !before.exists && !c.Wary && looksGenerated(name, after.text):
		d.leaveOut(name, "new, and generated or vendored only by its own name or mark", false)
	default:
		return &file{
			name: name, added: !before.exists, deleted: !after.exists,
			before: lines(before.text), after: lines(after.text), size: len(before.text) + len(after.text),
		}
	}
	return nil
}

func (s Side) read(name string) content {
	info, err := fs.Lstat(s.Files, name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return content{exists: true, err: sandbox.Cause(err)}
	case err != nil || info.IsDir():
		return content{}
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(s.Files, name)
		return content{true, fmt.Appendf(nil, "(a symbolic link to %q)", target), sandbox.Cause(err)}
	}
	text, err := s.Guard.Read(name)
	return content{true, text, err}
}

// sameBytes is true of an edit that was committed and then undone.
func (c *Change) sameBytes(name string) bool {
	before, _ := sandbox.ReadFile(c.Before.Files, name, sandbox.MaxFileSize)
	after, _ := sandbox.ReadFile(c.After.Files, name, sandbox.MaxFileSize)
	return bytes.Equal(before, after)
}

func lines(text []byte) []string {
	if len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

var sourceExtension = lazy.Regexp(`(?i)^\.([cm]?[jt]sx?|py|go|rs|java|kts?|scala|groovy|gradle|rb|php|pl|lua|swift|dart|cs|c|cc|cpp|h|hpp|` +
	`sh|bash|zsh|ps1|bat|cmd|sql|tf|vue|svelte|html?)$`)

func isSource(name string) bool {
	return sourceExtension().MatchString(path.Ext(name))
}

var buildFileName = lazy.Regexp(`(?i)^((docker|container|make|jenkins)file(\..*)?|package\.json|pom\.xml|.*\.(ya?ml|toml|mk|dockerfile))$`)

// mayRun reports whether a file is source, a script, or something that a build or a workflow obeys.
func (s Side) mayRun(name string) bool {
	if isSource(name) || buildFileName().MatchString(path.Base(name)) {
		return true
	}
	f, err := s.Files.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [2]byte
	_, _ = io.ReadFull(f, start[:]) // A shorter file is no script.
	return string(start[:]) == "#!"
}
