package guard

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/sandbox"
)

const maxIgnoreSize = 1 << 20

// rule is one line of an ignore file.
type rule struct {
	glob string
	// An anchored glob is matched with the path below the ignore file, any other with the last name.
	anchored, foldersOnly, negated bool
}

// ignores answers as git does, except that a rule which ignores holds in any letter case.
type ignores struct {
	repository fs.FS
	prefix     string
	outer      []rule
	byFolder   lazy.Map[string, []rule]
}

func newIgnores(repository fs.FS, prefix string, excludes [][]byte) *ignores {
	i := &ignores{repository: repository, prefix: prefix}
	for _, exclude := range excludes {
		i.outer = append(i.outer, parseRules(exclude)...)
	}
	return i
}

// cover judges a path below the scanned folder.
func (i *ignores) cover(name string, isDir bool) bool {
	return i.match(path.Join(i.prefix, name), isDir)
}

// coverFolder judges the scanned folder itself.
func (i *ignores) coverFolder() bool {
	for dir := i.prefix; dir != "."; dir = path.Dir(dir) {
		if i.match(dir, true) {
			return true
		}
	}
	return false
}

// match lets the last matching rule of the nearest folder decide.
func (i *ignores) match(name string, isDir bool) bool {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		below := strings.TrimPrefix(name, dir+"/")
		folded := Fold(below)
		for _, r := range slices.Backward(i.rulesOf(dir)) {
			subject := folded
			if r.negated {
				subject = below
			}
			if !r.anchored {
				subject = path.Base(subject)
			}
			if (isDir || !r.foldersOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
				return !r.negated
			}
		}
	}
	return false
}

func (i *ignores) rulesOf(dir string) []rule {
	return i.byFolder.Get(dir, func() []rule { return i.readRules(dir) })
}

func (i *ignores) readRules(dir string) (rules []rule) {
	if dir == "." {
		rules = slices.Clone(i.outer)
	}
	for _, file := range []string{".git/info/exclude", ".gitignore"} {
		data, err := sandbox.ReadFile(i.repository, path.Join(dir, file), maxIgnoreSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			// Rules that cannot be read might cover anything.
			data = []byte("*")
		}
		rules = append(rules, parseRules(data)...)
	}
	return rules
}

func parseRules(data []byte) (rules []rule) {
	text, _ := sandbox.Text(data)
	// Braces are plain characters to git, and doublestar has no named classes.
	dialect := strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:digit:]", "0-9", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9", "[:upper:]", "A-Z", "[:lower:]", "a-z")
	for line := range strings.SplitSeq(string(text), "\n") {
		if line = strings.TrimRight(line, " "); strings.HasSuffix(line, `\`) {
			line += " "
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.foldersOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		r.glob = dialect.Replace(strings.TrimPrefix(line, "/"))
		if strings.HasSuffix(r.glob, "/**") {
			// To git this is what lies in the folder, and not the folder too.
			r.glob += "/*"
		}
		if !r.negated {
			r.glob = Fold(r.glob)
		}
		if doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	return rules
}

// Excludes reads the ignore files that git keeps outside a repository's folder: the user's own, in
// its default place, and that of the repository to which a linked worktree or a submodule belongs.
func Excludes(repository string, getenv func(string) string) (excludes [][]byte) {
	read := func(parts ...string) []byte {
		file := filepath.Join(parts...)
		data, _ := sandbox.ReadFile(sandbox.Host(filepath.Dir(file)), filepath.Base(file), maxIgnoreSize)
		return data
	}
	from := func(dir, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(dir, to)
	}
	if config := getenv("XDG_CONFIG_HOME"); config != "" {
		excludes = append(excludes, read(config, "git", "ignore"))
	} else if home := getenv("HOME"); home != "" {
		excludes = append(excludes, read(home, ".config", "git", "ignore"))
	}
	if dir, linked := strings.CutPrefix(string(read(repository, ".git")), "gitdir:"); linked {
		dir = from(repository, dir)
		excludes = append(excludes, read(from(dir, string(read(dir, "commondir"))), "info", "exclude"))
	}
	return excludes
}
