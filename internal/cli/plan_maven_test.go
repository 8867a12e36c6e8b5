package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestMavenPlanEditsWhatSetsTheVersion(t *testing.T) {
	t.Parallel()
	id := func(artifact, version string) string {
		return strings.Replace("<groupId>org.example</groupId><artifactId>"+artifact+"</artifactId>\n<version>"+version+"</version>", "\n<version></version>", "", 1)
	}
	needs := func(ids ...string) string {
		return "<dependencies>\n<dependency>" + strings.Join(ids, "</dependency>\n<dependency>") + "</dependency>\n</dependencies>\n"
	}
	manages := func(id string) string { return "<dependencyManagement>" + needs(id) + "</dependencyManagement>\n" }
	pom := func(id, body string) string { return "<project>" + id + "\n" + body + "</project>\n" }

	var releases []registrytest.Release
	for i, leaky := range []string{"1.0.0", "1.6.0", "1.7.0"} {
		v := fmt.Sprintf("2.%d", i)
		releases = append(releases, []registrytest.Release{
			{Ecosystem: model.Maven, Name: "org.example:leaky", Version: leaky},
			{Ecosystem: model.Maven, Name: "org.example:middle", Version: v, Dependencies: map[string]string{"org.example:leaky": leaky}},
			{Ecosystem: model.Maven, Name: "org.example:stuck", Version: v, Dependencies: map[string]string{"org.example:leaky": "1.0.0"}},
			{Ecosystem: model.Maven, Name: "org.example:platform", Version: v, Files: files{"pom.xml": pom(id("platform", v), manages(id("leaky", leaky)))}},
		}...)
	}
	s, app := newServices(t, leakyAdvisories(t), releases...), id("app", "1")
	module := "<parent>" + app + "</parent>\n" + needs(id("leaky", "${v}"))
	stuck := needs(id("stuck", "2.0"))
	for want, tree := range map[string]files{
		"bump org.example:leaky 1.6.0 | pom.xml:4 <v>1.6.0</v>": {
			"pom.xml":   pom(app, "<modules><module>a</module><module>b</module></modules>\n<properties><v>1.0.0</v></properties>\n"),
			"a/pom.xml": pom(id("a", "1"), module), "b/pom.xml": pom(id("b", "1"), module),
		},
		"bump org.example:platform 2.1 | pom.xml:4 <version>2.1</version>": {
			"pom.xml": pom(app, "<parent>"+id("platform", "2.0")+"</parent>\n"+needs(id("leaky", ""))),
		},
		"bump org.example:platform 2.1 | pom.xml:5 <version>2.1</version>": {
			"pom.xml": pom(app, manages(id("platform", "2.0")+"<type>pom</type><scope>import</scope>")+stuck),
		},
		"bump org.example:middle 2.1 | pom.xml:5":                       {"pom.xml": pom(app, needs(id("middle", "2.0")))},
		"override org.example:leaky 1.6.0 | pom.xml:3 <dependencyManag": {"pom.xml": pom(app, stuck)},
		"override org.example:leaky 1.6.0 | pom.xml:4 <dependency>":     {"pom.xml": pom(app, manages(id("other", "1"))+stuck)},
	} {
		o := planTrial{newUser(t), tree.Dir(t), s.flags()}.follow()
		testkit.Contains(t, strings.Join(stepLines(o.before), "\n"), want)
		testkit.Equal(t, len(o.before.Upgrades), 1)
		testkit.Equal(t, o.promised, len(o.before.Findings))
		testkit.Equal(t, o.after.Findings, nil)
	}
}

func TestMavenPlanWeighsWhatABumpBrings(t *testing.T) {
	t.Parallel()
	db := leakyAdvisories(t)
	files{"OTHER-1.json": `{"id": "OTHER-1", "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": "Maven", "name": "org.example:other"},
		"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "2"}]}]}]}`}.Write(t, db)
	release := func(artifact, version string, needs map[string]string) registrytest.Release {
		return registrytest.Release{Ecosystem: model.Maven, Name: "org.example:" + artifact, Version: version, Dependencies: needs}
	}
	for newest, want := range map[string]struct{ to, caveat string }{
		"2": {"2.2", ""},
		"1": {"2.1", "It brings other advisories, in org.example:other@1: scan again afterwards."},
	} {
		s := newServices(t, db, release("leaky", "1.0.0", nil), release("other", "1", nil), release("other", "2", nil),
			release("middle", "2.0", map[string]string{"org.example:leaky": "1.0.0"}),
			release("middle", "2.1", map[string]string{"org.example:other": "1"}),
			release("middle", "2.2", map[string]string{"org.example:other": newest}))
		tree := files{"pom.xml": `<project><groupId>org.example</groupId><artifactId>app</artifactId><version>1</version><dependencies>
			<dependency><groupId>org.example</groupId><artifactId>middle</artifactId><version>2.0</version></dependency></dependencies></project>`}
		plan := planTrial{newUser(t), tree.Dir(t), s.flags()}.scan().Upgrades
		testkit.Equal(t, len(plan), 1)
		testkit.Equal(t, []string{plan[0].To, plan[0].Caveat}, []string{want.to, want.caveat})
	}
}

func TestGradlePlanEditsOrForces(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"dependencies { implementation 'org.example:leaky:1.0.0' }": "bump org.example:leaky 1.5.0 | a/build.gradle:1 org.example:leaky:1.5.0",
		"dependencies { implementation libs.middle }": "override org.example:leaky 1.5.0 | a/build.gradle:0 " +
			`configurations.all { resolutionStrategy.force("org.example:leaky:1.5.0") }`,
	} {
		tree := files{"gradlew": "", "a/build.gradle": script, "a/gradle.lockfile": "org.example:leaky:1.0.0=runtimeClasspath\nempty=\n"}
		got := newUser(t).scanOffline(tree.Dir(t), leakyAdvisories(t)).result()
		testkit.Equal(t, stepLines(got), []string{want + " | (cd ./a && ../gradlew dependencies --write-locks)"})
	}
}
