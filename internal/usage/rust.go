package usage

import (
	"bytes"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func rust() *language {
	return &language{
		name:       "Rust",
		sources:    []string{".rs"},
		texts:      []string{".lalrpop"},
		scan:       scanRust,
		separator:  "::",
		names:      crateNames,
		selfWiring: func(name string) bool { return matchesAny(name, "*-sys *_sys *-src") },
		unsure: func(g *graph, p *model.Package) string {
			if !p.Direct {
				return ""
			}
			// A crate may give its library any name, but nearly always keeps a part of its own.
			return g.resembles(p, func(root string) bool { return len(g.resolve(root)) == 0 })
		},
	}
}

// crateNames gives none for a crate that is not declared, since code cannot name it.
func crateNames(p *model.Package) importNames {
	if !p.Direct {
		return importNames{}
	}
	var names importNames
	for _, name := range append(aliases(p), p.Name) {
		names.certain = append(names.certain, strings.ReplaceAll(name, "-", "_"))
	}
	if len(names.certain) > 1 && !slices.ContainsFunc(p.Declarations, func(d model.Declaration) bool { return d.Alias == "" }) {
		last := len(names.certain) - 1
		names.certain, names.guessed = names.certain[:last:last], names.certain[last:]
	}
	short := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(p.Name, "-rs"), "-rust"), "rust-")
	names.guessed = append(names.guessed, strings.ReplaceAll(short, "-", "_"), strings.ReplaceAll(short, "-", ""))
	return names
}

// rustFile gathers the first parts of a file's paths, which is where crates are named.
type rustFile struct {
	*scanner
	roots []span
	// bound are the names that the file's own mod and use items give another meaning.
	bound map[string]bool
}

func scanRust(s *scanner) {
	s.mask(dialectRust)
	r := rustFile{scanner: s, bound: map[string]bool{}}
	for _, end := range occurrences(s.code, "mod") {
		r.bound[string(wordAt(s.code, skipSpace(s.code, end)))] = true
	}
	for _, end := range occurrences(s.code, "extern") {
		if at := skipSpace(s.code, end); string(wordAt(s.code, at)) == "crate" {
			r.root(skipSpace(s.code, at+len("crate")))
		}
	}
	for _, end := range occurrences(s.code, "use") {
		r.use(end)
	}
	declared := len(r.roots)
	for at := indexFrom(s.code, 0, "::"); at < len(s.code); at = indexFrom(s.code, at+2, "::") {
		switch word := wordBefore(s.code, at); {
		case len(word) == 0 && peek(s.code, at-1) != '>':
			r.root(at + 2)
		case len(word) > 0 && peek(s.code, at+2) != '<' && !bytes.HasSuffix(s.code[:at-len(word)], []byte("::")):
			r.root(at - len(word))
		}
	}
	r.report(declared)
	// Attributes name code in strings, as in serde's with = "humantime_serde".
	for _, literal := range s.strings {
		if word := wordAt(s.text, literal.start); peek(s.text, literal.start+len(word)) == ':' || peek(s.code, skipSpaceBack(s.code, literal.start-1)-1) == '=' {
			s.mentions(word, literal.start)
		}
	}
}

func (r *rustFile) root(at int) {
	switch word := wordAt(r.code, at); string(word) {
	case "", "std", "core", "alloc", "crate", "self", "super", "Self", "$crate":
	default:
		r.roots = append(r.roots, span{at, at + len(word)})
	}
}

// use reads the tree of a use item, and blanks it so that its inner paths are not taken for roots.
func (r *rustFile) use(start int) {
	// rooted says, for each open brace, whether the paths within it begin at the root.
	rooted, atRoot := []bool{true}, true
	at := skipSpace(r.code, start)
	for ; at < len(r.code); at = skipSpace(r.code, at) {
		word := wordAt(r.code, at)
		switch c := r.code[at]; {
		case len(word) > 0 && atRoot:
			r.root(at)
			atRoot = false
		case len(word) > 0:
			next := skipSpace(r.code, at+len(word))
			if peek(r.code, next) != ':' || bytes.HasPrefix(r.code[skipSpace(r.code, min(next+2, len(r.code))):], []byte("{self")) {
				r.bound[string(word)] = true
			}
		case c == '{':
			rooted = append(rooted, atRoot)
		case c == '}' && len(rooted) > 1:
			rooted = rooted[:len(rooted)-1]
		case c == ',':
			atRoot = rooted[len(rooted)-1]
		case c != ':' && c != '*' && c != '#':
			copy(r.code[start:at], bytes.Repeat([]byte(" "), at-start))
			return
		}
		at += max(len(word), 1)
	}
	copy(r.code[start:], bytes.Repeat([]byte(" "), len(r.code)-start))
}

// report notes each root once for tests and once for the rest. The first ones are from use and extern items.
func (r *rustFile) report(declared int) {
	type key struct {
		name string
		test bool
	}
	tests, seen := r.tests(), map[key]bool{}
	for i, root := range r.roots {
		name := r.text[root.start:root.end]
		_, test := slices.BinarySearchFunc(tests, root.start, func(test span, at int) int {
			return min(test.end-at, 0) + max(test.start-at, 0)
		})
		switch {
		case i >= declared && r.bound[string(name)]:
			r.mentions(name, root.start)
		case !seen[key{string(name), test}]:
			seen[key{string(name), test}] = true
			r.file.imports = append(r.file.imports, reference{string(name), r.lineAt(root.start), test})
		}
	}
}

// tests finds the items under #[cfg(test)].
func (r *rustFile) tests() (items []span) {
	const attribute = "#[cfg(test)]"
	for at := indexFrom(r.code, 0, attribute); at < len(r.code); at = indexFrom(r.code, at, attribute) {
		start, depth := at, 0
		for done := false; at < len(r.code) && !done; at++ {
			switch r.code[at] {
			case '{':
				depth++
			case '}':
				depth--
				done = depth <= 0
			case ';', ',':
				done = depth == 0
			}
		}
		items = append(items, span{start, at})
	}
	return items
}
