package usage

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/model"
)

func javaScript() *language {
	return &language{
		name:      "JavaScript or TypeScript",
		sources:   strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .es6 .vue .svelte .astro"),
		texts:     strings.Fields(".html .htm .mdx .css .scss .sass .less .styl .coffee .pug .jade .ejs .hbs .njk .marko .riot .gjs .gts .res .flow"),
		scan:      scanJavaScript,
		separator: "/",
		names:     npmNames,
		selfWiring: func(name string) bool {
			return matchesAny(name, `@types/* *eslint* *babel* *plugin* *preset* *-loader *-adapter* *adapter-* *-reporter *-cli */cli *-config
				karma* grunt* gulp* jest* @jest/* @vitest/* postcss* stylelint* prettier* @storybook/* @swc/* @nuxt* @angular* @nestjs/platform-* gatsby* @parcel/*
				next nuxt astro vue svelte react react-dom preact typescript tslib core-js regenerator-runtime sass node-sass less stylus autoprefixer sharp jsdom happy-dom
				pg pg-* mysql mysql2 mariadb sqlite3 better-sqlite3 tedious mssql oracledb mongodb pug jade ejs hbs handlebars bufferutil utf-8-validate pino-* husky`)
		},
	}
}

var npmCommands = sync.OnceValue(func() map[string][]string {
	return table(`typescript tsc; npm-run-all run-s run-p; npm-run-all2 run-s run-p npm-run-all; @playwright/test playwright; @biomejs/biome biome
		@changesets/cli changeset; firebase-tools firebase; aws-cdk cdk; serverless sls; @microsoft/api-extractor api-extractor; pm2 pm2-runtime`)
})

func npmNames(p *model.Package) importNames {
	names := importNames{certain: aliases(p), words: append([]string{p.Name}, npmCommands()[p.Name]...)}
	if command := path.Base(p.Name); !matchesAny(command, "core node client server common utils types test cli") {
		names.words = append(names.words, command)
	}
	if len(names.certain) == 0 || slices.ContainsFunc(p.Declarations, func(d model.Declaration) bool { return d.Alias == "" }) {
		names.certain = append(names.certain, p.Name)
	} else {
		names.guessed = []string{p.Name}
	}
	return names
}

func scanJavaScript(s *scanner) {
	switch strings.ToLower(path.Ext(s.file.path)) {
	case ".vue", ".svelte", ".astro":
		s.maskComponent()
	default:
		s.mask(dialectJS)
	}
	// A bundle's imports may be those of the packages within it.
	bundle := strings.HasSuffix(s.file.path, ".min.js") || strings.Contains("/"+s.file.path, "/dist/")
	for _, literal := range s.strings {
		name := npmPackage(s.text[literal.start:literal.end])
		switch {
		case len(name) == 0:
		case !bundle && isSpecifier(s.code, literal):
			s.imports(string(name), literal.start)
		default:
			s.mentions(name, literal.start)
		}
	}
	if bundle {
		return
	}
	for _, loader := range []string{"require", "import"} {
		for at, end := range occurrences(s.code, loader) {
			if s.loadsComputed(at, end) {
				s.blinded(at, computedName)
			}
		}
	}
}

// maskComponent reads the scripts of a component as code, and the rest as text.
func (s *scanner) maskComponent() {
	s.code = append(s.code[:0], bytes.Repeat([]byte(" "), len(s.text))...)
	at := 0
	script := func(start, end int) {
		s.words(span{at, start})
		copy(s.code[start:end], s.text[start:end])
		s.maskPart(dialectJS, span{start, end})
		at = end
	}
	if start := skipSpace(s.text, 0); bytes.HasPrefix(s.text[start:], []byte("---")) {
		script(start, indexFrom(s.text, start, "\n---"))
	}
	for {
		start := indexFrom(s.text, indexFrom(s.text, at, "<script"), ">")
		if start == len(s.text) {
			s.words(span{at, len(s.text)})
			return
		}
		script(start, indexFrom(s.text, start, "</script"))
	}
}

// npmPackage gives the package that a specifier names, or nothing.
func npmPackage(specifier []byte) []byte {
	const longest = 400
	if len(specifier) > longest {
		return nil
	}
	specifier = specifier[bytes.LastIndexByte(specifier, '!')+1:]
	if _, installed, found := bytes.Cut(specifier, []byte("node_modules/")); found {
		specifier = installed
	}
	specifier = bytes.TrimPrefix(specifier, []byte("npm:"))
	scoped := peek(specifier, 0) == '@'
	if !scoped && !isWord(peek(specifier, 0)) {
		return nil
	}
	for at := 1; at < len(specifier); at++ {
		switch c := specifier[at]; {
		case c == '/' && scoped:
			scoped = false
		case c == '/' || c == '?' || c == '@':
			return specifier[:at]
		case isSpace(c):
			return nil
		}
	}
	return specifier
}

// isSpecifier reports whether a string is what an import, an export or a require names.
func isSpecifier(code []byte, literal span) bool {
	end := skipSpaceBack(code, literal.start-1)
	if peek(code, end-1) != '(' {
		word := string(wordBefore(code, end))
		return word == "from" || word == "import"
	}
	end = skipSpaceBack(code, end-1)
	switch word := wordBefore(code, end); string(word) {
	case "require", "import", "requireActual", "importActual", "__non_webpack_require__", "_require", "__require":
		return true
	case "resolve":
		owner := string(wordBefore(code, max(end-len(word)-1, 0)))
		return owner == "require" || owner == "meta"
	}
	return false
}

// loadsComputed reports whether the word between two offsets is called with what could be any package's name.
func (s *scanner) loadsComputed(start, end int) bool {
	open := skipSpace(s.code, end)
	if peek(s.code, open) != '(' || peek(s.code, start-1) == '.' || string(wordBefore(s.code, skipSpaceBack(s.code, start))) == "function" {
		return false
	}
	at := skipSpace(s.code, open+1)
	switch quote := peek(s.code, at); quote {
	case ')':
		return false
	case '"', '\'', '`':
		after := skipSpace(s.code, at+1)
		if next := peek(s.code, skipSpace(s.code, after+1)); peek(s.code, after) == quote && (next == ')' || next == ',') {
			return false
		}
		// What begins with a folder, or with a package's whole name, is no other package.
		fixed := s.text[at+1 : after]
		return peek(fixed, 0) != '.' && bytes.Count(fixed, []byte("/")) <= bytes.Count(fixed, []byte("@")) && !bytes.HasPrefix(fixed, []byte("@/")) &&
			!bytes.HasPrefix(s.text[at+1:], []byte("${__dirname}"))
	}
	return !matchesAny(string(s.code[at:min(at+len("path.resolve(__dirname"), len(s.code))]), "__dirname* path.join(__dirname* path.resolve(__dirname*")
}
