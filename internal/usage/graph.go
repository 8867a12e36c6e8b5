package usage

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// graph is a lockfile with findings, and what the source does with each of its packages.
type graph struct {
	*model.Lockfile
	project   *project
	listFiles bool
	// certain and guessed lead from an import name to packages; words holds all that may mean each package.
	certain, guessed map[string][]int
	words            [][]string

	uses     []use
	tracer   *model.Tracer
	index    map[model.Release]int
	hasEdges bool
	// blind are the doubts that bear on every package.
	blind []doubt

	// What follows is worked out on first use.
	answers map[int]model.Usage
	lists   map[string][]string
	names   []string
	roots   []string
	stray   *string
}

// use is what the source does with one package.
type use struct {
	// places are its imports, the best first.
	places []place
	// elsewhere is an import of its name that probably means another copy.
	elsewhere *place
	// askers holds the folders of the manifests that ask for it, and is made on first use.
	askers map[string]bool
	// fromCatalog says that a member takes its version from the root's catalog, so its own folder is not known.
	fromCatalog bool
}

// name indexes the packages by what they are imported as, and tells the scan which words matter.
func (g *graph) name() {
	family := g.project.family
	g.certain, g.guessed, g.words = map[string][]int{}, map[string][]int{}, make([][]string, len(g.Packages))
	for i := range g.Packages {
		names := family.names(&g.Packages[i])
		for _, name := range names.certain {
			g.certain[name] = appendNew(g.certain[name], i)
		}
		for _, name := range names.guessed {
			g.guessed[name] = appendNew(g.guessed[name], i)
		}
		g.words[i] = slices.Concat(names.certain, names.guessed, names.words)
		for _, word := range g.words[i] {
			family.words[word] = true
			if first, _, _ := strings.Cut(word, "."); g.Ecosystem == model.Maven {
				family.words[first+"."] = true
			}
		}
	}
}

func appendNew(nodes []int, node int) []int {
	if len(nodes) > 0 && nodes[len(nodes)-1] == node {
		return nodes
	}
	return append(nodes, node)
}

// resolve gives the packages that an import may mean: those with the longest name that it begins with.
func (g *graph) resolve(imported string) []int {
	for name, below := imported, ""; ; {
		if nodes := g.certain[name]; nodes != nil {
			return nodes
		}
		if nodes := g.guessed[name]; nodes != nil && !g.isOwnModule(name) {
			return nodes
		}
		if g.Ecosystem == model.Maven && name != imported && (below == "" || below[0]-'A' < 26) && g.guessed[name+classesOnly] != nil {
			return g.guessed[name+classesOnly]
		}
		cut := strings.LastIndex(name, g.project.family.separator)
		if cut < 0 {
			return nil
		}
		name, below = name[:cut], name[cut+1:]
	}
}

// attribute hands each import to the package that it means.
func (g *graph) attribute() {
	g.uses, g.tracer = make([]use, len(g.Packages)), model.NewTracer(g.Packages)
	g.index, g.answers, g.lists = map[model.Release]int{}, map[int]model.Usage{}, map[string][]string{}
	for i := range g.Packages {
		g.index[g.Release(&g.Packages[i])] = i
		g.hasEdges = g.hasEdges || len(g.Packages[i].Dependencies) > 0
	}
	g.blind = g.project.blind
	g.take(maps.All(g.project.imports), func(*model.Package) bool { return true })
	for _, nested := range g.project.below() {
		// What a nested project lacks it finds further up, and a workspace's member is served from its root.
		g.take(maps.All(nested.imports), func(p *model.Package) bool {
			return !nested.lists(p.Name) || slices.ContainsFunc(p.Declarations, func(d model.Declaration) bool { return path.Dir(d.Manifest) == nested.dir })
		})
	}
	for _, outer := range g.project.above() {
		g.take(g.candidates(outer), func(*model.Package) bool { return false })
	}
	for i := range g.uses {
		slices.SortFunc(g.uses[i].places, comparePlaces)
		g.uses[i].places = slices.Compact(g.uses[i].places)
	}
}

