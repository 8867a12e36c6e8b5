package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestMavenIsResolvedOnlineOnly(t *testing.T) {
	db := leakyAdvisories(t)
	s := newServices(t, db,
		registrytest.Release{Ecosystem: model.Maven, Name: "org.example:lib", Version: "1.0.0", Dependencies: map[string]string{"org.example:leaky": "1.0.0"}},
		registrytest.Release{Ecosystem: model.Maven, Name: "org.example:leaky", Version: "1.0.0"},
	)
	dir := files{"pom.xml": `<project><groupId>app</groupId><artifactId>app</artifactId><version>1</version><dependencies>
<dependency><groupId>org.example</groupId><artifactId>lib</artifactId><version>1.0.0</version></dependency></dependencies></project>`}.Dir(t)
	args := append([]string{"scan", dir, "--db", db}, s.flags()...)
	newUser(t).run(append(args, "--offline")...).exits(exitIncomplete)
	testkit.Equal(t, s.registry.Requests(), nil)
	testkit.Contains(t, newUser(t).run(args...).exits(exitFailed).stdout, "org.example:leaky")
}

func TestPrivateNamesReachALocalDatabaseButNotTheAPI(t *testing.T) {
	db := leakyAdvisories(t)
	s := newServices(t, db)
	dir := files{"requirements.txt": "leaky==1.0.0\nopen-one==1.0.0\n"}.Dir(t)
	args := append([]string{"scan", dir, "--private-packages", "pypi:Leak*", "--format", "json"}, s.flags()...)
	testkit.Contains(t, newUser(t).run(args...).exits(exitPassed).stdout, "private package")
	asked := fmt.Sprint(s.osv.Requests())
	testkit.Equal(t, []bool{strings.Contains(asked, "open-one"), strings.Contains(asked, "leaky")}, []bool{true, false})
	newUser(t).run(append(args, "--db", db)...).exits(exitFailed)
}

func TestBadRegistryFlagsAreNamedButNotRepeated(t *testing.T) {
	for _, flag := range []string{"npm-registry", "npm-scope-registry", "pypi-index", "cargo-index", "maven-url", "maven-repository", "maven-settings"} {
		got := newUser(t).run("scan", sample, "--offline", "--"+flag, "ftp://me:secret@registry.example").exits(exitUsage)
		testkit.Contains(t, got.stderr, flag)
		testkit.Equal(t, strings.Contains(got.stderr, "secret"), false)
	}
}
