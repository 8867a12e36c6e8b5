package lockfiles

import (
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

var unlockedPython = files{
	"pyproject.toml": `[project]
name = "app"
dependencies = ["web[fast] (>=2)", "fork"]
optional-dependencies = { all = ["app[cli]"], cli = ["args; os_name == 'nt'"], test = ["tester"] }
[dependency-groups]
lint = ["linter", { include-group = "other" }]
[tool.uv]
constraint-dependencies = ["leaky<2"]
workspace.members = ["member"]
sources = { fork = { git = "https://git.example/fork" }, app = { workspace = true } }
[tool.poetry.dev-dependencies]
old = [{ version = "^0.3", python = "<3.8" }]
`,
	"member/pyproject.toml": "[project]\ndependencies = ['app']\n",
	"tools/pyproject.toml":  "[tool.black]\nline-length = 100\n",
	"pipenv/Pipfile":        "[packages]\nweb = '*'\n[scripts]\nrun = 'web'\n",
	"cfg/setup.cfg":         "[options]\ninstall_requires =\n  web>=2  # why\n  # gone\n[options.extras_require]\ndocs = writer\n",
	"py/setup.py": `NEEDS = [
    "web>=2",  # it's needed
    'old; python_version < "3"',
]
setup(description="""install_requires=["no"]""", install_requires=NEEDS, extras_require={"test": ["tester"]})
`,
}

func TestPythonProjectsWithoutALockfile(t *testing.T) {
	testkit.Equal(t, pyManifests(expect(t, unlockedPython)), []string{
		"cfg/setup.cfg:3 web>=2 prod",
		"cfg/setup.cfg:6 writer dev",
		"member/pyproject.toml:2 app prod local",
		"pipenv/Pipfile:2 web prod",
		"py/setup.py:2 web>=2 prod",
		`py/setup.py:3 old prod python_version < "3"`,
		"py/setup.py:5 tester dev",
		"pyproject.toml:3 web>=2 prod fast",
		"pyproject.toml:3 fork prod git",
		"pyproject.toml:4 args prod os_name == 'nt'",
		"pyproject.toml:4 tester dev",
		"pyproject.toml:6 linter dev",
		`pyproject.toml:12 old>=0.3,<0.4 dev python_version < "3.8"`,
		"pyproject.toml within leaky<2",
	})
}

func TestComputedPythonDependencies(t *testing.T) {
	const dynamic = "[project]\ndynamic = ['dependencies']\n"
	const advice = "its dependencies are computed by code, which is never run; commit a lockfile or a requirements.txt beside it"
	expect(t, files{
		"hook/pyproject.toml":     dynamic,
		"listed/pyproject.toml":   dynamic + "[tool.setuptools.dynamic]\ndependencies = { file = ['needs.txt'] }\n",
		"listed/needs.txt":        "leaky==1.0\n",
		"grown/setup.py":          "needs = []\nneeds.append('web')\nsetup(install_requires=needs)\n",
		"beside/setup.py":         "setup(install_requires=read('requirements.txt'))\n",
		"beside/requirements.txt": "leaky==1.0\n",
		"module/setup.py":         "def set_up(): pass\n",
	},
		"beside/requirements.txt:1 leaky@1.0 prod direct",
		"listed/needs.txt:1 leaky@1.0 prod direct",
		"problem grown/setup.py:3: "+advice,
		"problem hook/pyproject.toml:2: "+advice,
	)
}

func TestPoetryRange(t *testing.T) {
	for constraint, want := range map[string]string{
		"*": "", "1.2": "==1.2", "1.*": "==1.*", ">= 1.2 < 2": ">=1.2,<2", "~=1.2": "~=1.2",
		"^1.2.3": ">=1.2.3,<2", "^0.2.3": ">=0.2.3,<0.3", "^0.0.3": ">=0.0.3,<0.0.4", "^0": ">=0,<1", "^22.1b0": ">=22.1b0,<23",
		"~1.2.3": ">=1.2.3,<1.3", "~1": ">=1,<2", "~2.7 || ^3.6": ">=2.7,<4",
	} {
		testkit.Equal(t, poetryRange(constraint), want)
	}
}

func FuzzPyProject(f *testing.F) { fuzzFile(f, unlockedPython, "pyproject.toml") }
func FuzzSetupCfg(f *testing.F)  { fuzzFile(f, unlockedPython, "cfg/setup.cfg") }
func FuzzSetupPy(f *testing.F)   { fuzzFile(f, unlockedPython, "py/setup.py") }
