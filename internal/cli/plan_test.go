package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

// planReleases reads lines such as "middle 1.0.0 leaky=1.0.0". A range with no operator is exact.
func planReleases(ecosystem model.Ecosystem, lines ...string) []registrytest.Release {
	var releases []registrytest.Release
	for _, line := range lines {
		words := strings.Fields(line)
		release := registrytest.Release{Ecosystem: ecosystem, Name: words[0], Version: words[1], Dependencies: map[string]string{}}
		for _, need := range words[2:] {
			name, spec, found := strings.Cut(need, "=")
			if ecosystem == model.Cargo && found && spec[0] != '^' {
				spec = "=" + spec
			}
			if release.Yanked = need == "yanked"; found {
				release.Dependencies[name] = spec
			}
		}
		releases = append(releases, release)
	}
	return releases
}

func planLines(result *model.Result) []string {
	var lines []string
	for _, step := range result.Upgrades {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(step.Method, " ", step.Package, " ", step.To, " ", step.Clears)), " "))
	}
	return lines
}

// graphTrial has a project locked against old releases, and then publishes newer ones. Each flawed
// package needs another kind of step.
func graphTrial(t *testing.T, ecosystem model.Ecosystem, tree files, lock string, env func(registry.Options) []string) planTrial {
	old := []string{
		"loose 1.0.0", "user 1.0.0 loose=^1.0.0", "held 1.0.0", "middle 1.0.0 held=1.0.0", "deep 1.0.0", "inner 1.0.0 deep=^1.0.0",
		"outer 1.0.0 inner=^1.0.0", "pinned 1.0.0", "stuck 1.0.0", "abandoned 1.0.0 stuck=1.0.0", "evil 1.0.0", "hopeless 1.0.0",
	}
	all := append([]string{
		"loose 1.5.0", "loose 1.6.0-beta.1", "held 1.5.0", "middle 1.1.0 held=1.5.0", "deep 2.0.0", "inner 2.0.0 deep=^2.0.0",
		"outer 2.0.0 inner=^1.0.0", "outer 3.0.0 inner=^2.0.0", "outer 4.0.0 inner=^2.0.0", "pinned 1.5.0", "pinned 1.6.0", "stuck 1.5.0",
	}, old...)
	records := []osvtest.Record{{Ecosystem: ecosystem, Name: "evil", ID: "MAL-1"}, {Ecosystem: ecosystem, Name: "hopeless", ID: "HOPELESS"}}
	for name, severity := range map[string]string{"loose": "LOW", "held": "LOW", "deep": "CRITICAL", "pinned": "HIGH", "stuck": "MODERATE"} {
		fixed := "1.5.0"
		if name == "deep" {
			fixed = "2.0.0"
		}
		records = append(records, osvtest.Record{Ecosystem: ecosystem, Name: name, ID: strings.ToUpper(name), Fixed: fixed, Severity: severity})
	}
	before, after := registrytest.New(t, planReleases(ecosystem, old...)...), registrytest.New(t, planReleases(ecosystem, all...)...)
	trial := planTrial{newUser(t), tree.Dir(t), append(after.Flags(), "--db", osvtest.Dir(t, records...))}
	trial.env = append(env(before.Options()), "PATH="+os.Getenv("PATH"))
	trial.shell(lock)
	// Lockfiles that record addresses must name the registry of today.
	trial.shell(fmt.Sprintf(`find . -name '*lock*' -type f -exec sed -i.old 's|%s|%s|g' {} +`, before.URL, after.URL))
	trial.home, trial.env = t.TempDir(), append(env(after.Options()), "PATH="+os.Getenv("PATH"))
	return trial
}

func (o planOutcome) left() []string {
	var ids []string
	for _, f := range o.after.Findings {
		ids = append(ids, f.ID)
	}
	return ids
}

func npmEnvironment(r registry.Options) []string {
	return []string{
		"npm_config_registry=" + r.NPMRegistry + "/", "npm_config_audit=false", "npm_config_update_notifier=false",
		"pnpm_config_registry=" + r.NPMRegistry + "/", "pnpm_config_update_notifier=false", "pnpm_config_minimum_release_age=0",
	}
}

