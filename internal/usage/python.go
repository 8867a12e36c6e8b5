package usage

import (
	"bytes"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

func python() *language {
	return &language{
		name:      "Python",
		sources:   []string{".py", ".pyi", ".pyw", ".pyx", ".pxd", ".wsgi"},
		texts:     []string{".ipynb", ".mako", ".qmd"},
		scan:      scanPython,
		separator: ".",
		names:     pythonNames,
		selfWiring: func(name string) bool {
			return matchesAny(name, `pytest* flake8* pylint* sphinx* mkdocs* types-* *-stubs *plugin* jupyter* ipython ipykernel opentelemetry-* django-* pip setuptools* wheel
				psycopg* mysqlclient pymysql mysql-connector* asyncpg aiosqlite aiomysql pyodbc oracledb cx-oracle redis hiredis pymemcache pylibmc
				gunicorn uwsgi uvicorn hypercorn daphne waitress gevent eventlet uvloop httptools python-multipart email-validator python-dotenv
				lxml html5lib openpyxl xlrd pyarrow tzdata pillow bcrypt argon2-cffi cryptography pyopenssl pysocks brotli jinja2`)
		},
		unsure: unsureOfPython,
	}
}

// pythonNames are in lower case, as the imports are.
func pythonNames(p *model.Package) importNames {
	own := strings.ReplaceAll(p.Name, "-", "_")
	if known := pythonModules()[p.Name]; known != nil {
		return importNames{certain: known, guessed: []string{own}, words: []string{p.Name}}
	}
	names := importNames{certain: []string{own, strings.ReplaceAll(p.Name, "-", ".")}, words: []string{p.Name}}
	short := p.Name
	for _, affix := range []string{"python3", "python", "django", "apache", "py", "binary", "sdk", "client"} {
		short = strings.TrimSuffix(strings.TrimPrefix(short, affix+"-"), "-"+affix)
	}
	for _, name := range []string{p.Name, short, strings.TrimPrefix(short, "py"), strings.TrimSuffix(short, "py")} {
		names.guessed = append(names.guessed, strings.ReplaceAll(name, "-", "_"), strings.ReplaceAll(name, "-", ""),
			strings.ReplaceAll(name, "-", "."), strings.ReplaceAll(strings.Replace(name, "-", ".", 1), "-", "_"))
	}
	return names
}

// unsureOfPython heeds that no lockfile says which modules a package installs. One that is not
// in the table is unused only if every import is accounted for by something else.
func unsureOfPython(g *graph, p *model.Package) string {
	if pythonModules()[p.Name] != nil {
		return ""
	}
	if g.stray == nil {
		g.stray = new(string)
		for _, name := range g.imported() {
			if root, _, _ := strings.Cut(name, "."); !g.isOwnModule(root) && len(g.resolve(name)) == 0 {
				*g.stray = root
				break
			}
		}
	}
	if *g.stray != "" {
		return mayProvide(p, *g.stray)
	}
	return g.resembles(p, func(root string) bool { return !pythonStandard()[root] })
}

// isOwnModule reports whether Python itself, or the tree, has a module of this name.
func (g *graph) isOwnModule(name string) bool {
	return g.Ecosystem == model.PyPI && (pythonStandard()[name] || g.project.family.modules[name])
}

func scanPython(s *scanner) {
	s.mask(dialectPython)
	extension, done := path.Ext(s.file.path), 0
	cython := strings.HasPrefix(extension, ".p") && extension != ".py"
	for at, end := range wordsWith(s.code, "import") {
		switch word := string(s.code[at:end]); word {
		case "import", "cimport":
			if at >= done && (word == "import" || cython) {
				done = s.pythonImport(at, end)
			}
		case "import_module", "__import__", "import_string", "importorskip":
			s.pythonLoad(at, end, false)
		}
	}
	for at, end := range wordsWith(s.code, "entry_points") {
		if word := string(s.code[at:end]); word == "entry_points" || word == "iter_entry_points" {
			s.pythonLoad(at, end, true)
		}
	}
	if path.Base(s.file.path) == "setup.py" {
		return
	}
	var lower [64]byte
	for _, literal := range s.strings {
		// Settings name modules, as "app" or "app.module.Class", and subprocesses name commands.
		word := wordAt(s.text, literal.start)
		if next := peek(s.text, literal.start+len(word)); len(word) <= len(lower) && (literal.start+len(word) == literal.end || next == '.' || next == ':') {
			for i, c := range word {
				if lower[i] = c; c-'A' < 26 {
					lower[i] |= 0x20
				}
			}
			s.mentions(lower[:len(word)], literal.start)
		}
	}
}

// pythonImport reads the statement around the word import, and gives its end.
func (s *scanner) pythonImport(start, end int) int {
	prefix, at := "", start
	moduleEnd := len(bytes.TrimRight(s.code[:start], " \t"))
	moduleStart := moduleEnd
	for isWord(peek(s.code, moduleStart-1)) || peek(s.code, moduleStart-1) == '.' {
		moduleStart--
	}
	if moduleStart < moduleEnd {
		if s.code[moduleStart] == '.' || string(wordBefore(s.code, skipSpaceBack(s.code, moduleStart))) != "from" {
			return end
		}
		prefix, at = string(s.code[moduleStart:moduleEnd])+".", moduleStart
	}
	closers := "\n;"
	if open := skipSpace(s.code, end); peek(s.code, open) == '(' {
		end, closers = open+1, ")"
	}
	list := s.code[end:]
	if length := bytes.IndexAny(list, closers); length >= 0 {
		list = list[:length]
	}
	for item := range bytes.SplitSeq(list, []byte(",")) {
		if item = bytes.TrimSpace(item); len(item) > 0 {
			s.imports(strings.ToLower(prefix+string(dottedAt(item, 0))), at)
		}
	}
	return end + len(list)
}

// pythonLoad reads a call that imports the module which its first argument names.
func (s *scanner) pythonLoad(start, end int, plugins bool) {
	if peek(s.code, end) != '(' {
		return
	}
	at := skipSpace(s.code, end+1)
	if peek(s.code, at) == 'f' {
		at++
	}
	if quote := peek(s.code, at); !plugins && (quote == '"' || quote == '\'') {
		name := dottedAt(s.text, at+1)
		next := peek(s.code, skipSpace(s.code, min(at+len(name)+2, len(s.code))))
		switch whole := peek(s.text, at+1+len(name)) == quote && (next == ')' || next == ','); {
		case peek(name, 0) == '.':
			return
		case whole || bytes.Contains(name, []byte(".")):
			s.imports(strings.ToLower(string(name)), start)
			return
		}
	}
	s.blinded(start, computedName)
}
