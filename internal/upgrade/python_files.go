package upgrade

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

const maxPyFiles = 200

// pyFiles is what a Python lockfile and the files it is made from say about making it again.
type pyFiles struct {
	// python is the oldest version that the project supports, if it says. Offline nothing can be held against it.
	python string
	// header is the lockfile's leading comment.
	header string
	hashed bool
	specs  map[string][]pySpec
	// layers are the compiled files that this one takes pins from, the innermost first, and lastly itself.
	layers []string
}

// pySpec is a range as it is written in a manifest.
type pySpec struct {
	file string
	line int
	// lead is the text from the name up to the range.
	lead, text string
}

var pyPatterns = sync.OnceValue(func() (p struct{ requirement, entry, include, python, marker *regexp.Regexp }) {
	const name, clause = `([A-Za-z0-9][\w.-]*)`, `(?:[=!~<>]=|[<>])\s*\d[\w.*+!]*`
	p.requirement = regexp.MustCompile(`(?:^\s*|["'])(` + name + `\s*(?:\[[\w\s,.-]*\])?\s*\(?)(` + clause + `(?:\s*,\s*` + clause + `)*)`)
	p.entry = regexp.MustCompile(`^\s*("?` + name + `"?\s*=\s*(?:\{.*\bversion\s*=\s*)?["'])([\^~=<>!]*\s*\d[\w.*+!,<>=| ^~]*)["']`)
	p.include = regexp.MustCompile(`^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)`)
	p.python = regexp.MustCompile(`(?m)(?:^requires[-_]python|^\[metadata\][^\[]*python-versions|"python_version"|^#.*(?:with [Pp]ython|--python-version))[\s=:"^~>]+(\d\.\d+(?:\.\d+)?)`)
	p.marker = regexp.MustCompile(`python_(?:full_)?version\s*([=!<>]=|[<>])\s*["']([\d.*]+)`)
	return p
})

func (p *project) readPyFiles() *pyFiles {
	lock := p.lockfile.Path
	f := &pyFiles{header: leadingComment(p.lines(lock)), hashed: strings.Contains(p.file(lock).text, "--hash"), specs: map[string][]pySpec{}}
	if p.registry != nil {
		f.python = oldestPython(p.lines(lock))
	}
	seen := map[string]bool{}
	var read func(file string)
	readConstraints := func(compiled string) {
		c, _ := p.compilationOf(compiled)
		for _, constraint := range c.constraints {
			read(path.Join(c.dir, constraint))
		}
	}
	read = func(file string) {
		if seen[file] || len(seen) == maxPyFiles {
			return
		}
		seen[file] = true
		if source := strings.TrimSuffix(file, ".txt") + ".in"; p.lines(source) != nil && strings.HasSuffix(file, ".txt") {
			readConstraints(file)
			read(source)
			f.layers = append(f.layers, file)
			return
		}
		// A file that is compiled from a project has no .in file, but its pins are no more the user's than any other's.
		if file != lock && strings.Contains(leadingComment(p.lines(file)), "compile") {
			if c, ok := p.compilationOf(file); ok {
				readConstraints(file)
				for _, input := range c.inputs {
					read(path.Join(c.dir, input))
				}
				f.layers = append(f.layers, file)
				return
			}
		}
		for i, line := range p.lines(file) {
			line, _, _ = strings.Cut(line, "#")
			if found := pyPatterns().include.FindStringSubmatch(line); found != nil {
				read(path.Join(path.Dir(file), found[1]))
			}
			if !strings.ContainsAny(line, "=<>") || !strings.ContainsAny(line, "0123456789") {
				continue
			}
			for _, found := range slices.Concat(pyPatterns().requirement.FindAllStringSubmatch(line, -1), pyPatterns().entry.FindAllStringSubmatch(line, 1)) {
				name := model.PyPI.Normalize(found[2])
				f.specs[name] = append(f.specs[name], pySpec{file, i + 1, found[1], found[3]})
			}
		}
	}
	if p.lines(strings.TrimSuffix(lock, ".txt")+".in") != nil || p.isPyManifest(f) {
		read(lock)
	}
	seen[lock] = true
	if strings.Contains(f.header, "compile") {
		readConstraints(lock)
	}
	for i := range p.lockfile.Packages {
		for _, declaration := range p.lockfile.Packages[i].Declarations {
			read(declaration.Manifest)
		}
	}
	return f
}

func oldestPython(lines []string) string {
	// The pattern is slow, so it sees only the lines that can take part in a match.
	telling := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return !strings.HasPrefix(line, "[") && (!strings.Contains(line, "ython") || strings.Contains(line, "url = "))
	})
	found := pyPatterns().python.FindStringSubmatch(strings.Join(telling, "\n"))
	if found == nil {
		return ""
	}
	// An interpreter, unlike a range, is a late release of its series.
	if strings.Count(found[1], ".") == 1 && !strings.Contains(found[0], "requires") && !strings.Contains(found[0], "metadata") {
		return found[1] + ".99"
	}
	return found[1]
}

// isPyManifest reports whether the audited file is written by hand.
func (p *project) isPyManifest(f *pyFiles) bool {
	base := path.Base(p.lockfile.Path)
	return !strings.HasSuffix(base, ".lock") && !strings.HasPrefix(base, "pylock.") &&
		p.lockfile.Manager != model.ManagerPipTools && !strings.Contains(f.header, "generated")
}

func leadingComment(lines []string) string {
	end := slices.IndexFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "#") })
	return strings.Join(lines[:max(end, 0)], "\n")
}

// markerHolds judges a marker by its Python versions alone, and takes what it cannot judge to hold.
func (f *pyFiles) markerHolds(marker string) bool {
	python := strings.Split(cmp.Or(f.python, "3.13"), ".")
	return strings.Contains(marker, " or ") || !slices.ContainsFunc(pyPatterns().marker.FindAllStringSubmatch(marker, -1), func(clause []string) bool {
		return !pyAllows(clause[1]+clause[2], strings.Join(python[:min(len(python), strings.Count(clause[2], ".")+1)], "."))
	})
}

// allows also reads Poetry's carets, tildes and bare versions.
func (s pySpec) allows(v string) bool {
	base := strings.TrimLeft(s.text, "^~ ")
	switch {
	case strings.HasPrefix(s.text, "~="), strings.ContainsAny(s.text, "<>=|"):
		return pyAllows(s.text, v)
	case s.text[0] == '^':
		return version.Compare(model.PyPI, v, base) >= 0 && !version.Breaking(model.PyPI, base, v)
	case s.text[0] == '~':
		return version.Compare(model.PyPI, v, base) >= 0 && version.Bump(model.PyPI, base, v) == "patch"
	}
	return pyAllows("=="+base, v)
}

// raised keeps the kind of range: a pin stays a pin.
func (s pySpec) raised(to string) pySpec {
	operator := s.text[:strings.IndexAny(s.text, "0123456789")]
	if strings.ContainsAny(s.text, "<>!*|") {
		operator = ">="
	}
	s.text = operator + to
	return s
}
