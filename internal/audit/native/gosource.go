package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxGoFile   = 64 << 20
	maxGoSource = 2 << 30
	// sourceFolder keeps the copy apart from the settings that are written beside it.
	sourceFolder = "source"
)

// goSource is a copy of the project's Go files. The go command works on it, and so can neither
// write to the checkout nor follow a link out of it.
type goSource struct {
	scratch *sandbox.Scratch
	tree    fs.FS
	env     []string
	// files lists the .go files by the folder of their module, but for those that go never builds on their own.
	files map[string][]string
	// unread holds, by the folder of a module, why one of its files is not in the copy.
	unread map[string]error
}

func (s *goSource) path(name string) string {
	return filepath.Join(s.scratch.Dir, sourceFolder, name)
}

func (s *goSource) has(name string) bool {
	_, err := fs.Stat(s.tree, name)
	return err == nil
}

func (s *goSource) copy(ctx context.Context) error {
	moduleOf, size := map[string]string{}, 0
	return fs.WalkDir(s.tree, ".", func(name string, entry fs.DirEntry, err error) error {
		module, base := moduleOf[path.Dir(name)], path.Base(name)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			s.unread[module] = fmt.Errorf("%s cannot be read: %w", name, sandbox.Cause(err))
		case entry.IsDir() && (base == ".git" || base == "node_modules"):
			return fs.SkipDir
		case entry.IsDir():
			if moduleOf[name] = module; s.has(path.Join(name, "go.mod")) {
				moduleOf[name] = name
			}
		case module != "" && path.Ext(base) == ".go", slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}, base):
			data, err := sandbox.ReadFile(s.tree, name, maxGoFile)
			if err != nil {
				s.unread[module] = fmt.Errorf("%s cannot be read: %w", name, sandbox.Cause(err))
				return nil
			}
			if size += len(data); size > maxGoSource {
				return fmt.Errorf("the Go source is larger than %d GB", maxGoSource>>30)
			}
			if path.Ext(base) == ".go" && !isSetAside(strings.TrimPrefix(name, module+"/")) {
				s.files[module] = append(s.files[module], name)
			}
			return s.scratch.Write(path.Join(sourceFolder, name), data)
		}
		return nil
	})
}

// isSetAside reports whether "./..." passes over a file of a module on every system.
func isSetAside(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "vendor" || part == "testdata" || part[0] == '_' || part[0] == '.'
	})
}

// workspaceOf gives the nearest go.work that uses the module in dir, or "".
func (s *goSource) workspaceOf(dir string) (string, *modfile.WorkFile) {
	for above := dir; ; above = path.Dir(above) {
		name := path.Join(above, "go.work")
		text, _ := sandbox.ReadText(s.tree, name)
		work, err := modfile.ParseWork(name, text, nil)
		if err == nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(above, use.Path) == dir }) {
			return name, work
		}
		if above == "." {
			return "", nil
		}
	}
}

// checkBuild refuses a module whose build takes in a folder outside the copy.
func (s *goSource) checkBuild(dir, workspace string, work *modfile.WorkFile) error {
	var outside []string
	follow := func(file, target string) string {
		joined := path.Join(path.Dir(file), target)
		if path.IsAbs(target) || !sandbox.IsInside(joined) {
			outside = append(outside, fmt.Sprintf("%s names %s, which lies outside the scanned folder", file, target))
		}
		return joined
	}
	followAll := func(file string, replacements []*modfile.Replace) {
		for _, replacement := range replacements {
			if replacement.New.Version == "" {
				follow(file, replacement.New.Path)
			}
		}
	}
	members := []string{dir}
	if work != nil {
		followAll(workspace, work.Replace)
		for _, use := range work.Use {
			members = append(members, follow(workspace, use.Path))
		}
	}
	for _, member := range members {
		if len(outside) > 0 {
			break
		}
		name := path.Join(member, "go.mod")
		text, err := sandbox.ReadText(s.tree, name)
		if err != nil {
			return fmt.Errorf("%s cannot be read: %w", name, sandbox.Cause(err))
		}
		module, err := modfile.Parse(name, text, nil)
		if err != nil {
			return complaint(err.Error())
		}
		followAll(name, module.Replace)
	}
	if len(outside) > 0 {
		return errors.New(outside[0])
	}
	return s.unread[dir]
}

// openGoSource copies the source and settles how go runs: with no C compiler, no other toolchain and no version control.
func (t *Tools) openGoSource(ctx context.Context, scratch *sandbox.Scratch) (*goSource, error) {
	env, err := t.Registries.Prepare(scratch, model.Go)
	if err != nil {
		return nil, err
	}
	s := &goSource{scratch: scratch, tree: t.Tree, files: map[string][]string{}, unread: map[string]error{}}
	s.env = slices.Concat(env, t.cacheIn("GOMODCACHE", "go-modules"), t.cacheIn("GOCACHE", "go-build"), []string{
		"GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOPACKAGESDRIVER=off", "GOENV=off", "GOFLAGS=-modcacherw -buildvcs=false",
	})
	return s, s.copy(ctx)
}
