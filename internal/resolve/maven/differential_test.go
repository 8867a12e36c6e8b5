package maven

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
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

// runMaven leaves a tree.txt beside each module in dir. Its local repository is new, so nothing stays behind.
func runMaven(t *testing.T, dir string) {
	t.Helper()
	// The mirror keeps Maven from the repositories that POMs name. The user's own settings win over it.
	home := testkit.Files{"settings.xml": fmt.Sprintf(
		"<settings><mirrors><mirror><id>only</id><mirrorOf>external:*</mirrorOf><url>%s</url></mirror></mirrors></settings>",
		purl.DefaultRegistry("maven"))}.Dir(t)
	command := exec.CommandContext(t.Context(), testkit.Tool(t, "mvn"), "-B", "-q", "-gs", filepath.Join(home, "settings.xml"),
		"-Dmaven.repo.local="+home, treeGoal, "-DoutputFile=tree.txt")
	command.Dir = dir
	// A run is too short for the optimising compiler to pay.
	command.Env = append(os.Environ(), "MAVEN_OPTS="+os.Getenv("MAVEN_OPTS")+" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func agreesWithMaven(t *testing.T, dir string, lockfile model.Lockfile) {
	t.Helper()
	tree, err := os.ReadFile(filepath.Join(dir, path.Dir(lockfile.Path), "tree.txt"))
	testkit.Must(t, err)
	got := map[string]placement{}
	for _, p := range lockfile.Packages {
		got[p.Label()] = placement{p.Scope, p.Direct}
	}
	testkit.Equal(t, got, readMavenTree(string(tree)))
}

func TestRealProjectsAgreeWithMaven(t *testing.T) {
	testkit.Tool(t, "mvn")
	corpus := testkit.Shared(t, "corpus")
	t.Parallel()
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
			t.Parallel()
			dir := t.TempDir()
			testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(corpus, name))))
			runMaven(t, dir)
			lockfiles, problems := resolver.Resolve(t.Context(), os.DirFS(dir), findPOMs(t, os.DirFS(dir)))
			testkit.Equal(t, problems, nil)
			testkit.Equal(t, len(lockfiles), modules)
			for _, lockfile := range lockfiles {
				t.Run(lockfile.Path, func(t *testing.T) { agreesWithMaven(t, dir, lockfile) })
			}
		})
	}
}

// All rules go into one reactor and one repository, each under a group of its own, so that Maven runs once.
func TestRulesAgreeWithMaven(t *testing.T) {
	testkit.Tool(t, "mvn")
	t.Parallel()
	dir, names := t.TempDir(), slices.Sorted(maps.Keys(rules))
	names = slices.DeleteFunc(names, func(name string) bool { return name == declaredTwice })
	repositories := tag("repositories", tag("repository", tag("id", "rules"), tag("url", "file://"+dir+"/repository")))
	files, modules := testkit.Files{}, ""
	for i, name := range names {
		own := fmt.Sprint("rule", i)
		rename := strings.NewReplacer(group, own, "/org/example/", "repository/"+own+"/").Replace
		for file, content := range withLeaves(rules[name].repo).files() {
			files[rename(file)] = rename(content)
		}
		files[own+"/pom.xml"] = rename(pomOf("app@1", repositories, rules[name].project))
		modules += tag("module", own)
	}
	files["pom.xml"] = pomOf("all@1", isPOM, tag("modules", modules))
	files.Write(t, dir)
	runMaven(t, dir)

	listener := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "repository"))))
	defer listener.Close()
	repo := registry.NewMaven(fetch.New("test"), nil, registry.MavenOptions{URL: listener.URL})
	for i, name := range names {
		lockfiles, _ := Resolve(t.Context(), os.DirFS(dir), []string{fmt.Sprintf("rule%d/pom.xml", i)}, repo)
		t.Run(name, func(t *testing.T) { agreesWithMaven(t, dir, lockfiles[0]) })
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
