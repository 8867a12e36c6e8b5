package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestMavenIsResolvedOnlineOnly(t *testing.T) {
	server := registrytest.New(t,
		registrytest.Release{Ecosystem: model.Maven, Name: "org.example:lib", Version: "1.0.0", Dependencies: map[string]string{"org.example:leaky": "1.0.0"}},
		registrytest.Release{Ecosystem: model.Maven, Name: "org.example:leaky", Version: "1.0.0"},
	)
	dir := files{"pom.xml": `<project><groupId>app</groupId><artifactId>app</artifactId><version>1</version><dependencies>
<dependency><groupId>org.example</groupId><artifactId>lib</artifactId><version>1.0.0</version></dependency></dependencies></project>`}.Dir(t)
	args := append([]string{"scan", dir, "--db", leakyAdvisories(t)}, server.Flags()...)
	newUser(t).run(append(args, "--offline")...).exits(exitIncomplete)
	testkit.Equal(t, server.Requests(), nil)
	testkit.Contains(t, newUser(t).run(args...).exits(exitFailed).stdout, "org.example:leaky")
}

func TestPrivateNamesReachALocalDatabaseButNotTheAPI(t *testing.T) {
	db, registry := leakyAdvisories(t), registrytest.New(t)
	api := osvtest.Load(t, db)
	dir := files{"requirements.txt": "leaky==1.0.0\nopen-one==1.0.0\n"}.Dir(t)
	args := append([]string{"scan", dir, "--osv-url", api.URL, "--private-packages", "pypi:Leak*", "--format", "json"}, registry.Flags()...)
	testkit.Contains(t, newUser(t).run(args...).exits(exitPassed).stdout, "private package")
	asked := fmt.Sprint(api.Requests())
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
