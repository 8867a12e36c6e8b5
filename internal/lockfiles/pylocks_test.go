package lockfiles

import (
	"maps"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestFieldCase12UVWorkspace(t *testing.T) {
	inventory := expect(t, files{"uv.lock": `version = 1
[manifest]
members = ["svc"]
[[package]]
name = "svc"
version = "0.1.0"
source = { editable = "svc" }
dependencies = [{ name = "leaky" }]
[[package]]
name = "leaky"
version = "1.0.0"
source = { registry = "https://registry.example/simple" }
`},
		"uv.lock:11 leaky@1.0.0 prod direct",
		"uv.lock:6 svc@0.1.0 prod local",
	)
	_, via := model.NewTracer(inventory.Lockfiles[0].Packages).Explain(0, 1)
	testkit.Equal(t, via, []string{"svc"})
}

// In each of these projects production needs web, and development needs it with an extra.
const standardProject = `[project]
name = "app"
dependencies = ["Web >= 2"]
[dependency-groups]
test = ["web[debug]"]
`

var uvProject = files{"pyproject.toml": standardProject, "uv.lock": `version = 1
requires-python = ">=3.9"
[[package]]
name = "app"
source = { virtual = "." }
dependencies = [{ name = "web" }]
[package.dev-dependencies]
test = [{ name = "web", extra = ["debug"] }]
[[package]]
name = "leaky"
version = "1.0"
source = { registry = "https://registry.example/simple" }
sdist = { url = "https://files.example/leaky-1.0.tar.gz", hash = "sha256:aa" }
wheels = [{ url = "https://files.example/leaky-1.0.whl", hash = "sha256:bb" }]
[[package]]
name = "leaky"
version = "2.0"
source = { registry = "https://registry.example/simple" }
wheels = [{ hash = "sha256:cc" }]
[[package]]
name = "tracer"
version = "0.1"
source = { git = "https://git.example/tracer#1111" }
[[package]]
name = "web"
version = "2.1"
source = { registry = "https://registry.example/simple" }
dependencies = [{ name = "leaky", version = "1.0" }]
wheels = [{ hash = "sha256:dd" }]
[package.optional-dependencies]
debug = [{ name = "tracer" }, { name = "leaky", version = "2.0" }]
`}

func TestUVLock(t *testing.T) {
	inventory := expect(t, uvProject,
		"uv.lock:3 app prod local",
		"uv.lock:11 leaky@1.0 prod",
		"uv.lock:17 leaky@2.0 dev",
		"uv.lock:22 tracer@0.1 dev git",
		"uv.lock:26 web@2.1 prod direct -> leaky@1.0 -> leaky@2.0 -> tracer@0.1",
	)
	packages := inventory.Lockfiles[0].Packages
	testkit.Equal(t, packages[1].Hash+" "+packages[1].URL, "sha256:aa sha256:bb https://files.example/leaky-1.0.tar.gz")
	testkit.Equal(t, packages[4].Declarations, []model.Declaration{
		{Manifest: "pyproject.toml", Range: ">=2", Group: "dependencies"}, {Manifest: "pyproject.toml", Group: "test", Dev: true},
	})
}

var poetryProject = files{"pyproject.toml": `[tool.poetry.dependencies]
python = "^3.9"
Web = "^2.0"
[tool.poetry.group.test.dependencies]
web = { version = "*", extras = ["debug"] }
`, "poetry.lock": `[[package]]
name = "leaky"
version = "1.0"
files = [{file = "leaky-1.0.whl", hash = "sha256:aa"}]
[[package]]
name = "tracer"
version = "0.1"
[package.source]
type = "git"
url = "https://git.example/tracer"
[[package]]
name = "Web"
version = "2.1"
[package.dependencies]
leaky = ">=1"
tracer = {version = "*", optional = true}
[package.extras]
debug = ["tracer (>=0.1)"]
[metadata]
lock-version = "2.0"
`}

func TestPoetryLock(t *testing.T) {
	expect(t, poetryProject,
		"poetry.lock:3 leaky@1.0 prod",
		"poetry.lock:7 tracer@0.1 dev git",
		"poetry.lock:13 web@2.1 prod direct -> leaky@1.0 -> tracer@0.1",
	)
}

var pdmProject = files{"pyproject.toml": standardProject + "unlocked = ['other']\n", "pdm.lock": `[metadata]
groups = ["default", "test"]
lock_version = "4.5.0"
[[package]]
name = "leaky"
version = "1.0"
files = [{file = "leaky-1.0.whl", hash = "sha256:aa"}]
[[package]]
name = "tracer"
version = "0.1"
git = "https://git.example/tracer"
[[package]]
name = "web"
version = "2.1"
dependencies = ["leaky>=1", "absent; python_version < '3'"]
files = [{file = "web-2.1.whl", hash = "sha256:bb"}]
[[package]]
name = "web"
version = "2.1"
extras = ["debug"]
dependencies = ["web==2.1", "tracer"]
`}

func TestPDMLock(t *testing.T) {
	expect(t, pdmProject,
		"pdm.lock:6 leaky@1.0 prod",
		"pdm.lock:10 tracer@0.1 dev git",
		"pdm.lock:14 web@2.1 prod direct -> leaky@1.0 -> tracer@0.1",
	)
}

var pylockProject = files{"pyproject.toml": standardProject, "pylock.toml": `lock-version = "1.0"
[[packages]]
name = "leaky"
version = "1.0"
wheels = [{ url = "https://files.example/leaky-1.0.whl", hashes = { sha256 = "aa" } }]
[[packages]]
name = "tracer"
marker = "'test' in dependency_groups"
vcs = { type = "git", url = "https://git.example/tracer" }
[[packages]]
name = "web"
version = "2.1"
dependencies = [{ name = "leaky" }]
[[packages.wheels]]
hashes = { sha256 = "bb" }
`}

func TestPylock(t *testing.T) {
	inventory := expect(t, pylockProject,
		"pylock.toml:4 leaky@1.0 prod",
		"pylock.toml:6 tracer dev git",
		"pylock.toml:12 web@2.1 prod direct -> leaky@1.0",
	)
	testkit.Equal(t, inventory.Lockfiles[0].Packages[0].Hash, "sha256:aa")
}

var pipenvProject = files{"Pipfile": `[packages]
Web = ">=2"
windows = {version = "*", sys_platform = "== 'win32'"}
[dev-packages]
tracer = {git = "https://git.example/tracer"}
`, "Pipfile.lock": `{"_meta": {"sources": []},
"default": {
  "leaky": {"hashes": ["sha256:aa"], "version": "==1.0"},
  "web": {"version": "==2.1"}},
"develop": {
  "leaky": {"version": "==1.0"},
  "tracer": {"git": "https://git.example/tracer"}}}
`}

func TestPipfileLock(t *testing.T) {
	expect(t, pipenvProject,
		"Pipfile.lock:3 leaky@1.0 prod",
		"Pipfile.lock:7 tracer dev git direct",
		"Pipfile.lock:4 web@2.1 prod direct",
	)
}

func TestPythonLockfilesAnswerForTheirManifests(t *testing.T) {
	for lockfile, tree := range map[string]files{
		"uv.lock": uvProject, "poetry.lock": poetryProject, "pdm.lock": pdmProject, "pylock.toml": pylockProject, "Pipfile.lock": pipenvProject,
	} {
		t.Run(lockfile, func(t *testing.T) {
			tree := maps.Clone(tree)
			testkit.Equal(t, pyManifests(scanFiles(tree)), nil)
			expectDamageIsNamed(t, tree, lockfile)

			tree["pyproject.toml"], tree["Pipfile"] = "[project]\nname = 'app'\ndependencies = ['added']\n", "[packages]\nadded = '*'\n"
			problems := scanFiles(tree).Problems
			if testkit.Equal(t, len(problems), 1); !t.Failed() {
				testkit.Contains(t, problems[0].String(), lockfile, "it lacks added")
			}
		})
	}
}

func FuzzUVLock(f *testing.F)      { fuzzFile(f, uvProject, "uv.lock") }
func FuzzPoetryLock(f *testing.F)  { fuzzFile(f, poetryProject, "poetry.lock") }
func FuzzPDMLock(f *testing.F)     { fuzzFile(f, pdmProject, "pdm.lock") }
func FuzzPylock(f *testing.F)      { fuzzFile(f, pylockProject, "pylock.toml") }
func FuzzPipfileLock(f *testing.F) { fuzzFile(f, pipenvProject, "Pipfile.lock") }
func FuzzPipfile(f *testing.F)     { fuzzFile(f, pipenvProject, "Pipfile") }
