package maven

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-pkgs/purl"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/testkit"
)

const treeGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:tree"

func TestRealProjectsAgreeWithMaven(t *testing.T) {
	mvn, corpus := testkit.Tool(t, "mvn"), testkit.Shared(t, "corpus")
	// The mirror keeps Maven from the repositories that the POMs name. The user's own settings win over it.
	global := filepath.Join(testkit.Files{"settings.xml": fmt.Sprintf(
		"<settings><mirrors><mirror><id>only</id><mirrorOf>*</mirrorOf><url>%s</url></mirror></mirrors></settings>",
		purl.DefaultRegistry("maven"))}.Dir(t), "settings.xml")
	resolver := &Resolver{
		Repository: registry.NewMaven(fetch.New("agent-audit-test"), nil, registry.MavenOptions{Getenv: os.Getenv}),
		Example:    func(string) bool { return false },
	}
	for name, modules := range map[string]int{
		"spring-projects-spring-petclinic":                1,
		"spring-petclinic-spring-petclinic-microservices": 8,
		"dropwizard-dropwizard":                           37,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(corpus, name))))
			command := exec.CommandContext(t.Context(), mvn, "-B", "-q", "-gs", global, treeGoal, "-DoutputFile=tree.txt")
			command.Dir = dir
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			lockfiles, problems := resolver.Resolve(t.Context(), os.DirFS(dir), findPOMs(t, os.DirFS(dir)))
			testkit.Equal(t, problems, nil)
			testkit.Equal(t, len(lockfiles), modules)
			for _, lockfile := range lockfiles {
				tree, err := os.ReadFile(filepath.Join(dir, path.Dir(lockfile.Path), "tree.txt"))
				testkit.Must(t, err)
				got := map[string]placement{}
				for _, p := range lockfile.Packages {
					got[p.Label()] = placement{p.Scope, p.Direct}
				}
				t.Run(lockfile.Path, func(t *testing.T) { testkit.Equal(t, got, readMavenTree(string(tree))) })
			}
		})
	}
}

type placement struct {
	Scope  model.Scope
	Direct bool
}

// readMavenTree reads lines such as "|  +- group:artifact:jar[:classifier]:1.0:test".
func readMavenTree(tree string) map[string]placement {
	packages := map[string]placement{}
	for line := range strings.Lines(tree) {
		indent, artifact, ok := strings.Cut(line, "- ")
		if !ok {
			continue
		}
		parts := strings.Split(strings.Fields(artifact)[0], ":")
		label := parts[0] + ":" + parts[1] + "@" + parts[len(parts)-2]
		p := packages[label]
		if parts[len(parts)-1] != "test" {
			p.Scope = model.Prod
		}
		packages[label] = placement{cmp.Or(p.Scope, model.Dev), p.Direct || len(indent) == 1}
	}
	return packages
}

func findPOMs(t testing.TB, fsys fs.FS) []string {
	t.Helper()
	var poms []string
	testkit.Must(t, fs.WalkDir(fsys, ".", func(file string, _ fs.DirEntry, err error) error {
		if path.Base(file) == "pom.xml" {
			poms = append(poms, file)
		}
		return err
	}))
	slices.Sort(poms)
	return poms
}