func TestPlanWorksWithEachJavaScriptManager(t *testing.T) {
	t.Parallel()
	for _, manager := range []struct{ program, lock string }{
		{"npm", "npm install --package-lock-only"},
		{"pnpm", "pnpm install --lockfile-only"},
		{"yarn", "yarn install"},
		{"bun", "bun install --lockfile-only"},
	} {
		t.Run(manager.program, func(t *testing.T) {
			t.Parallel()
			testkit.Tool(t, manager.program)
			tree := files{
				"it's here/package.json": `{"name": "top", "private": true, "workspaces": ["member"],
					"dependencies": {"user": "^1.0.0", "middle": "^1.0.0", "abandoned": "^1.0.0", "evil": "^1.0.0", "hopeless": "^1.0.0"},
					"devDependencies": {"outer": "^1.0.0"}}`,
				"it's here/member/package.json": `{"name": "member", "version": "1.0.0", "dependencies": {"nick": "npm:pinned@1.0.0"}}`,
			}
			if manager.program == "pnpm" {
				tree["it's here/pnpm-workspace.yaml"] = "packages: [member]\noverrides:\n  other: 1.0.0\ncatalog:\n  pinned: 1.0.0\n"
				tree["it's here/member/package.json"] = `{"name": "member", "dependencies": {"pinned": "catalog:"}}`
			}
			isBerry := false
			if manager.program == "yarn" {
				version, _ := exec.Command("yarn", "--version").Output()
				isBerry = !strings.HasPrefix(string(version), "1.")
			}
			o := graphTrial(t, model.NPM, tree, `cd "it's here" && `+manager.lock, func(r registry.Options) []string {
				env := npmEnvironment(r)
				if isBerry {
					return append(env, "YARN_NPM_REGISTRY_SERVER="+r.NPMRegistry, "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1", "YARN_ENABLE_TELEMETRY=0", "YARN_NPM_MINIMAL_AGE_GATE=0")
				}
				return append(env, "YARN_REGISTRY="+r.NPMRegistry, "YARN_DISABLE_SELF_UPDATE_CHECK=true")
			}).follow()
			testkit.Contains(t, strings.Join(planLines(o.before), "\n"), "remove evil [MAL-1]\nbump outer 3.0.0 [DEEP]\n", "bump pinned 1.5.0 [PINNED]\n",
				"override stuck 1.5.0 [STUCK]\nrefresh loose, middle [HELD LOOSE]")
			testkit.Equal(t, o.left(), []string{"HOPELESS"})
		})
	}
}

func TestPlanPutsOverridesWherePNPMReadsThem(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "pnpm")
	r := registrytest.New(t, planReleases(model.NPM, "@a/stuck 1.0.0", "@a/stuck 1.5.0", "old 1.0.0", "old 2.0.0", "abandoned 1.0.0 @a/stuck=1.0.0 old=1.0.0")...)
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "@a/stuck", ID: "STUCK", Fixed: "1.5.0"},
		osvtest.Record{Ecosystem: model.NPM, Name: "old", ID: "OLD", Fixed: "2.0.0"})
	for name, settings := range map[string]string{
		"no file":            "",
		"no section":         "# overrides: none\nfund: false",
		"an empty section":   "overrides:\nfund: false\n",
		"braces":             "overrides: {other: 1.0.0}\n",
		"a BOM and CRLF":     "\ufeffoverrides: # why\r\n    other: 1.0.0\r\n",
		"the flaw is forced": "overrides:\n  '@a/stuck': '1.0.0' # why\n  abandoned>old: 1.0.0\ncatalog:\n  '@a/stuck': 1.0.0\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := files{"package.json": `{"dependencies": {"abandoned": "^1.0.0"}}`}
			if settings != "" {
				tree["pnpm-workspace.yaml"] = settings
			}
			trial := planTrial{newUser(t, append(npmEnvironment(r.Options()), "PATH="+os.Getenv("PATH"))...), tree.Dir(t), append(r.Flags(), "--db", db)}
			trial.shell("pnpm install --lockfile-only")
			o := trial.follow()
			testkit.Equal(t, len(o.before.Upgrades), 2)
			testkit.Equal(t, o.left(), nil)
		})
	}
}

