package triage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
)

// A verdict also rests on code that the model did not read, since "nothing calls it" is a claim about
// every file. A source file bears on a flaw when it imports the package or what leads to it, mentions
// the flawed code, or uses a file that imports the package.

var (
	identifier = lazy.Regexp(`[A-Za-z_]\w{2,}`)
	// codeInProse finds what an advisory sets as code or spells like it.
	codeInProse = lazy.Regexp("`[^`\\s]+`|\\w+\\(|\\b[A-Za-z][a-z0-9]+(?:[A-Z]|_[a-z])\\w+|\\b\\w+ (?:function|method)\\b")
	goFunction  = lazy.Regexp(`(?m)^func (?:\([^)]*\) )?(\w+)`)
)

var sourceTypes = map[model.Ecosystem]string{
	model.NPM:   ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro",
	model.PyPI:  ".py .pyi .pyx .ipynb",
	model.Go:    ".go",
	model.Cargo: ".rs",
	model.Maven: ".java .kt .scala .groovy .jsp",
}

// watch gathers the files that bear on one flaw.
type watch struct {
	flaw   *flaw
	digest hash.Hash
	last   string
}

// digestSource sets each flaw's source, in one walk of the checkout.
func digestSource(ctx context.Context, checkout *guard.Root, flaws []*flaw) error {
	// A word counts anywhere in a file; a module only on a line that imports.
	words, modules := map[string][]*watch{}, map[string][]*watch{}
	importers := map[string]importer{}
	watches := make([]*watch, len(flaws))
	for i, f := range flaws {
		w := &watch{flaw: f, digest: sha256.New()}
		watches[i] = w
		for _, word := range f.flawedNames() {
			words[word] = appendOnce(words[word], w)
		}
		// The usage search gives no files where it cannot tell.
		own := longestWord(path.Base(strings.ReplaceAll(f.Package, ":", "/")))
		modules[own] = appendOnce(modules[own], w)
		for _, finding := range f.all {
			for _, name := range finding.Usage.Files {
				file, known := importers[name]
				if !known {
					file = readImporter(checkout, name)
					importers[name] = file
				}
				fmt.Fprintln(w.digest, name, file.digest)
				modules[file.module] = appendOnce(modules[file.module], w)
				for _, word := range file.exports {
					words[word] = appendOnce(words[word], w)
				}
			}
		}
	}
	wantedFile := func(name string) bool {
		return slices.ContainsFunc(model.Ecosystems, func(e model.Ecosystem) bool { return isSource(e, name) })
	}
	_, err := checkout.Walk(ctx, ".", wantedFile, func(name string, text []byte) bool {
		sum, seen := sha256.Sum256(text), map[string]bool{}
		note := func(watches []*watch) {
			for _, w := range watches {
				if w.last != name && isSource(w.flaw.Ecosystem, name) {
					w.last = name
					fmt.Fprintln(w.digest, name, sum)
				}
			}
		}
		for line := range bytes.Lines(text) {
			imports := mayImport(line)
			for word := range bytes.FieldsFuncSeq(line, separates) {
				if watches := words[string(word)]; watches != nil && !seen[string(word)] {
					seen[string(word)] = true
					note(watches)
				}
				if imports {
					note(modules[string(word)])
				}
			}
		}
		return true
	})
	for _, w := range watches {
		w.flaw.source = fmt.Sprintf("%x", w.digest.Sum(nil))
	}
	return err
}

func appendOnce(watches []*watch, w *watch) []*watch {
	if len(watches) > 0 && watches[len(watches)-1] == w {
		return watches
	}
	return append(watches, w)
}

func isSource(e model.Ecosystem, name string) bool {
	return path.Ext(name) != "" && strings.Contains(sourceTypes[e]+" ", path.Ext(name)+" ")
}

func separates(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// longestWord stands for a name that has several, such as body-parser.
func longestWord(name string) (longest string) {
	for word := range strings.FieldsFuncSeq(name, separates) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

func mayImport(line []byte) bool {
	return slices.ContainsFunc([]string{"import", "require", "from", "::"}, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}

// flawedNames gives the names by which code could call the flaw.
func (f *flaw) flawedNames() []string {
	code := codeInProse().FindAllString(f.Summary+"\n"+f.advisory.Details, -1)
	for _, symbols := range f.Symbols {
		code = append(code, symbols.Names...)
	}
	return slices.DeleteFunc(identifier().FindAllString(strings.Join(code, " "), -1), func(word string) bool {
		return slices.Contains([]string{"function", "method", "the", "this", "true", "false", "null", "require", "import"}, strings.ToLower(word))
	})
}

// importer is a file that imports a package, and may hand it on to others.
type importer struct {
	digest [sha256.Size]byte
	// module is the name by which others import the file.
	module string
	// exports are the names that others can use with no import.
	exports []string
}

func readImporter(checkout *guard.Root, name string) importer {
	text, _ := checkout.Read(name) // a file that is denied counts by its name alone
	file := importer{digest: sha256.Sum256(text)}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if slices.Contains([]string{"index", "__init__", "mod"}, stem) && path.Dir(name) != "." {
		stem = path.Base(path.Dir(name))
	}
	file.module = longestWord(stem)
	switch {
	case isSource(model.Maven, name):
		file.exports = []string{stem}
	case isSource(model.Go, name):
		for _, match := range goFunction().FindAllSubmatch(text, -1) {
			if function := string(match[1]); function != "main" && function != "init" {
				file.exports = append(file.exports, function)
			}
		}
	}
	return file
}
