package upgrade

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// compilation is how pip-compile or uv made a file. Its paths start in dir.
type compilation struct {
	dir, output string
	// words are the program and its options.
	words, inputs, constraints []string
}

// addLayerPins takes in what the files that constrain this one pin beyond it, and gives those names.
// A step compiles these files first, so it must also move the packages that cap it there.
func (s *pySearch) addLayerPins() (names []string) {
	whole, pinned := *s.lockfile, map[string]bool{}
	whole.Packages = slices.Clip(whole.Packages)
	for i := range whole.Packages {
		pinned[whole.Packages[i].Name] = true
	}
	for _, layer := range s.layers {
		for _, line := range s.lines(layer) {
			// Most lines are hashes, comments or pins that this file has too.
			if name, _, pins := strings.Cut(line, "=="); !pins || pinned[name] {
				continue
			}
			found := pyPatterns().requirement.FindStringSubmatch(line)
			if found == nil || !strings.HasPrefix(line, found[1]+"==") {
				continue
			}
			if name := model.PyPI.Normalize(found[2]); !pinned[name] {
				pinned[name], names = true, append(names, name)
				whole.Packages = append(whole.Packages, model.Package{Name: name, Version: strings.TrimLeft(found[3], "= "), Source: model.Registry})
			}
		}
	}
	s.lockfile = &whole
	return names
}

// compileCommand compiles a file again, or is "" if how it was made is not known.
func (p *project) compileCommand(file string, upgrades []string) string {
	c, ok := p.compilationOf(file)
	if !ok {
		return ""
	}
	return commandIn(c.dir, slices.Concat(c.words, upgrades, []string{"--output-file=" + c.output}, c.inputs))
}

// compilationOf is readCompilation, done once for each file.
func (p *project) compilationOf(file string) (c compilation, ok bool) {
	if c, known := p.compilations[file]; known {
		return c, c.output != ""
	}
	c, ok = p.readCompilation(file)
	p.compilations[file] = c
	return c, ok
}

// readCompilation reads the command in a compiled file's header. The header is a stranger's text, so only
// options that shape the output are taken from it, and only files that are in the tree.
func (p *project) readCompilation(file string) (c compilation, ok bool) {
	header, text := leadingComment(p.lines(file)), p.file(file).text
	words, recorded := []string{"pip-compile"}, ""
	for line := range strings.Lines(header) {
		if _, rest, found := strings.Cut(line, "  uv pip compile "); found {
			words, recorded = []string{"uv", "pip", "compile"}, rest
		} else if _, rest, found := strings.Cut(line, "  pip-compile "); found {
			recorded = rest
		}
	}
	var sources, constraints, overrides []string
	fields := strings.Fields(strings.ReplaceAll(recorded, "=", " "))
	for i := 0; i < len(fields); i++ {
		switch field := fields[i]; field {
		case "--allow-unsafe", "--strip-extras", "--no-strip-extras", "--all-extras", "--universal", "--no-annotate", "--no-emit-index-url":
			words = append(words, field)
		case "--extra", "--group", "--python-version", "--python-platform", "--no-emit-package", "--unsafe-package":
			if i++; i < len(fields) {
				words = append(words, field+"="+fields[i])
			}
		case "-c", "--constraint", "--constraints":
			if i++; i < len(fields) {
				words, constraints = append(words, "--constraint="+fields[i]), append(constraints, fields[i])
			}
		case "--override", "--overrides":
			if i++; i < len(fields) {
				words, overrides = append(words, "--override="+fields[i]), append(overrides, fields[i])
			}
		case "-o", "--output-file", "--config":
			i++
		default:
			if !strings.HasPrefix(field, "-") && slices.Contains([]string{".in", ".txt", ".toml", ".cfg", ".py"}, path.Ext(field)) {
				sources = append(sources, field)
			}
		}
	}
	if strings.Contains(text, "--hash") {
		words = append(words, "--generate-hashes")
	}
	if recorded == "" && strings.Contains(text, "considered to be unsafe") && !strings.Contains(text, "\n# setuptools") && !strings.Contains(text, "\n# pip") {
		words = append(words, "--allow-unsafe")
	}
	// Paths in the header and the annotations start where the compiler ran.
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		output, inputs := strings.TrimPrefix(file, dir+"/"), sources
		if source := strings.TrimSuffix(output, ".txt") + ".in"; len(inputs) == 0 && (dir == "." || strings.Contains(text, "-r "+source)) {
			inputs = []string{source}
		}
		// A name with a colon could be read as a URL, whatever the tree holds.
		outside := func(name string) bool {
			return path.IsAbs(name) || strings.Contains(name, ":") || p.lines(path.Join(dir, name)) == nil
		}
		if len(inputs) > 0 && output[0] != '-' && !slices.ContainsFunc(slices.Concat(inputs, constraints, overrides), outside) {
			return compilation{dir, output, words, inputs, constraints}, true
		}
		if dir == "." {
			return c, false
		}
	}
}