func TestPlanWorksWithCargo(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "cargo")
	crate := func(name string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
	}
	cargoHome := func(r registry.Options) []string {
		home := files{"config.toml": "[source.crates-io]\nreplace-with = 'test'\n[source.test]\nregistry = 'sparse+" + strings.TrimSuffix(strings.TrimPrefix(r.CargoIndex, "sparse+"), "/") + "/'\n"}
		return []string{"CARGO_HOME=" + home.Dir(t), "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))}
	}
	// A removal moves the lines that later steps change.
	for _, malware := range []struct {
		entry string
		steps []string
	}{{}, {"evil = '1'\n", []string{"remove evil [MAL-1]"}}} {
		o := graphTrial(t, model.Cargo, files{
			"Cargo.toml": crate("top") + "[workspace]\nmembers = ['member']\n[workspace.dependencies]\nnick = { package = \"pinned\", version = \"=1.0.0\" }\n" +
				"[dependencies]\nuser = '1'\nmiddle = '1'\nabandoned = '1'\n" + malware.entry + "hopeless = '1'\nouter = \"1\" # 1 will do\n",
			"member/Cargo.toml": crate("member") + "[dependencies]\nnick.workspace = true\n[target.'cfg(unix)'.dev-dependencies.outer]\nversion = \"1.0\"\n",
			"src/lib.rs":        "", "member/src/lib.rs": "",
		}, "cargo generate-lockfile", cargoHome).follow()
		testkit.Equal(t, planLines(o.before), append(malware.steps,
			"refresh loose, middle [HELD LOOSE]", "bump outer 3.0.0 [DEEP]", "bump pinned 1.5.0 [PINNED]",
		))
		testkit.Equal(t, o.left(), []string{"HOPELESS", "STUCK"})
		testkit.Equal(t, o.before.Notes, []model.Problem{{Path: "Cargo.lock", Message: "the plan has no step for stuck 1.0.0: " +
			"the fix, 1.5.0, is outside what is asked for by abandoned, and no upgrade of the direct dependencies changes that"}})
	}
}

func TestPlanOverridesWithoutALockfile(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "npm")
	r := registrytest.New(t, planReleases(model.NPM, "stuck 1.0.0", "stuck 1.5.0", "abandoned 1.0.0 stuck=1.0.0")...)
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "stuck", ID: "STUCK", Fixed: "1.5.0"})
	project := files{"package.json": `{"dependencies": {"abandoned": "^1.0.0"}}`}.Dir(t)
	o := planTrial{newUser(t, append(npmEnvironment(r.Options()), "PATH="+os.Getenv("PATH"))...), project, append(r.Flags(), "--db", db)}.follow()
	testkit.Equal(t, planLines(o.before), []string{"override stuck 1.5.0 [STUCK]"})
	testkit.Equal(t, o.before.Upgrades[0].Command, "npm pkg set 'overrides[stuck]=^1.5.0'")
	testkit.Equal(t, o.after.Status, model.Pass)
	testkit.Equal(t, len(o.after.Findings), 0)
}

// heldLeaky is an npm project that has leaky 2.1.0 only because holder asks for just that.
func heldLeaky(t *testing.T, holder, leaky string) string {
	return files{
		"package.json": `{"dependencies": {"` + holder + `": "^1.0.0"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {}, "node_modules/` + leaky + `": {"version": "2.1.0"},
			"node_modules/` + holder + `": {"version": "1.0.0", "dependencies": {"` + leaky + `": "2.1.0"}}}}`,
	}.Dir(t)
}

func TestPlanOverridesEachFlawedVersionUpToTheFix(t *testing.T) {
	t.Parallel()
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "A", Fixed: "4.0.0"})
	result := newUser(t).scanOffline(heldLeaky(t, "holder", "leaky"), db).result()
	testkit.Contains(t, result.Upgrades[0].Command, "'overrides[leaky@2.1.0 - 4.0.0]=^4.0.0'")
}

