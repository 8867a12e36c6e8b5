package upgrade

import (
	goversion "go/version"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/org/agent-audit/internal/model"
)

// goRaise is a required module and the version that it should at least have.
type goRaise struct {
	*flawed
	target
	// needs is the target's go.mod, if the proxy gave it.
	needs *modfile.File
}

func planGo(p *project) []step {
	var steps []step
	var raises []*goRaise
	for _, f := range p.flawed {
		// An +incompatible version is another major version under the same path. A module that has gone on without them has left them behind.
		listing := p.published(f.Name)
		incompatible := semver.Build(f.Version) != "" || listing != nil && semver.Build(listing.Latest) != ""
		t, ok := p.smallest(f, func(v string) bool { return incompatible || semver.Build(v) == "" })
		switch {
		case !ok:
		case f.Name == model.Stdlib:
			s := p.stepTo(model.Bump, f, t)
			s.Command = p.command(goEdit(p.lockfile.Path, "-toolchain=go"+strings.TrimPrefix(t.version, "v")))
			// Later steps may need a still newer Go, which this one must not undo.
			s.leads, s.Breaking = true, false
			steps = append(steps, s)
		case module.Check(f.Name, t.version) != nil:
		default:
			if s, replaced := p.goReplaceStep(f, t); replaced {
				steps = append(steps, s)
			} else {
				raises = append(raises, &goRaise{f, t, p.goMod(f.Name, t.version)})
			}
		}
	}
	raises = p.foldGoRaises(raises)
	tidy := p.goTidy()
	for _, r := range raises {
		s := p.stepTo(model.Refresh, r.flawed, r.target)
		if r.Direct {
			s.Method = model.Bump
		}
		// The Go team keeps these compatible, although they stay at v0. x/exp makes no such promise.
		if strings.HasPrefix(r.Name, "golang.org/x/") && !strings.HasPrefix(r.Name, "golang.org/x/exp") {
			s.Breaking = false
		}
		raise := []string{"go", "get", r.Name + "@" + r.version}
		if len(raises) > 1 {
			// If another step has taken the module higher, go get would downgrade both. This only sets a minimum.
			raise = goEdit("go.mod", "-require="+r.Name+"@"+r.version)
		}
		s.Command = p.command(append([][]string{raise}, tidy...)...)
		if r.needs != nil && r.needs.Go != nil && goversion.Compare("go"+r.needs.Go.Version, "go1.21") >= 0 {
			if own := p.readGoFile(p.lockfile.Path).Go; own != nil && goversion.Compare("go"+r.needs.Go.Version, "go"+own.Version) > 0 {
				s.warn("It needs Go " + r.needs.Go.Version + " and raises the go line.")
			}
		}
		steps = append(steps, s)
	}
	return steps
}

// foldGoRaises drops each raise that another one brings with it, and credits that one.
func (p *project) foldGoRaises(raises []*goRaise) []*goRaise {
	byName := map[string]*goRaise{}
	for _, r := range raises {
		byName[r.Name] = r
	}
	// What requires most goes first, so that it is not itself folded after it has taken others in.
	requires := func(r *goRaise) []*modfile.Require {
		if r.needs == nil {
			return nil
		}
		return r.needs.Require
	}
	slices.SortStableFunc(raises, func(a, b *goRaise) int { return len(requires(b)) - len(requires(a)) })
	for _, r := range raises {
		if byName[r.Name] == nil {
			continue
		}
		for _, require := range requires(r) {
			other := byName[require.Mod.Path]
			if other == nil || other == r || semver.Compare(require.Mod.Version, other.version) < 0 {
				continue
			}
			if len(p.judge(other.flawed, require.Mod.Version).left) <= len(other.left) {
				r.clears = slices.Concat(r.clears, other.clears)
				delete(byName, other.Name)
			}
		}
	}
	return slices.DeleteFunc(raises, func(r *goRaise) bool { return byName[r.Name] == nil })
}

// goReplaceStep moves a module whose version a replace directive sets: raising the requirement would do nothing.
func (p *project) goReplaceStep(f *flawed, t target) (s step, replaced bool) {
	file := f.findings[0].Path()
	replace := p.goReplacesIn(file)[f.Line]
	if replace == nil || replace.New.Path != f.Name {
		return s, false
	}
	s = p.stepTo(model.Bump, f, t)
	edit := goEdit(file, "-replace="+replace.Old.String()+"="+f.Name+"@"+t.version)
	if s.Command = p.command(append([][]string{edit}, p.goTidy()...)...); file != p.lockfile.Path {
		s.Command = commandIn(path.Dir(file), edit) + " && " + p.command(p.goTidy()...)
	}
	s.warn("A replace directive sets this version; check why it was held.")
	return s, true
}

// goReplacesIn gives a file's replace directives by line, unless none of them can set a version.
func (p *project) goReplacesIn(file string) map[int]*modfile.Replace {
	if p.goReplaces[file] == nil {
		p.goReplaces[file] = map[int]*modfile.Replace{}
		if slices.ContainsFunc(p.lines(file), func(line string) bool {
			_, to, replaces := strings.Cut(line, "=>")
			return replaces && !strings.HasPrefix(to, " .")
		}) {
			for _, replace := range p.readGoFile(file).Replace {
				p.goReplaces[file][replace.Syntax.Start.Line] = replace
			}
		}
	}
	return p.goReplaces[file]
}

func goEdit(file, flag string) []string {
	if path.Base(file) == "go.work" {
		return []string{"go", "work", "edit", flag}
	}
	return []string{"go", "mod", "edit", flag}
}

// goTidy brings go.sum, and the vendor folder if there is one, in line with go.mod.
func (p *project) goTidy() [][]string {
	commands := [][]string{{"go", "mod", "tidy"}}
	if _, err := fs.Stat(p.tree, path.Join(path.Dir(p.lockfile.Path), "vendor", "modules.txt")); err == nil {
		commands = append(commands, []string{"go", "mod", "vendor"})
	}
	return commands
}

// readGoFile gives the directives of a go.mod, or the replacements of a go.work. Any other file has none.
func (p *project) readGoFile(name string) *modfile.File {
	if p.goFiles == nil {
		p.goFiles = map[string]*modfile.File{}
	}
	if p.goFiles[name] == nil {
		p.goFiles[name] = p.parseGoFile(name)
	}
	return p.goFiles[name]
}

func (p *project) parseGoFile(name string) *modfile.File {
	if path.Base(name) == "go.sum" {
		return &modfile.File{}
	}
	text := []byte(p.file(name).text)
	if file, err := modfile.Parse(name, text, nil); err == nil {
		return file
	}
	if work, err := modfile.ParseWork(name, text, nil); err == nil {
		return &modfile.File{Replace: work.Replace}
	}
	return &modfile.File{}
}

func (p *project) goMod(name, version string) *modfile.File {
	if p.published(name) == nil {
		return nil
	}
	file, err := p.registry.GoMod(p.ctx, name, version)
	if p.fail(name, err); err != nil {
		return nil
	}
	return file
}
