package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// Faults that users of other scanners have reported, from the dependency file to the finding.

func TestFieldCase14GoOrdersPseudoVersions(t *testing.T) {
	t.Parallel()
	db := osvtest.Dir(t,
		osvtest.Record{Ecosystem: model.Go, ID: "P", Name: "example.com/p", Fixed: "0.0.0-20240601000000-bbbbbbbbbbbb"},
		osvtest.Record{Ecosystem: model.Go, ID: "Q", Name: "example.com/q", Fixed: "4.2.0"},
		osvtest.Record{Ecosystem: model.Go, ID: "L", Name: "example.com/leaky", Fixed: "1.5.0"})
	dir := files{"go.mod": `module example.com/app
go 1.22
require (
	example.com/p v0.0.0-20240101000000-aaaaaaaaaaaa
	example.com/q v4.2.0+incompatible
	example.com/leaky v0.0.0-20260101000000-cccccccccccc
)
`}.Dir(t)
	testkit.Equal(t, newUser(t).scanOffline(dir, db).findings(), []string{
		"go.mod:6 example.com/leaky@v0.0.0-20260101000000-cccccccccccc L prod blocking",
		"go.mod:4 example.com/p@v0.0.0-20240101000000-aaaaaaaaaaaa P prod blocking",
	})
}

func mavenDependency(artifact, more string) string {
	return "<dependency><groupId>org.example</groupId><artifactId>" + artifact + "</artifactId>" + more + "</dependency>"
}

func pom(artifact string, content ...string) string {
	return "<project><groupId>org.example</groupId><artifactId>" + artifact + "</artifactId><version>1</version>" + strings.Join(content, "") + "</project>"
}

func mavenNeeds(dependencies ...string) string {
	return "<dependencies>" + strings.Join(dependencies, "") + "</dependencies>"
}

// mavenRepository serves files by their last name; the content "429" is answered as that status.
func mavenRepository(t *testing.T, served files) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch content, ok := served[path.Base(r.URL.Path)]; {
		case !ok:
			http.NotFound(w, r)
		case content == "429":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, content)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func scanMaven(t *testing.T, project, served files) outcome {
	return newUser(t).scanOnline(project.Dir(t), newServices(t, leakyAdvisories(t)), "--maven-url", mavenRepository(t, served))
}

func TestFieldCase16VersionFromAParent(t *testing.T) {
	t.Parallel()
	child := func(properties string) string {
		return pom("app", "<parent><groupId>org.example</groupId><artifactId>base</artifactId><version>1</version></parent>",
			properties, mavenNeeds(mavenDependency("leaky", "<version>${leaky.v}</version>")))
	}
	base := pom("base", "<properties><leaky.v>1.6.0</leaky.v></properties>")
	served := files{"leaky-1.0.0.pom": pom("leaky"), "leaky-1.6.0.pom": pom("leaky")}

	testkit.Equal(t, scanMaven(t, files{"pom.xml": base, "app/pom.xml": child("")}, served).exits(exitPassed).findings(), nil)

	orphan := scanMaven(t, files{"app/pom.xml": child("")}, served).exits(exitIncomplete)
	testkit.Equal(t, orphan.findings(), nil)
	testkit.Contains(t, orphan.stdout, "version unresolved")

	overriding := files{"pom.xml": base, "app/pom.xml": child("<properties><leaky.v>1.0.0</leaky.v></properties>")}
	testkit.Equal(t, scanMaven(t, overriding, served).findings(), []string{"app/pom.xml:1 org.example:leaky@1.0.0 LEAK-1 prod blocking"})
}

func TestFieldCase17NestedBOMAndThrottling(t *testing.T) {
	t.Parallel()
	manages := func(dependency string) string {
		return "<dependencyManagement>" + mavenNeeds(dependency) + "</dependencyManagement>"
	}
	const imported = "<version>1</version><type>pom</type><scope>import</scope>"
	project := files{"pom.xml": pom("app", manages(mavenDependency("bom-a", imported)), mavenNeeds(mavenDependency("leaky", "")))}
	served := files{
		"bom-a-1.pom":     pom("bom-a", manages(mavenDependency("bom-b", imported))),
		"bom-b-1.pom":     pom("bom-b", manages(mavenDependency("leaky", "<version>1.0.0</version>"))),
		"leaky-1.0.0.pom": pom("leaky"),
	}
	testkit.Equal(t, scanMaven(t, project, served).exits(exitFailed).findings(), []string{"pom.xml:1 org.example:leaky@1.0.0 LEAK-1 prod blocking"})
	testkit.Contains(t, scanMaven(t, project, files{"bom-a-1.pom": "429"}).exits(exitIncomplete).stdout, "bom-a", "429")
	testkit.Contains(t, newUser(t).scanOffline(project.Dir(t), leakyAdvisories(t)).exits(exitIncomplete).stdout, "bom-a")
}

