package maven

import (
	"maps"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func profileOf(id, activation string, content ...string) string {
	return tag("profile", append([]string{tag("id", id), tag("activation", activation)}, content...)...)
}

func movedTo(label string) string {
	return tag("distributionManagement", tag("relocation", named(label)))
}

// leaves are published in every case.
var leaves = published{"x@1": "", "x@2": "", "x@3": "", "y@1": "", "y@2": "", "z@1": ""}

// declaredTwice is a project that Maven builds up to 3.9, and refuses from 3.10 on.
const declaredTwice = "the later of two declarations wins"

var rules = map[string]struct {
	project string
	repo    published
	want    string
}{
	"nearest wins": {
		needs(dep("a@1"), dep("b@1")),
		published{"a@1": needs(dep("c@1")), "c@1": needs(dep("x@2")), "b@1": needs(dep("x@1"))}, "a@1 b@1 c@1 x@1"},
	"first wins at equal depth and the loser brings nothing": {
		needs(dep("a@1"), dep("b@1")),
		published{"a@1": needs(dep("x@1")), "b@1": needs(dep("x@4")), "x@4": needs(dep("y@1"))}, "a@1 b@1 x@1"},
	declaredTwice: {needs(dep("x@2"), dep("x@1")), nil, "x@1"},
	"the later of two published declarations wins": {needs(dep("a@1")), published{"a@1": needs(dep("x@2"), dep("x@1"))}, "a@1 x@1"},
	"cycle": {needs(dep("a@1")), published{"a@1": needs(dep("b@1")), "b@1": needs(dep("a@1"))}, "a@1 b@1"},
	"test, provided and optional are not passed on": {
		needs(dep("a@1", scope("provided"), tag("optional", "true"))),
		published{"a@1": needs(dep("x@1", scope("test")), dep("y@1", scope("provided")), dep("z@1", tag("optional", "true")), dep("b@1", scope("runtime"))), "b@1": ""},
		"a@1 b@1"},
	"a loser widens the scope of the winner and its children": {
		needs(dep("a@1", scope("test")), dep("b@1")),
		published{"a@1": needs(dep("c@1"), dep("y@1")), "b@1": needs(dep("c@2")), "c@1": needs(dep("x@1")), "c@2": ""},
		"a@1(dev) b@1 c@1 x@1 y@1(dev)"},
	"a direct scope is not widened": {needs(dep("a@1"), dep("x@1", scope("test"))), published{"a@1": needs(dep("x@2"))}, "a@1 x@1(dev)"},
	"management overrules transitive versions, not direct ones": {
		manages(dep("x@3"), dep("y@2")) + needs(dep("a@1"), dep("y@1")), published{"a@1": needs(dep("x@1"))}, "a@1 x@3 y@1"},
	"managed scopes": {
		manages(dep("x@1", scope("test")), dep("y@1", scope("compile"))) + needs(dep("a@1"), dep("b@1", scope("test"))),
		published{"a@1": needs(dep("x@1")), "b@1": needs(dep("y@1"))}, "a@1 b@1(dev) x@1(dev) y@1"},
	"a dependency's management ends with its own dependencies": {
		needs(dep("a@1")), published{"a@1": manages(dep("b@1"), dep("x@3")) + needs(dep("b")), "b@1": needs(dep("x@1"))}, "a@1 b@1 x@1"},
	"exclusions reach down but not across": {
		needs(dep("a@1", without("x")), dep("b@1", without("*")), dep("d@1")),
		published{"a@1": needs(dep("c@1")), "c@1": needs(dep("x@1")), "b@1": needs(dep("y@1")), "d@1": needs(dep("e@1")), "e@1": needs(dep("x@2"))},
		"a@1 b@1 c@1 d@1 e@1 x@2"},
	"managed exclusions add to declared ones": {
		manages(dep("a@1", without("x")), dep("b@1", without("z"))) + needs(dep("a", without("y"))),
		published{"a@1": needs(dep("x@1"), dep("y@1"), dep("b@1")), "b@1": needs(dep("z@1"))}, "a@1 b@1"},
	"nested BOMs, own entries first, then the first import": {
		manages(bom("outer@1"), bom("late@1"), dep("y@2")) + needs(dep("x"), dep("y")),
		published{"outer@1": isPOM + manages(bom("inner@1"), dep("y@1")), "inner@1": isPOM + manages(dep("x@1")), "late@1": isPOM + manages(dep("x@2"))},
		"x@1 y@2"},
	"a child's property overrules a parent's, not a BOM's": {
		parent("base@1") + sets("v", "2") + needs(dep("y")),
		published{"base@1": isPOM + sets("v", "1") + manages(bom("set@1")) + needs(dep("x@${v}")), "set@1": isPOM + sets("v", "1") + manages(dep("y@${v}"))},
		"x@2 y@1"},
	"a range takes the highest": {needs(dep("x@[1,3)"), dep("y@[1]")), nil, "x@2 y@1"},
	"a range beats a nearer version outside it": {
		needs(dep("x@4"), dep("a@1")), published{"a@1": needs(dep("x@[1,2]")), "x@4": needs(dep("y@1"))}, "a@1 x@2"},
	"a nearer version inside a range stays": {needs(dep("x@1"), dep("a@1")), published{"a@1": needs(dep("x@[1,)"))}, "a@1 x@1"},
	"ranges intersect":                      {needs(dep("x@[1,)"), dep("a@1")), published{"a@1": needs(dep("x@(,2]"))}, "a@1 x@2"},
	"relocation":                            {needs(dep("old@1")), published{"old@1": movedTo("a"), "a@1": needs(dep("x@1"))}, "a@1 x@1"},
	"a relocated artifact competes under its new name": {
		needs(dep("x@2"), dep("a@1")), published{"a@1": needs(dep("old@1")), "old@1": movedTo("x")}, "a@1 x@2"},
	"a relocated artifact is excluded under its new name": {
		needs(dep("a@1", without("x"))), published{"a@1": needs(dep("old@1")), "old@1": movedTo("x")}, "a@1"},
	"classifiers do not compete": {
		needs(dep("x@1"), dep("x@2", tag("type", "test-jar"), scope("test")), dep("a@1", scope("test"))),
		published{"a@1": needs(dep("x@3", tag("classifier", "tests")))}, "a@1(dev) x@1 x@2(dev)"},
	"a war keeps its dependencies": {needs(dep("a@1", tag("type", "war"))), published{"a@1": needs(dep("x@1"))}, "a@1"},
	"system scope has no POM":      {needs(dep("a@1", scope("system"), tag("systemPath", "/a.jar"))), nil, "a@1"},
	"profiles by JDK, system and property": {
		tag("profiles",
			profileOf("new", tag("jdk", "[21,)"), needs(dep("x@2"))),
			profileOf("old", tag("jdk", "1.8"), needs(dep("x@1"))),
			profileOf("unix", tag("os", tag("family", "!windows")), needs(dep("y@1"))),
			profileOf("both", tag("jdk", "!1.8")+tag("property", tag("name", "release")), needs(dep("y@2"))),
			profileOf("unset", tag("property", tag("name", "!release")), needs(dep("a@1"))),
			profileOf("default", tag("activeByDefault", "true"), needs(dep("z@1")))),
		published{"a@1": ""}, "a@1 x@2 y@1"},
	"profiles by default and by file": {
		needs(dep("a@1")) + tag("profiles",
			profileOf("there", tag("file", tag("exists", "${basedir}/pom.xml")), needs(dep("y@1"))),
			profileOf("gone", tag("file", tag("missing", "pom.xml")), needs(dep("z@1")))),
		published{"a@1": sets("v", "1") + needs(dep("x@${v}")) + tag("profiles", profileOf("default", tag("activeByDefault", "true"), sets("v", "2")))},
		"a@1 x@2 y@1"},
}

func withLeaves(repo published) published {
	all := maps.Clone(leaves)
	maps.Copy(all, repo)
	return all
}

func TestRulesOfResolution(t *testing.T) {
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			graphs, problems := resolve(t, testkit.Files{"pom.xml": pomOf("app@1", rule.project)}, serve(t, withLeaves(rule.repo)))
			testkit.Equal(t, problems, nil)
			testkit.Equal(t, listing(graphs["pom.xml"]), rule.want)
		})
	}
}