func TestPlanFollowsANewPackageOfTheSameScope(t *testing.T) {
	t.Parallel()
	r := registrytest.New(t, planReleases(model.NPM, "@s/leaky 2.1.0", "@s/leaky 4.0.0", "@s/core 1.0.0 @s/leaky=2.1.0",
		"@s/holder 1.0.0 @s/leaky=2.1.0", "@s/holder 2.0.0 @s/core=1.0.0", "@s/holder 3.0.0 @s/leaky=4.0.0")...)
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "@s/leaky", ID: "A", Fixed: "4.0.0"})
	result := planTrial{newUser(t), heldLeaky(t, "@s/holder", "@s/leaky"), append(r.Flags(), "--db", db)}.scan()
	testkit.Equal(t, planLines(result), []string{"bump @s/holder 3.0.0 [A]"})
}

func TestPlanCreditsARemovalWithWhatOnlyItBringsIn(t *testing.T) {
	t.Parallel()
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "evil", ID: "MAL-1"}, osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "A", Fixed: "4.0.0"})
	testkit.Equal(t, planLines(newUser(t).scanOffline(heldLeaky(t, "evil", "leaky"), db).result()), []string{"remove evil [MAL-1 A]"})
}

func TestPlanSaysWhenTheFixIsNotPublished(t *testing.T) {
	t.Parallel()
	r := registrytest.New(t, planReleases(model.NPM, "leaky 2.1.0", "leaky 2.2.4-rc.1")...)
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "A", Fixed: "2.2.4"})
	result := planTrial{newUser(t), lockedLeaky(t, "^2.1.0"), append(r.Flags(), "--db", db)}.scan()
	testkit.Equal(t, len(result.Upgrades), 0)
	testkit.Contains(t, fmt.Sprint(result.Notes), "no step for leaky 2.1.0: the registry has no stable release with the fix")
}

// lockedLeaky is an npm project that asks for leaky by a range and has 2.1.0.
func lockedLeaky(t *testing.T, spec string) string {
	return files{
		"package.json":      `{"dependencies": {"leaky": "` + spec + `"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {}, "node_modules/leaky": {"version": "2.1.0"}}}`,
	}.Dir(t)
}

func branchAdvisories(t *testing.T) string {
	return files{
		"A.json": `{"id": "A", "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": "npm", "name": "leaky"}, "ranges": [{"type": "SEMVER",
			"events": [{"introduced": "0"}, {"fixed": "1.5.0"}, {"introduced": "2.0.0"}, {"fixed": "2.2.0"}]}]}]}`,
		"B.json": osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "B", Introduced: "2.2.0", Fixed: "2.2.4"}.JSON(),
	}.Dir(t)
}

func TestFieldCase23PlanSkipsAFixThatHasAnotherFlaw(t *testing.T) {
	t.Parallel()
	r := registrytest.New(t, planReleases(model.NPM, "leaky 1.5.0", "leaky 2.1.0", "leaky 2.2.0", "leaky 2.2.3", "leaky 2.2.4-rc.1", "leaky 2.2.4", "leaky 3.0.0")...)
	for spec, want := range map[string]string{"2.1.0": "bump leaky 2.2.4 [A]", "^2.1.0": "refresh leaky 2.2.4 [A]"} {
		offline := newUser(t).scanOffline(lockedLeaky(t, spec), branchAdvisories(t)).result()
		online := planTrial{newUser(t), lockedLeaky(t, spec), append(r.Flags(), "--db", branchAdvisories(t))}.scan()
		for _, result := range []*model.Result{offline, online} {
			testkit.Equal(t, result.Findings[0].Fixed, "2.2.0")
			testkit.Equal(t, planLines(result), []string{want})
		}
		testkit.Contains(t, offline.Upgrades[0].Caveat, "Not checked against the registry")
		testkit.Equal(t, online.Upgrades[0].Caveat, "")
	}
}

func TestPlanPinsWhenTheNewestInRangeIsFlawed(t *testing.T) {
	t.Parallel()
	r := registrytest.New(t, planReleases(model.NPM, "leaky 2.1.0", "leaky 2.2.0", "leaky 2.3.0")...)
	db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "A", Fixed: "2.2.0"},
		osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "B", Introduced: "2.3.0"})
	result := planTrial{newUser(t), lockedLeaky(t, "^2.1.0"), append(r.Flags(), "--db", db)}.scan()
	testkit.Equal(t, result.Upgrades[0].Command, "npm install -E --package-lock-only --ignore-scripts leaky@2.2.0")
}