func TestFieldCase18RangeLoopAndEncoding(t *testing.T) {
	t.Parallel()
	project := files{"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + pom("app",
		"<name>caf\xe9</name><properties><a>${b}</a><b>${a}</b></properties>",
		mavenNeeds(mavenDependency("leaky", "<version>[1.1]</version>"), mavenDependency("wide", "<version>[1,3)</version>"),
			mavenDependency("loop", "<version>${a}</version>")))}
	online := scanMaven(t, project, files{
		"leaky-1.1.pom": pom("leaky"), "wide-2.pom": pom("wide"),
		"maven-metadata.xml": "<metadata><versioning><versions><version>1.1</version><version>2</version><version>3</version></versions></versioning></metadata>",
	})
	offline := newUser(t).scanOffline(project.Dir(t), leakyAdvisories(t))
	for _, got := range []outcome{online, offline} {
		testkit.Equal(t, got.exits(exitIncomplete).findings(), []string{"pom.xml:1 org.example:leaky@1.1 LEAK-1 prod blocking"})
		testkit.Contains(t, got.stdout, "org.example:loop")
	}
	testkit.Contains(t, online.stdout, "pkg:maven/org.example/wide@2")
	testkit.Contains(t, offline.stdout, "not pinned")
}

func TestFieldCase19MavenQualifiers(t *testing.T) {
	t.Parallel()
	var lockfile strings.Builder
	for _, version := range []string{"1.5.0.Final", "1.5.0.RELEASE", "1.5", "1.5.0.jre11", "1.5.0-RC1", "1.5.0-SNAPSHOT"} {
		fmt.Fprintf(&lockfile, "org.example:leaky:%s=runtimeClasspath\n", version)
	}
	dir := files{"gradle.lockfile": lockfile.String() + "empty=\n"}.Dir(t)
	testkit.Equal(t, newUser(t).scanOffline(dir, leakyAdvisories(t)).findings(), []string{
		"gradle.lockfile:5 org.example:leaky@1.5.0-RC1 LEAK-1 prod blocking",
		"gradle.lockfile:6 org.example:leaky@1.5.0-SNAPSHOT LEAK-1 prod blocking",
	})
}

func TestFieldCase21WithdrawnAndUnfamiliarAdvisories(t *testing.T) {
	t.Parallel()
	db := osvtest.Dir(t,
		osvtest.Record{Ecosystem: model.PyPI, Name: "leaky", ID: "A", Withdrawn: "2020-01-01T00:00:00Z"},
		osvtest.Record{Ecosystem: model.PyPI, Name: "leaky", ID: "B", CVSS: "CVSS:9.0/X:Y"})
	dir := files{"requirements.txt": "leaky==1.0.0\n"}.Dir(t)
	online := newUser(t).scanOnline(dir, newServices(t, db))
	for _, got := range []outcome{online, newUser(t).scanOffline(dir, db)} {
		testkit.Equal(t, got.exits(exitFailed).findings(), []string{"requirements.txt:1 leaky@1.0.0 B prod blocking"})
		testkit.Equal(t, got.result().Findings[0].Severity, model.Unrated)
	}
}

func chainedAliases(t *testing.T, order ...int) string {
	db := files{}
	for position, i := range order {
		record := osvtest.Record{Ecosystem: model.PyPI, Name: "leaky", ID: fmt.Sprint("T-", i+1), Aliases: [][]string{{"X"}, {"Y"}, {"X", "Y"}}[i]}
		db[fmt.Sprint(position, ".json")] = record.JSON()
	}
	return db.Dir(t)
}

func TestFieldCase22ChainedAliasesAreOneFinding(t *testing.T) {
	t.Parallel()
	dir := files{"requirements.txt": "leaky==1.0.0\n"}.Dir(t)
	for _, order := range [][]int{{0, 1, 2}, {2, 0, 1}, {1, 2, 0}} {
		db := chainedAliases(t, order...)
		findings := newUser(t).scanOffline(dir, db).result().Findings
		testkit.Equal(t, len(findings), 1)
		testkit.Equal(t, findings[0].IDs(), []string{"T-1", "T-2", "T-3", "X", "Y"})
		testkit.Equal(t, strings.Count(newUser(t).scanOffline(dir, db, "--format", "sarif").stdout, `"ruleId"`), 1)
		for _, format := range []string{"text", "markdown"} {
			testkit.Contains(t, newUser(t).scanOffline(dir, db, "--format", format).stdout, "1 of 1 finding blocks")
		}
	}
}