func TestWhatTheRepositoryWithholdsIsNamed(t *testing.T) {
	declared := tag("repositories", tag("repository", tag("url", "https://registry.example")))
	for name, c := range map[string]struct {
		project string
		repo    published
		want    string
		says    []string
	}{
		"throttled BOM": {
			manages(bom("outer@1"), bom("late@1")) + needs(dep("x"), dep("a@1")),
			published{"outer@1": manages(bom("inner@1")), "inner@1": "429", "late@1": manages(dep("x@2")), "a@1": needs(dep("y@1"))},
			"a@1", []string{"BOM org.example:inner:1", "429", "version unresolved for 1 of"}},
		"missing POM":         {needs(dep("a@1"), dep("x@1")), nil, "a@1 x@1", []string{"org.example:a:1: not found", "--maven-repository"}},
		"declared repository": {declared + needs(dep("a@1")), nil, "a@1", []string{"never asked", "input maven-repository"}},
		"web page":            {needs(dep("a@1")), published{"a@1": "html"}, "a@1", []string{"org.example:a:1", "not a POM"}},
		"broken POM":          {needs(dep("a@1")), published{"a@1": "<dependencies>"}, "a@1", []string{"org.example:a:1", "not valid XML"}},
		"missing grandparent": {needs(dep("a@1")), published{"a@1": parent("gone@1")}, "a@1", []string{"org.example:a:1: parent org.example:gone:1"}},
		"parent loop":         {parent("a@1"), published{"a@1": parent("b@1"), "b@1": parent("a@1")}, "", []string{"loop"}},
		"relocation loop":     {needs(dep("a@1")), published{"a@1": movedTo("b"), "b@1": movedTo("a")}, "", []string{"loop"}},
		"empty range":         {needs(dep("x@[7,)")), nil, "", []string{"org.example:x:[7,)", "no published version"}},
		"ranges in conflict":  {needs(dep("x@[1]"), dep("a@1")), published{"a@1": needs(dep("x@[2,)"))}, "a@1", []string{"[1] and [2,)"}},
		"no borrowed version": {needs(dep("x@${v}"), dep("a@1")), published{"a@1": needs(dep("x@1"))}, "a@1", []string{"org.example:x:${v}"}},
		"path in a version":   {needs(dep("x@../../y/1")), nil, "x@../../y/1", []string{"not valid Maven coordinates"}},
	} {
		t.Run(name, func(t *testing.T) {
			graphs, problems := resolve(t, testkit.Files{"pom.xml": pomOf("app@1", c.project)}, serve(t, withLeaves(c.repo)))
			testkit.Equal(t, listing(graphs["pom.xml"]), c.want)
			testkit.Contains(t, problems["pom.xml"].Message, c.says...)
		})
	}
}