func TestPlanOutlivesARegistryThatFails(t *testing.T) {
	t.Parallel()
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer broken.Close()
	result := planTrial{newUser(t), lockedLeaky(t, "^2.1.0"), []string{"--npm-registry", broken.URL, "--db", branchAdvisories(t)}}.scan()
	testkit.Equal(t, planLines(result), []string{"refresh leaky 2.2.4 [A]"})
	testkit.Contains(t, result.Upgrades[0].Caveat, "Not checked against the registry")
	testkit.Contains(t, fmt.Sprint(result.Layers), "upgrade plan  failed")
	testkit.Equal(t, result.Status, model.Fail)
}

func TestPlanEditsACatalogOnItsLine(t *testing.T) {
	t.Parallel()
	result := newUser(t).scanOffline(files{
		"package.json":        `{"dependencies": {"leaky": "catalog:"}}`,
		"pnpm-workspace.yaml": "catalog:\n  leaky: 2.1.0\n",
		"pnpm-lock.yaml": "lockfileVersion: '9.0'\ncatalogs:\n  default:\n    leaky: {specifier: 2.1.0, version: 2.1.0}\n" +
			"importers:\n  .:\n    dependencies:\n      leaky: {specifier: 'catalog:', version: 2.1.0}\n" +
			"packages:\n  leaky@2.1.0:\n    resolution: {integrity: sha512-x}\nsnapshots:\n  leaky@2.1.0: {}\n",
	}.Dir(t), branchAdvisories(t)).result()
	testkit.Equal(t, result.Upgrades[0].Edit, &model.Edit{File: "pnpm-workspace.yaml", Line: 2, Old: "leaky: 2.1.0", New: "leaky: 2.2.4"})
}

func TestPNPMOverridesGoInPackageJSONOnlyForAnOlderPNPM(t *testing.T) {
	t.Parallel()
	for field, want := range map[string]string{
		`"private": true`: "pnpm-workspace.yaml",
		`"packageManager": "pnpm@11.1.0", "pnpm": {}`:  "pnpm-workspace.yaml",
		`"packageManager": "pnpm@9.12.2"`:              "npm pkg set 'pnpm.overrides[",
		`"pnpm": {"onlyBuiltDependencies": ["other"]}`: "npm pkg set 'pnpm.overrides[",
	} {
		tree := files{
			"package.json": `{"dependencies": {"holder": "1.0.0"}, ` + field + `}`,
			"pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      holder: {specifier: 1.0.0, version: 1.0.0}\n" +
				"packages:\n  holder@1.0.0:\n    resolution: {integrity: sha512-AA==}\n  leaky@1.0.0:\n    resolution: {integrity: sha512-AA==}\n" +
				"snapshots:\n  holder@1.0.0:\n    dependencies: {leaky: 1.0.0}\n  leaky@1.0.0: {}\n",
		}
		db := osvtest.Dir(t, osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "LEAK", Fixed: "2.0.0"})
		testkit.Contains(t, newUser(t).scanOffline(tree.Dir(t), db).result().Upgrades[0].Command, want)
	}
}

func TestPNPMRefreshIsRecursiveOnlyInAWorkspace(t *testing.T) {
	t.Parallel()
	for other, want := range map[string]string{"pnpm-workspace.yaml": "pnpm update --recursive --no-save", "notes.yaml": "pnpm update --no-save"} {
		tree := files{
			other: "packages: []\n", "package.json": `{"dependencies": {"leaky": "^1.0.0"}}`,
			"pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      leaky: {specifier: ^1.0.0, version: 1.0.0}\n" +
				"packages:\n  leaky@1.0.0:\n    resolution: {integrity: sha512-AA==}\nsnapshots:\n  leaky@1.0.0: {}\n",
		}
		testkit.Contains(t, newUser(t).scanOffline(tree.Dir(t), leakyAdvisories(t)).result().Upgrades[0].Command, want)
	}
}
