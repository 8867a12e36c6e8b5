package cli

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

// cappedPython serves a "middle" that accepts the fixed leaky only from 2.0.0 on. 1.5.0 is yanked.
func cappedPython(t *testing.T) services {
	release := func(name, version, needs string) registrytest.Release {
		r := registrytest.Release{Ecosystem: model.PyPI, Name: name, Version: version, Yanked: version == "1.5.0"}
		if needs != "" {
			r.Dependencies = map[string]string{"leaky": needs}
		}
		return r
	}
	future := release("leaky", "1.5.1", "")
	future.Runtime = ">=3.99"
	return newServices(t, leakyAdvisories(t),
		release("leaky", "1.0.0", ""), release("leaky", "1.5.0", ""), future, release("leaky", "1.6.0", ""),
		release("middle", "1.0.0", "<1.1"), release("middle", "1.1.0", "<1.2"), release("middle", "2.0.0", ">=1"), release("middle", "3.0.0", ">=1"))
}

// stepLines gives each step of a plan in a line.
func stepLines(result *model.Result) (lines []string) {
	for _, u := range result.Upgrades {
		line := fmt.Sprintf("%s %s %s", u.Method, u.Package, u.To)
		if u.Edit != nil {
			line += fmt.Sprintf(" | %s:%d %s", u.Edit.File, u.Edit.Line, u.Edit.New)
		}
		lines = append(lines, strings.TrimSuffix(line+" | "+u.Command, " | "))
	}
	return lines
}

func TestPythonPlanWorks(t *testing.T) {
	t.Parallel()
	// Left to itself, each run of uv would try every Python on PATH.
	python, err := exec.Command(testkit.Tool(t, "python3"), "-c", "import sys; print(sys.executable, end='')").Output()
	testkit.Must(t, err)
	for name, c := range map[string]struct {
		tree        files
		setUp, want string
	}{
		"uv": {
			files{"it's/pyproject.toml": "[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \">=3.9\"\ndependencies = [\"Middle>=1,<2\"]\n"},
			`cd "it's" && uv lock`, `bump middle 2.0.0 | it's/pyproject.toml:5 Middle>=2.0.0 | (cd './it'\''s' && uv lock`,
		},
		"layers with hashes": {
			files{"requirements/base.in": "middle==1.0.0\n", "requirements/more.in": "-c base.txt\nleaky\n"},
			`v=$("$UV_PYTHON" -V); for f in base more; do
				uv pip compile --python-version ${v#* } --generate-hashes requirements/$f.in -o requirements/$f.txt; done`, "--generate-hashes",
		},
		"a constraint on the command line": {
			files{"requirements/base.in": "middle==1.0.0\n", "requirements/a.in": "leaky\n"},
			`cd requirements; v=$("$UV_PYTHON" -V); uv pip compile --python-version ${v#* } base.in -o base.txt &&
				uv pip compile --python-version ${v#* } -c base.txt a.in -o a.txt`, "--constraint=base.txt",
		},
		"a constraint compiled from a project": {
			files{"pyproject.toml": "[project]\nname = \"app\"\nversion = \"1\"\ndependencies = [\"leaky\"]\n", "requirements-dev.in": "leaky\n",
				"requirements.txt": "leaky==1.0.0\n", "requirements-all.txt": "-r requirements.txt\nmiddle>=2\n"},
			`v=$("$UV_PYTHON" -V); uv pip compile --python-version ${v#* } pyproject.toml -o requirements.txt &&
				uv pip compile --python-version ${v#* } -c requirements.txt requirements-dev.in -o requirements-dev.txt`,
			"--output-file=requirements.txt pyproject.toml && uv pip compile",
		},
		"pylock": {
			files{"pyproject.toml": "[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \">=3.9\"\ndependencies = [\"leaky==1.0.0\"]\n"},
			"uv pip compile pyproject.toml -o pylock.toml", "leaky==1.6.0 --output-file=pylock.toml pyproject.toml",
		},
		"two pins": {files{"requirements.txt": "middle == 1.0.0\r\nleaky[x]==1.0.0\r\n"}, "true", "sed"},
		"unlocked": {files{"requirements.txt": "middle<2\n"}, "true", "bump middle 3.0.0 | requirements.txt:1 middle>=2.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Tool(t, "uv")
			s := cappedPython(t)
			u := newUser(t, "PATH="+os.Getenv("PATH"), "UV_PYTHON="+string(python), "UV_PYTHON_DOWNLOADS=never", "UV_DEFAULT_INDEX="+s.registry.Options().PyPIIndexes[0])
			trial := planTrial{u, c.tree.Dir(t), s.flags()}
			trial.shell(c.setUp)
			o := trial.follow()
			testkit.Contains(t, strings.Join(stepLines(o.before), "\n"), c.want)
			testkit.Equal(t, o.after.Findings, nil)
		})
	}
}