func TestBOMsThatImportEachOtherEnd(t *testing.T) {
	repo := serve(t, withLeaves(published{"a@1": manages(bom("b@1")), "b@1": manages(bom("a@1"), dep("x@1"))}))
	graphs, _ := resolve(t, testkit.Files{"pom.xml": pomOf("app@1", manages(bom("a@1")), needs(dep("x")))}, repo)
	testkit.Equal(t, listing(graphs["pom.xml"]), "x@1")
}

func TestLinesEdgesAndDeclarations(t *testing.T) {
	repo := serve(t, withLeaves(published{
		"base@1": sets("y.v", "1") + manages(dep("y@${y.v}"), dep("z@1")) + needs(dep("given@1")),
		"set@1":  manages(dep("x@2"), dep("b@1")), "a@1": needs(dep("x@1"), dep("z@9"), dep("free@1")),
		"b@1": "", "c@1": "", "d@1": "", "given@1": "", "free@1": "",
	}))
	graphs, problems := resolve(t, testkit.Files{
		"pom.xml": pomOf("root@1", parent("base@1"), sets("d.v", "1"), manages(bom("set@1"))),
		"app/pom.xml": pomOf("app@1",
			"\n", parent("root@1"), // 2
			"\n<properties>\n<y.v>${real}</y.v>\n<real>2</real></properties>", // 5
			"\n", manages(dep("c@1")), // 6
			"\n<dependencies><dependency>", named("a"), "\n<version>1</version></dependency>", // 7, 8
			"\n", dep("b"), "\n", dep("c"), "\n", dep("y"), // 9, 10, 11
			"\n<dependency>", named("d"), "\n<version>${d.v}</version></dependency></dependencies>"), // 12, 13
	}, repo)
	testkit.Equal(t, problems, nil)
	type fact struct {
		Line           int
		Direct         bool
		File, SetterIs string
	}
	packages, got := graphs["app/pom.xml"].Packages, map[string]fact{}
	for _, p := range packages {
		f := fact{Line: p.Line, Direct: p.Direct}
		for _, d := range p.Declarations {
			f.File, f.SetterIs = f.File+d.Manifest, d.Setter
		}
		got[p.Label()[len(group)+1:]] = f
	}
	testkit.Equal(t, got, map[string]fact{
		"a@1":     {8, true, "app/pom.xml", ""},
		"b@1":     {9, true, "pom.xml", "bom:org.example:set:1"},
		"c@1":     {6, true, "app/pom.xml", ""},
		"d@1":     {13, true, "pom.xml", "property:d.v"},
		"y@2":     {5, true, "app/pom.xml", "property:real"},
		"given@1": {2, true, "pom.xml", "parent:org.example:base:1"},
		"x@2":     {7, false, "pom.xml", "bom:org.example:set:1"},
		"z@1":     {7, false, "pom.xml", "parent:org.example:base:1"},
		"free@1":  {7, false, "", ""},
	})
	paths, _ := model.NewTracer(packages).Explain(len(packages)-1, 5)
	testkit.Equal(t, paths, [][]string{{"org.example:a@1", "org.example:z@1"}})
}

