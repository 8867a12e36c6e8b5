package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxPolicySize = 1 << 20
	maxVEXSize    = 32 << 20
)

// FileNames are the places of a folder's policy, the preferred one first.
var FileNames = []string{".github/agent-audit.yml", ".github/agent-audit.yaml", "agent-audit.yml", "agent-audit.yaml"}

// Organisation is the policy file that lies beneath the repository's own.
type Organisation struct {
	// Outside holds the file. When it is nil, the repository does.
	Outside fs.FS
	Name    string
}

// origin is a file that rules come from.
type origin struct {
	tree fs.FS
	name string
	// shown is the name in reports, whose paths start at the audited folder.
	shown string
	// folder is where the names of VEX documents start, and prefix leads from where globs start to the audited folder.
	folder, prefix string
	// shared marks an organisation's file, and outside one that is not in the repository.
	shared, outside bool
}

// Load reads the policies that hold for a target, each over the one before: the organisation's,
// if it has a name, the repository's, and the audited folder's.
func Load(repository fs.FS, target Target, organisation Organisation) (*Policy, error) {
	p := &Policy{FailOn: string(model.High), target: target}
	if organisation.Name != "" {
		from := origin{tree: repository, folder: path.Dir(organisation.Name), prefix: target.Folder, shared: true}
		if from.outside = organisation.Outside != nil; from.outside {
			from.tree = organisation.Outside
		}
		if err := p.read(p.locate(from, organisation.Name), maxPolicySize, p.parse); err != nil {
			return nil, err
		}
	}
	layers := []origin{{tree: repository, prefix: target.Folder}}
	if target.Folder != "" {
		layers = append(layers, origin{tree: repository, folder: target.Folder})
	}
	for _, from := range layers {
		if err := p.readFolder(from); err != nil {
			return nil, err
		}
	}
	p.exclude, p.examples = sparing(target, p.exclude), sparing(target, p.examples)
	p.Files = slices.Compact(slices.Sorted(slices.Values(p.Files)))
	return p, nil
}

func (p *Policy) readFolder(from origin) error {
	var found []*origin
	for _, name := range FileNames {
		file := p.locate(from, path.Join(from.folder, name))
		if _, err := fs.Lstat(from.tree, file.name); err == nil {
			found = append(found, file)
		} else if !sandbox.IsAbsent(err) {
			return fmt.Errorf("%s: %w", file.shown, sandbox.Cause(err))
		}
	}
	switch len(found) {
	case 0:
		return nil
	case 1:
		return p.read(found[0], maxPolicySize, p.parse)
	}
	return fmt.Errorf("%s and %s are both policy files; keep one", found[0].name, found[1].name)
}

// locate gives the origin of a file that lies in the same tree as another.
func (p *Policy) locate(from origin, name string) *origin {
	from.name, from.shown = name, name
	if !from.outside {
		p.Files = append(p.Files, name)
		relative, _ := filepath.Rel(path.Join("/", p.target.Folder), path.Join("/", name))
		from.shown = filepath.ToSlash(relative)
	}
	return &from
}

func (p *Policy) read(from *origin, limit int64, parse func(*origin, []byte) error) error {
	text, err := ReadText(from.tree, from.name, limit)
	if err == nil {
		err = parse(from, text)
	}
	return placed(from.name, err)
}

// ReadText reads a settings file, however it was saved.
func ReadText(tree fs.FS, name string, limit int64) ([]byte, error) {
	data, err := sandbox.ReadFile(tree, name, limit)
	if err != nil {
		return nil, err
	}
	text, err := sandbox.Text(data)
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), err
}

// placed puts the file's name, and the line if it has one, before an error.
func placed(name string, err error) error {
	if err == nil {
		return nil
	}
	problem := model.Problem{Path: name, Message: err.Error()}
	if fault, ok := errors.AsType[*document.Error](err); ok {
		problem.Line = fault.Line
	}
	return errors.New(problem.String())
}

func (p *Policy) addPrivate(pattern string) error {
	p.PrivatePackages = append(p.PrivatePackages, pattern)
	return registry.CheckPrivate(pattern)
}

// Edited lists, sorted, the files of two policies that differ between a base and a head. next may be nil.
func Edited(base, head fs.FS, current, next *Policy) []string {
	files := slices.Concat(current.Files, cmp.Or(next, &Policy{}).Files)
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool { return sameText(base, head, name) })
}

func sameText(a, b fs.FS, name string) bool {
	before, errBefore := sandbox.ReadText(a, name)
	after, errAfter := sandbox.ReadText(b, name)
	return (errBefore == nil) == (errAfter == nil) && slices.Equal(before, after)
}