// candidates yields, some more than once, the imports of a project that begin with the name of one of the packages.
// Many small projects may lie within a large one, and each should cost only its own size.
func (g *graph) candidates(outer *project) iter.Seq2[string, []place] {
	return func(yield func(string, []place) bool) {
		for _, names := range []map[string][]int{g.certain, g.guessed} {
			for beginning := range names {
				for _, name := range outer.importsBeginning(strings.TrimSuffix(beginning, classesOnly)) {
					if !yield(name, outer.imports[name]) {
						return
					}
				}
			}
		}
	}
}

func (g *graph) take(imports iter.Seq2[string, []place], serves func(*model.Package) bool) {
	for name, places := range imports {
		nodes := g.resolve(name)
		for _, node := range nodes {
			use, served := &g.uses[node], serves(&g.Packages[node])
			for i, at := range places {
				if served && g.means(nodes, node, at) {
					use.places = append(use.places, at)
					continue
				}
				if use.elsewhere == nil || comparePlaces(at, *use.elsewhere) < 0 {
					use.elsewhere = &places[i]
				}
				if !served {
					break
				}
			}
		}
	}
}

// claim ranks the versions of a package for an import: the nearer the manifest that asks for one, the higher.
func (g *graph) claim(node int, at place) int {
	p := &g.Packages[node]
	if g.Ecosystem != model.NPM && g.Ecosystem != model.Cargo || !p.Direct {
		return 0
	}
	use := &g.uses[node]
	if use.askers == nil {
		use.askers = map[string]bool{}
		for _, declaration := range p.Declarations {
			dir := path.Dir(declaration.Manifest)
			use.askers[dir] = true
			use.fromCatalog = use.fromCatalog || declaration.Workspace != "" && dir == g.project.dir
		}
	}
	if use.fromCatalog {
		return anyClaim
	}
	for dir := range beginnings(at.file.path, "/") {
		if use.askers[dir] {
			return strings.Count(dir, "/") + 3
		}
	}
	if use.askers["."] {
		return 2
	}
	return 1
}

// beginnings yields a name, and then what is left as each last part is taken off.
func beginnings(name, separator string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(name); end >= 0 && yield(name[:end]); {
			end = strings.LastIndex(name[:end], separator)
		}
	}
}

// anyClaim is the rank of a version that may be meant, whichever other one is.
const anyClaim = -1

// means reports whether an import that fits all of nodes is of this one.
func (g *graph) means(nodes []int, node int, at place) bool {
	if len(nodes) == 1 {
		return true
	}
	rank := g.claim(node, at)
	return rank == anyClaim || !slices.ContainsFunc(nodes, func(other int) bool {
		rival := g.claim(other, at)
		return rival > rank || rival == anyClaim && rank == 0
	})
}

// imported lists, sorted, all that the project's own source imports.
func (g *graph) imported() []string {
	if g.names == nil {
		g.names = slices.Sorted(maps.Keys(g.project.imports))
	}
	return g.names
}

// resembles looks for an import whose first part shares a word with a package's name.
func (g *graph) resembles(p *model.Package, eligible func(root string) bool) string {
	if g.roots == nil {
		for _, name := range g.imported() {
			root, _, _ := strings.Cut(name, g.project.family.separator)
			g.roots = append(g.roots, root)
		}
		g.roots = slices.DeleteFunc(slices.Compact(g.roots), func(root string) bool { return !eligible(root) })
	}
	words := strings.FieldsFunc(strings.ToLower(p.Name), func(r rune) bool { return r == '-' || r == '_' })
	for _, root := range g.roots {
		if slices.ContainsFunc(words, func(word string) bool {
			return root == word || min(len(root), len(word)) > 2 && (strings.Contains(word, root) || strings.Contains(root, word))
		}) {
			return mayProvide(p, root)
		}
	}
	return ""
}

func mayProvide(p *model.Package, module string) string {
	return fmt.Sprintf("the source imports %.60s, which %s may provide", module, p.Name)
}