func TestEachPOMIsFetchedOnceAcrossModulesAndEdits(t *testing.T) {
	repo := serve(t, withLeaves(published{"a@1": needs(dep("x@1")), "a@2": needs(dep("x@1"), dep("y@1"))}))
	files := testkit.Files{"one/pom.xml": pomOf("one@1", needs(dep("a@1"))), "two/pom.xml": pomOf("two@1", needs(dep("a@1")))}
	resolver, poms := &Resolver{Repository: repo}, []string{"one/pom.xml", "two/pom.xml"}
	resolver.Resolve(t.Context(), mapFS(files), poms)
	files["two/pom.xml"] = pomOf("two@1", needs(dep("a@2")))
	lockfiles, _ := resolver.Resolve(t.Context(), mapFS(files), poms, "two/pom.xml")
	testkit.Equal(t, len(lockfiles), 1)
	testkit.Equal(t, listing(lockfiles[0]), "a@2 x@1 y@1")
	testkit.Equal(t, repo.asked, map[string]int{"a-1.pom": 1, "a-2.pom": 1, "x-1.pom": 1, "y-1.pom": 1})
}

func TestExamplesAskNoRepository(t *testing.T) {
	repo := serve(t, leaves)
	graphs, _ := resolve(t, testkit.Files{"examples/pom.xml": pomOf("demo@1", parent("base@1"), needs(dep("x@1"), dep("y@[1,)")))}, repo)
	testkit.Equal(t, listing(graphs["examples/pom.xml"]), "x@1")
	testkit.Equal(t, repo.asked, nil)
}

func TestOnlyTheReactorHidesAPublishedArtifact(t *testing.T) {
	files := testkit.Files{
		"app/pom.xml":      pomOf("app@1", needs(dep("a@1"), dep("inhouse@1"))),
		"stub/pom.xml":     pomOf("a@1"),
		"inhouse/pom.xml":  pomOf("inhouse@1", needs(dep("y@1"))),
		"examples/pom.xml": pomOf("x@1"),
	}
	graphs, problems := resolve(t, files, serve(t, withLeaves(published{"a@1": needs(dep("x@1"))})))
	testkit.Equal(t, problems, nil)
	testkit.Equal(t, listing(graphs["app/pom.xml"]), "a@1 inhouse@1(local) x@1 y@1")
	graphs, _ = resolve(t, files, nil)
	testkit.Equal(t, listing(graphs["app/pom.xml"]), "a@1 inhouse@1 y@1")
}
