package usage

import (
	"fmt"
	"path"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

func (g *graph) usage(f *model.Finding) model.Usage {
	if f.Ecosystem == model.Go && f.Package == model.Stdlib {
		return g.standardLibrary(f)
	}
	if g.project.sources == 0 {
		if len(g.project.blind) > 0 {
			return g.project.blind[0].usage()
		}
		return doubt{reason: "no " + g.project.family.name + " source belongs to this dependency file"}.usage()
	}
	if g.uses == nil {
		g.attribute()
	}
	node, found := g.index[f.Release()]
	if !found {
		return doubt{reason: "the dependency file does not list this version"}.usage()
	}
	if _, done := g.answers[node]; !done {
		g.answers[node] = g.judge(node)
	}
	return g.answers[node]
}

func (d doubt) usage() model.Usage {
	usage := model.Usage{Level: model.UnknownUsage, Reason: d.reason}
	if d.at.line > 0 {
		usage.Evidence = []model.Evidence{d.at.evidence()}
	}
	return usage
}

func (g *graph) judge(target int) model.Usage {
	chain := g.chain(target)
	var through []int
	testsOnly := true
	for _, node := range chain {
		if places := g.uses[node].places; len(places) > 0 {
			through, testsOnly = append(through, node), testsOnly && places[0].test
		}
	}

	var usage model.Usage
	switch {
	case len(through) > 0 && through[0] == target:
		usage = model.Usage{Level: model.Imported, Evidence: g.evidence(through[:1])}
	case len(through) > 0 && g.hasEdges:
		usage = g.indirect(through)
	case len(through) > 0:
		usage = g.withoutEdges().usage()
	default:
		usage.Level = model.NotImported
		if d, found := g.doubt(chain, func(*model.Package) bool { return true }); found {
			usage = d.usage()
		}
	}
	if testsOnly && (usage.Level == model.Imported || usage.Level == model.Indirect) {
		_, doubted := g.doubt(chain, func(p *model.Package) bool { return p.Scope != model.Dev })
		usage.TestsOnly = !doubted
	}
	if g.listFiles {
		usage.Files = g.files(chain)
	}
	return usage
}

// chain lists a package and then, nearest first, all that lead to it. Without edges, any package may.
func (g *graph) chain(target int) []int {
	if g.hasEdges {
		chain, _ := g.tracer.Ancestors(target)
		return chain
	}
	chain := []int{target}
	for node := range g.Packages {
		if node != target && (g.Packages[node].Scope != model.Dev || g.Packages[target].Scope == model.Dev || len(g.uses[node].places) > 0) {
			chain = append(chain, node)
		}
	}
	return chain
}

// indirect names the direct dependencies among through, or all when the source imports only undeclared ones.
func (g *graph) indirect(through []int) model.Usage {
	if direct := slices.DeleteFunc(slices.Clone(through), func(node int) bool { return !g.Packages[node].Direct }); len(direct) > 0 {
		through = direct
	}
	slices.SortStableFunc(through, func(a, b int) int { return g.uses[a].places[0].remoteness() - g.uses[b].places[0].remoteness() })
	usage := model.Usage{Level: model.Indirect, Evidence: g.evidence(through)}
	for _, node := range through {
		if name := g.Packages[node].Name; !slices.Contains(usage.Through, name) {
			usage.Through = append(usage.Through, name)
		}
	}
	return usage
}

// evidence takes from each package in turn, so that the first place is of the first package.
func (g *graph) evidence(nodes []int) (list []model.Evidence) {
	for round := range maxEvidence {
		for _, node := range nodes {
			if places := g.uses[node].places; round < len(places) && len(list) < maxEvidence && !slices.Contains(list, places[round].evidence()) {
				list = append(list, places[round].evidence())
			}
		}
	}
	return list
}

func (g *graph) withoutEdges() doubt {
	return doubt{reason: "no import of it was found, but " + path.Base(g.Path) + " does not say which packages need it"}
}

// doubt finds the most telling reason why a package of the chain may be in use, unseen.
func (g *graph) doubt(chain []int, matters func(*model.Package) bool) (doubt, bool) {
	target, family := chain[0], g.project.family
	chain = slices.DeleteFunc(slices.Clone(chain), func(node int) bool { return !matters(&g.Packages[node]) })
	if len(chain) == 0 {
		return doubt{}, false
	}
	unseen := slices.DeleteFunc(slices.Clone(chain), func(node int) bool {
		return node != target && !g.Packages[node].Direct && g.hasEdges
	})
	for _, node := range unseen {
		if lists := g.mentions(node); len(lists) > 0 {
			if at := slices.MinFunc(lists, func(a, b []place) int { return comparePlaces(a[0], b[0]) })[0]; !at.test || len(g.uses[node].places) == 0 {
				return doubt{fmt.Sprintf("%s is named at %s:%d, which may load or run it", g.Packages[node].Name, at.file.path, at.line), at}, true
			}
		}
	}
	for _, node := range unseen {
		if name := g.Packages[node].Name; family.selfWiring(name) {
			return doubt{reason: name + " is of a kind that is loaded or run without an import"}, true
		}
	}
	for _, node := range chain {
		if at := g.uses[node].elsewhere; at != nil && len(g.uses[node].places) == 0 {
			return doubt{fmt.Sprintf("%s:%d imports %s, though probably another copy", at.file.path, at.line, g.Packages[node].Name), *at}, true
		}
	}
	if len(g.blind) > 0 {
		return g.blind[0], true
	}
	if !slices.ContainsFunc(chain, func(node int) bool { return g.Packages[node].Direct }) || !g.hasEdges && len(g.project.lockfiles) > 1 {
		return g.withoutEdges(), true
	}
	for _, node := range chain {
		if family.unsure != nil && len(g.uses[node].places) == 0 {
			if reason := family.unsure(g, &g.Packages[node]); reason != "" {
				return doubt{reason: reason}, true
			}
		}
	}
	return doubt{}, false
}

// mentions lists where strings and configuration name a package, by word and project. Scripts often lie above a project.
func (g *graph) mentions(node int) (lists [][]place) {
	for _, word := range g.words[node] {
		if g.isOwnModule(word) && g.certain[word] == nil {
			continue
		}
		for p := g.project; p != nil; p = p.parent {
			if places := p.mentions[word]; len(places) > 0 {
				lists = append(lists, places)
			}
		}
	}
	return lists
}

// files lists every file that imports or names one of the packages. Equal lists are made once.
func (g *graph) files(chain []int) []string {
	target := chain[0]
	used := slices.DeleteFunc(slices.Clone(chain), func(node int) bool {
		return len(g.uses[node].places) == 0 && (node != target && !g.Packages[node].Direct || len(g.mentions(node)) == 0)
	})
	slices.Sort(used)
	key := fmt.Sprint(used)
	if _, done := g.lists[key]; !done {
		var places []place
		for _, node := range used {
			places = append(append(places, g.uses[node].places...), slices.Concat(g.mentions(node)...)...)
		}
		for _, d := range g.blind {
			if d.at.file != nil {
				places = append(places, d.at)
			}
		}
		g.lists[key] = paths(places)
	}
	return g.lists[key]
}

// standardLibrary looks for the packages that the advisory names. Any module may use them too.
func (g *graph) standardLibrary(f *model.Finding) model.Usage {
	places := g.symbolImports(f)
	if len(places) == 0 {
		return doubt{reason: "no import of the flawed packages was found, but any module may use the standard library"}.usage()
	}
	return model.Usage{Level: model.Imported, Files: paths(places), Evidence: evidence(places)}
}
