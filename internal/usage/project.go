package usage

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// survey is one pass over a tree.
type survey struct {
	Source
	// families holds the ecosystems that have findings.
	families []*family
	// graphs holds the lockfiles that have findings, by path.
	graphs map[string]*graph
	files  []*file
}

// family is the projects of one ecosystem.
type family struct {
	*language
	ecosystem model.Ecosystem
	// projects always has the root, which takes the source that no lockfile is near.
	projects map[string]*project
	// words are the names worth noting when they stand in a string or in configuration.
	words map[string]bool
	// modules are the names under which Python could import the tree's own files and folders.
	modules map[string]bool
}

// project is the source that is nearest to the lockfiles of one folder.
type project struct {
	family    *family
	dir       string
	parent    *project
	children  []*project
	lockfiles []*model.Lockfile
	// wanted says that the source bears on a finding.
	wanted bool

	sources int
	imports map[string][]place
	// mentions has the best place of each word first.
	mentions map[string][]place
	// blind are the reasons why any package might be loaded unseen.
	blind []doubt
	// listed is the set of its packages' names, made on first use.
	listed map[string]bool
	// byBeginning leads from the leading parts of imports to their whole names, and is made on first use.
	byBeginning map[string][]string
}

// doubt is a reason not to say that a package is unused.
type doubt struct {
	reason string
	at     place
}

func newSurvey(source Source, lockfiles []model.Lockfile, findings []model.Finding) *survey {
	s := &survey{Source: source, graphs: map[string]*graph{}}
	affected := map[string]bool{}
	for i := range findings {
		affected[findings[i].Lockfile] = true
	}
	for _, ecosystem := range model.Ecosystems {
		f := &family{language: languageOf(ecosystem), ecosystem: ecosystem, projects: map[string]*project{}, words: map[string]bool{}, modules: map[string]bool{}}
		f.add(".")
		before := len(s.graphs)
		for i := range lockfiles {
			if lockfile := &lockfiles[i]; lockfile.Ecosystem == ecosystem {
				p := f.add(home(lockfile))
				if p.lockfiles = append(p.lockfiles, lockfile); affected[lockfile.Path] {
					s.graphs[lockfile.Path] = &graph{Lockfile: lockfile, project: p, listFiles: source.ListFiles}
				}
			}
		}
		if len(s.graphs) > before {
			f.link()
			s.families = append(s.families, f)
		}
	}
	return s
}

func (f *family) add(dir string) *project {
	if f.projects[dir] == nil {
		f.projects[dir] = &project{family: f, dir: dir, imports: map[string][]place{}, mentions: map[string][]place{}}
	}
	return f.projects[dir]
}

func (f *family) link() {
	for dir, p := range f.projects {
		if dir != "." {
			p.parent = f.nearest(path.Dir(dir))
			p.parent.children = append(p.parent.children, p)
		}
	}
	for _, p := range f.projects {
		slices.SortFunc(p.children, func(a, b *project) int { return strings.Compare(a.dir, b.dir) })
	}
}

func (f *family) nearest(dir string) *project {
	for f.projects[dir] == nil {
		dir = path.Dir(dir)
	}
	return f.projects[dir]
}

// home gives the folder whose source a lockfile serves.
func home(lockfile *model.Lockfile) string {
	dir := path.Dir(lockfile.Path)
	if above, found := strings.CutSuffix(dir, model.GradleLockFolder); found {
		return path.Clean(above)
	}
	if lockfile.Ecosystem == model.PyPI {
		for at := dir; at != "."; at = path.Dir(at) {
			if name := strings.ToLower(path.Base(at)); strings.Contains(name, "requirements") || name == "reqs" {
				return path.Dir(at)
			}
		}
	}
	return dir
}

// below lists the projects nested in p, at any depth.
func (p *project) below() []*project {
	all := slices.Clone(p.children)
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].children...)
	}
	return all
}

// above lists the projects that p is nested in.
func (p *project) above() (all []*project) {
	for p = p.parent; p != nil; p = p.parent {
		all = append(all, p)
	}
	return all
}

// kin lists the projects whose source can bear on the packages of p, itself included.
func (p *project) kin() []*project {
	return slices.Concat(p.above(), []*project{p}, p.below())
}

func (p *project) lists(name string) bool {
	if p.listed == nil {
		p.listed = map[string]bool{}
		for _, lockfile := range p.lockfiles {
			for i := range lockfile.Packages {
				p.listed[lockfile.Packages[i].Name] = true
			}
		}
	}
	return p.listed[name]
}

func (p *project) importsBeginning(beginning string) []string {
	if p.byBeginning == nil {
		p.byBeginning = map[string][]string{}
		for name := range p.imports {
			for part := range beginnings(name, p.family.separator) {
				p.byBeginning[part] = append(p.byBeginning[part], name)
			}
		}
	}
	return p.byBeginning[beginning]
}
