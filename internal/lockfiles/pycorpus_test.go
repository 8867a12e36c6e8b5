package lockfiles

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func scanPythonCorpus(t testing.TB, dir string) Inventory {
	root := testkit.Shared(t, "corpus", dir)
	return Scan(os.DirFS(root), Options{Excluded: func(name string) bool {
		lower := strings.ToLower(name)
		return IsDependencyFile(name) && !isPythonManifest(lower) && !isPylock(lower) && !named("uv.lock", "poetry.lock", "pdm.lock", "pipfile.lock")(lower)
	}})
}

func TestPythonCorpus(t *testing.T) {
	inventory := scanPythonCorpus(t, ".")
	var problems []string
	for _, problem := range inventory.Problems {
		problems = append(problems, problem.String())
	}
	testkit.Equal(t, problems, []string{`celery-celery/requirements/dev.txt:1: "pytz>dev" is not a requirement that pip accepts`})

	sizes := map[string]int{}
	for _, lockfile := range inventory.Lockfiles {
		sizes[lockfile.Path] = len(lockfile.Packages)
	}
	// Files that other scanners skip or misread, and one of each remaining format.
	for name, want := range map[string]int{
		"pdm-project-pdm/pdm.lock":                       121,
		"fastapi-full-stack-fastapi-template/uv.lock":    81,
		"pypi-warehouse/requirements/main.txt":           150,
		"aio-libs-aiohttp/requirements/base.txt":         15,
		"openedx-edx-django-utils/requirements/dev.txt":  70,
		"celery-celery/examples/django/requirements.txt": 0,
		"Textualize-rich/poetry.lock":                    86,
		"python-poetry-poetry/poetry.lock":               76,
		"postmanlabs-httpbin/Pipfile.lock":               20,
		"0b01001001-spectree/pylock.toml":                71,
	} {
		if sizes[name] != want {
			t.Errorf("%s has %d packages, want %d", name, sizes[name], want)
		}
	}
	testkit.Contains(t, strings.Join(pyManifests(inventory), "\n"), "celery-celery/examples/django/requirements.txt:1 django>=2.2.1")

	alone := Scan(os.DirFS(testkit.Shared(t, "corpus", "pypi-warehouse")), Options{Only: "requirements.txt"})
	testkit.Equal(t, len(alone.Lockfiles), 8)
}

func TestUVLockAgreesWithUVExport(t *testing.T) {
	uv := testkit.Tool(t, "uv")
	for _, dir := range []string{
		"pallets-flask", "fastapi-full-stack-fastapi-template", "0b01001001-spectree", "astral-sh-ruff/scripts/benchmarks", "astral-sh-ruff/scripts/ty_benchmark",
	} {
		t.Run(path.Base(dir), func(t *testing.T) {
			copied := t.TempDir()
			testkit.Must(t, os.CopyFS(copied, os.DirFS(testkit.Shared(t, "corpus", dir))))
			export := func(groups string) (pins []string) {
				command := exec.CommandContext(t.Context(), uv, "export", "--frozen", "--offline", "--no-cache", "--no-python-downloads",
					"--no-hashes", "--no-annotate", "--no-header", "--all-packages", "--all-extras", groups)
				command.Dir = copied
				out, err := command.Output()
				testkit.Must(t, err)
				for word := range strings.FieldsSeq(string(out)) {
					if name, version, _ := strings.Cut(word, "=="); name != "" && version != "" {
						pins = append(pins, name+"@"+version)
					}
				}
				return slices.Compact(slices.Sorted(slices.Values(pins)))
			}
			var all, prod []string
			for _, p := range Scan(os.DirFS(copied), Options{Only: "uv.lock"}).Lockfiles[0].Packages {
				if p.Source == model.Registry {
					if all = append(all, p.Label()); p.Scope == model.Prod {
						prod = append(prod, p.Label())
					}
				}
			}
			testkit.Equal(t, slices.Sorted(slices.Values(all)), export("--all-groups"))
			testkit.Equal(t, slices.Sorted(slices.Values(prod)), export("--no-default-groups"))
		})
	}
}

func BenchmarkUVLock(b *testing.B) {
	fsys := os.DirFS(testkit.Shared(b, "corpus", "fastapi-full-stack-fastapi-template"))
	for b.Loop() {
		Scan(fsys, Options{Only: "uv.lock"})
	}
}
