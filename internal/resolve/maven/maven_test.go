package maven

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/agent-audit/internal/testkit"
)

func TestOffline(t *testing.T) {
	const transitive = "transitive dependencies are not resolved offline"
	child := pomOf("app", parent("base@1"), needs(dep("x@${v}")))
	modules := tag("modules", tag("module", "app"), tag("module", "lib"))
	for name, c := range map[string]struct {
		files      testkit.Files
		want, says string
	}{
		"no dependencies": {testkit.Files{"app/pom.xml": pomOf("app@1", manages(bom("far@1")))}, "", ""},
		"parent above":    {testkit.Files{"app/pom.xml": child, "pom.xml": pomOf("base@1", sets("v", "1.6.0"))}, "x@1.6.0", transitive},
		"parent by coordinates": {
			testkit.Files{"app/pom.xml": child, "pom.xml": pomOf("other@1", sets("v", "9")), "base/pom.xml": pomOf("base@1", sets("v", "2"))}, "x@2", transitive},
		"parent by path": {testkit.Files{
			"app/pom.xml": pomOf("app", parent("base@1", tag("relativePath", `..\p\base.xml`)), needs(dep("x"))),
			"p/base.xml":  pomOf("base@1", manages(dep("x@3")))}, "x@3", transitive},
		"parent of another version": {testkit.Files{"app/pom.xml": child, "pom.xml": pomOf("base@2", sets("v", "9"))}, "", "parent org.example:base:1"},
		"no parent":                 {testkit.Files{"app/pom.xml": child}, "", "x:${v}: version unresolved"},
		"parent outside the tree": {
			testkit.Files{"app/pom.xml": pomOf("app", parent("base@1", tag("relativePath", "../..")))}, "", "Scan without --offline"},
		"child overrides": {testkit.Files{
			"app/pom.xml": pomOf("app", parent("base@1"), sets("v", "1.0.0")),
			"pom.xml":     pomOf("base@1", sets("v", "1.6.0"), needs(dep("x@${v}")))}, "x@1.0.0", transitive},
		"BOM from a repository": {testkit.Files{"app/pom.xml": pomOf("app@1", manages(bom("far@1")), needs(dep("x")))}, "", "BOM org.example:far:1"},
		"BOM in the tree": {testkit.Files{
			"app/pom.xml": pomOf("app@1", manages(bom("near@1")), needs(dep("x"))),
			"bom/pom.xml": pomOf("near@1", manages(dep("x@2")))}, "x@2", transitive},
		"sibling with dependencies": {testkit.Files{
			"pom.xml":     pomOf("base@${revision}", sets("revision", "5"), modules),
			"app/pom.xml": pomOf("app", parent("base@${revision}"), needs(dep("lib@${project.version}"))),
			"lib/pom.xml": pomOf("lib", parent("base@${revision}"), needs(dep("x@1"), dep("y@1", scope("test"))))}, "lib@5(local) x@1", transitive},
		"sibling whose version the command line sets": {testkit.Files{
			"pom.xml":     pomOf("base@${revision}", modules),
			"app/pom.xml": pomOf("app", parent("base@${revision}"), needs(dep("lib@${project.version}"))),
			"lib/pom.xml": pomOf("lib", parent("base@${revision}"))}, "lib@${revision}(local)", ""},
		"ranges": {
			testkit.Files{"app/pom.xml": pomOf("app@1", needs(dep("x@[1.1]"), dep("y@[1,3)"), dep("z@LATEST")))}, "x@1.1", "y:[1,3): the version is not pinned"},
		"property loop": {
			testkit.Files{"app/pom.xml": pomOf("app@1", tag("properties", tag("a", "${b}"), tag("b", "${a}")), needs(dep("x@${a}")))}, "", "circular"},
		"property bomb": {testkit.Files{"app/pom.xml": propertyBomb()}, "", "too long"},
		"qualifiers stay": {
			testkit.Files{"app/pom.xml": pomOf("app@1", needs(dep("x@1.5.0.Final"), dep("y@ 1.5.0-RC1\n")))}, "x@1.5.0.Final y@1.5.0-RC1", transitive},
	} {
		t.Run(name, func(t *testing.T) {
			graphs, problems := resolve(t, c.files, nil)
			testkit.Equal(t, graphs["app/pom.xml"].Path, "app/pom.xml")
			testkit.Equal(t, listing(graphs["app/pom.xml"]), c.want)
			testkit.Equal(t, problems["app/pom.xml"].Message == "", c.says == "")
			testkit.Contains(t, problems["app/pom.xml"].Message, c.says)
		})
	}
}