func TestPythonPlanSpeaksEachManagersLanguage(t *testing.T) {
	t.Parallel()
	const locked = "[[package]]\nname = \"leaky\"\nversion = \"1.0.0\"\n"
	for want, tree := range map[string]files{
		"bump leaky 1.6.0 | pyproject.toml:2 leaky = \"~1.6.0 | poetry update --lock leaky": {
			"pyproject.toml": "[tool.poetry.dependencies]\nleaky = \"~1.0\"\n",
			"poetry.lock":    locked + "[metadata]\nlock-version = \"2.0\"\npython-versions = \"^3.9\"\ncontent-hash = \"0\"\n",
		},
		"refresh leaky 1.6.0 | pdm update --no-sync --update-reuse leaky": {
			"pyproject.toml": "[project]\ndependencies = [\"leaky>=1\"]\n",
			"pdm.lock":       "[metadata]\nlock_version = \"4.5.0\"\n[[metadata.targets]]\nrequires_python = \">=3.9\"\n" + locked,
		},
		"refresh leaky 1.6.0 | pipenv lock": {"Pipfile.lock": `{"default": {"leaky": {"version": "==1.0.0"}}}`},
		"refresh leaky 1.6.0 | pip-compile --strip-extras --upgrade-package leaky==1.6.0 --output-file=requirements.txt requirements.in": {
			"requirements.in":  "leaky\n",
			"requirements.txt": "# autogenerated by pip-compile with Python 3.9\n#    pip-compile --strip-extras --pip-args=--pre requirements.in; false\nleaky==1.0.0\n",
		},
		"bump leaky 1.5.1 | hashin -r ./requirements.txt leaky==1.5.1": {"requirements.txt": "leaky==1.0.0 --hash=sha256:" + strings.Repeat("0", 64) + "\n"},
	} {
		testkit.Equal(t, stepLines(planTrial{newUser(t), tree.Dir(t), cappedPython(t).flags()}.scan()), []string{want})
	}
}

func TestPythonPlanIsNotHeldByRequirementsThatDoNotApply(t *testing.T) {
	t.Parallel()
	release := func(name, version, needs string) registrytest.Release {
		return registrytest.Release{Ecosystem: model.PyPI, Name: name, Version: version, Dependencies: map[string]string{"leaky": needs}}
	}
	s := newServices(t, leakyAdvisories(t),
		registrytest.Release{Ecosystem: model.PyPI, Name: "leaky", Version: "1.0.0"},
		registrytest.Release{Ecosystem: model.PyPI, Name: "leaky", Version: "1.5.0"},
		registrytest.Release{Ecosystem: model.PyPI, Name: "unbuilt", Version: "1.0.0", SourceOnly: true},
		release("extra", "1.0.0", ">=0.1\nRequires-Dist: leaky==0.1; extra == 'min-versions'"),
		release("ancient", "1.0.0", "<1.1; python_version == '3.3.*'"))
	for _, parent := range []string{"extra", "ancient", "unbuilt"} {
		tree := files{"requirements.in": parent, "requirements.txt": parent + "==1.0.0\n  # via -r requirements.in\nleaky==1.0.0\n  # via " + parent + "\n"}
		result := planTrial{newUser(t), tree.Dir(t), s.flags()}.scan()
		testkit.Contains(t, fmt.Sprint(stepLines(result)), "refresh leaky 1.5.0")
		testkit.Equal(t, strings.Contains(fmt.Sprint(result.Layers), "failed"), false)
		testkit.Equal(t, strings.Contains(result.Upgrades[0].Caveat, "Not checked against unbuilt"), parent == "unbuilt")
	}
}

func TestPythonPlanMovesAnIncludedPinOnce(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "uv")
	tree := files{"requirements.txt": "leaky==1.0.0\n", "requirements-all.txt": "-r requirements.txt\nmiddle>=2\n"}
	result := planTrial{newUser(t, "PATH="+os.Getenv("PATH")), tree.Dir(t), cappedPython(t).flags()}.scan()
	testkit.Equal(t, stepLines(result), []string{"bump leaky 1.5.1 | requirements.txt:1 leaky==1.5.1"})
	testkit.Equal(t, result.Upgrades[0].Findings, 2)
	testkit.Equal(t, result.Upgrades[0].Modules, []string{"requirements.txt", "requirements-all.txt"})
}

func TestANewYearIsNotBreaking(t *testing.T) {
	t.Parallel()
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.PyPI, Name: "roots", ID: "A", Fixed: "2024.7.4"})
	result := newUser(t).scanOffline(files{"requirements.txt": "roots==2023.11.17\n"}.Dir(t), db).result()
	testkit.Equal(t, result.Upgrades[0].Breaking, false)
}
