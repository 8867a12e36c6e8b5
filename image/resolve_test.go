package image_test

import (
	"os"
	"slices"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// No registry is named, so this test needs the public ones.
func TestResolvesWithNoSettings(t *testing.T) {
	j := newJob(t, os.DirFS(testkit.Files{
		"package.json":     `{"dependencies": {"debug": "^4.3.0"}}`,
		"requirements.txt": "jinja2>=3\n",
		"Cargo.toml":       "[package]\nname = \"tool\"\nversion = \"0.1.0\"\nrust-version = \"1.80\"\n[dependencies]\naho-corasick = \"1\"\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>billing</artifactId><version>1</version>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
	}.Dir(t)))
	osv := osvtest.New(t)

	for _, cache := range []string{"empty", "restored"} {
		result, exitCode := j.step(osv.URL, map[string]string{"native": "off"})
		testkit.Equal(t, result.Problems, []model.Problem{})
		testkit.Equal(t, exitCode, 0)
		var transitive []string
		for _, lockfile := range result.Lockfiles {
			for _, found := range lockfile.Packages {
				if !found.Direct {
					transitive = append(transitive, found.Name)
				}
			}
		}
		for _, name := range []string{"ms", "markupsafe", "memchr", "org.hamcrest:hamcrest-core"} {
			if !slices.Contains(transitive, name) {
				t.Errorf("%s cache: %s is not among %q", cache, name, transitive)
			}
		}
		for _, tool := range []string{"npm", "uv", "cargo"} {
			testkit.Equal(t, j.owners("home/.cache/agent-audit/tools/"+tool), map[uint32]bool{toolUID: true})
		}
		j.giveToRunner()
	}

	// Outside a workflow the caches go to root's home, which is closed to the tools' account.
	testkit.Must(t, os.Chmod(j.path("home"), 0o700))
	result, _ := j.step(osv.URL, map[string]string{"native": "off"})
	testkit.Equal(t, result.Problems, []model.Problem{})
}