func TestSiblingsKeepTheirOwnOverrides(t *testing.T) {
	graphs, _ := resolve(t, testkit.Files{
		"pom.xml":   pomOf("base@1", sets("v", "1"), manages(dep("x@${v}"))),
		"a/pom.xml": pomOf("a", parent("base@1"), needs(dep("x"))),
		"b/pom.xml": pomOf("b", parent("base@1"), sets("v", "2"), needs(dep("x"))),
	}, nil)
	testkit.Equal(t, []string{listing(graphs["a/pom.xml"]), listing(graphs["b/pom.xml"])}, []string{"x@1", "x@2"})
}

func propertyBomb() string {
	list := []string{tag("p0", "1")}
	for i := range 40 {
		list = append(list, tag(fmt.Sprint("p", i+1), strings.Repeat(fmt.Sprintf("${p%d}", i), 10)))
	}
	return pomOf("app@1", tag("properties", list...), needs(dep("x@${p40}")))
}

func TestWhichFilesAreProjects(t *testing.T) {
	graphs, problems := resolve(t, testkit.Files{
		"pom.xml":       pomOf("root@1", tag("modules", tag("module", "lib/build.xml"), tag("module", "."), tag("module", "../out"))),
		"lib/build.xml": pomOf("lib@1"),
		"src/main/resources/archetype-resources/pom.xml": "#set($x = 1) <project>",
	}, nil)
	testkit.Equal(t, problems, nil)
	testkit.Equal(t, len(graphs), 2)
	testkit.Equal(t, graphs["lib/build.xml"].Path, "lib/build.xml")
}

func TestEncodingsGiveTheSameGraph(t *testing.T) {
	document := func(encoding, name string) string {
		return fmt.Sprintf("<?xml version=\"1.0\" encoding=%q?>\n", encoding) + pomOf("app@1", tag("name", name), "\n", needs(dep("x@1")))
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, mark).NewEncoder().String(document("UTF-16", "é"))
		testkit.Must(t, err)
		return text
	}
	for name, text := range map[string]string{
		"byte order mark and CRLF": "\ufeff" + strings.ReplaceAll(document("UTF-8", "é"), "\n", "\r\n"),
		"Latin-1":                  document("ISO-8859-1", "\xe9"),
		"Shift JIS":                document("Shift_JIS", "\x83\x5c"),
		"HTML entity":              document("UTF-8", "&oslash;"),
		"XML 1.1":                  strings.Replace(document("UTF-8", ""), "1.0", "1.1", 1),
		"UTF-16":                   utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 with no mark":      utf16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		t.Run(name, func(t *testing.T) {
			graphs, problems := resolve(t, testkit.Files{"pom.xml": text}, serve(t, leaves))
			testkit.Equal(t, problems, nil)
			if testkit.Equal(t, listing(graphs["pom.xml"]), "x@1"); !t.Failed() {
				testkit.Equal(t, graphs["pom.xml"].Packages[0].Line, 3)
			}
		})
	}
}

func TestDamagedFilesAreProblemsAndOthersSurvive(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "bad/pom.xml:1: not valid XML",
		"<project>\n<dependencies>\n":         "bad/pom.xml:3: not valid XML: the file ends",
		"<project>\n<a></b></project>":        "bad/pom.xml:2: not valid XML",
		"<project>\n<<<<<<< HEAD\n</project>": "bad/pom.xml:2: merge conflict",
		"<project/>\n<project/>":              "bad/pom.xml:2: not valid XML",
		"\n<html/>":                           "bad/pom.xml:2: not a POM",
		strings.Repeat("<project>", 1000):     "nested deeper",
		strings.Repeat(" ", maxPOMSize+1):     "larger than",
		`<!DOCTYPE p [<!ENTITY e SYSTEM "secret">]><project>&e;</project>`: "entity",
	} {
		graphs, problems := resolve(t, testkit.Files{"bad/pom.xml": text, "pom.xml": pomOf("app@1")}, nil)
		testkit.Contains(t, problems["bad/pom.xml"].String(), want)
		testkit.Equal(t, len(graphs), 1)
	}
}

func FuzzResolve(f *testing.F) {
	for _, rule := range rules {
		f.Add(pomOf("app@1", rule.project), pomOf("base@1", rule.repo["a@1"], tag("modules", tag("module", "app"))))
	}
	f.Add(propertyBomb(), pomOf("x@1", parent("x@1"), movedTo("y")))
	f.Fuzz(func(t *testing.T, app, base string) {
		graphs, problems := resolve(t, testkit.Files{"app/pom.xml": app, "pom.xml": base}, nil)
		graph, read := graphs["app/pom.xml"]
		if !read && problems["app/pom.xml"].Message == "" {
			t.Error("neither read nor named")
		}
		for _, p := range graph.Packages {
			if p.Line < 1 || p.Version == "" || p.Source == "" && unexpanded(p.Version) {
				t.Errorf("listed %+v", p)
			}
		}
	})
}
