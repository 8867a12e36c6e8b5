package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/testkit"
)

const ownFile = "agent-audit.yml"

const everyKey = `# All that a policy can say.
fail-on: medium
scopes: [prod]
only-fixable: true
unrated: low
known-exploited: as-rated
block-notices: true
block-not-called: true
pass-not-affected: true
exclude: [legacy]
examples: [samples]
not-examples: [docs]
private-packages: ["@acme"]
deny:
  - {package: left-pad, version: 1.10.0, ecosystem: npm, reason: use padStart}
ignore:
  - id: CVE-1
    reason: "déjà vu"
    expires: "2027-06-01"
reviewers: [.claude/agents/*.md]
vex: []
vex-products: [pkg:npm/shop]
`

func treeOf(files testkit.Files) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}

func loadTree(t *testing.T, files testkit.Files, target Target, organisation string) *Policy {
	t.Helper()
	p, err := Load(treeOf(files), target, Organisation{Name: organisation})
	testkit.Must(t, err)
	return p
}

func loadText(t *testing.T, text string) *Policy {
	t.Helper()
	return loadTree(t, testkit.Files{ownFile: text}, Target{}, "")
}

func TestAPolicyReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(everyKey)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{everyKey, "\ufeff" + everyKey, string(wide), strings.ReplaceAll(everyKey, "\n", "\r\n"), everyKey + "---\n"} {
		p := loadText(t, text)
		testkit.Equal(t, []string{p.FailOn, p.ignores[0].Reason, p.denials[0].Version, p.PrivatePackages[0]}, []string{"medium", "déjà vu", "1.10.0", "@acme"})
		testkit.Equal(t, p.ignores[0].line, 17)
	}
	for _, empty := range []string{"", "\n", "# nothing\n", "---\n", "ignore:\n# - id: X\n"} {
		testkit.Equal(t, loadText(t, empty).FailOn, "high")
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nfail_on: low":                      `:2: unknown key "fail_on"; did you mean fail-on?`,
		"ignores: []":                         "did you mean ignore?",
		"osv-url: http://127.0.0.1":           `:1: unknown key "osv-url"; choose one of`,
		"fail-on: hihg":                       `:1: fail-on: unknown value "hihg"; choose one of critical`,
		"fail-on: critcal":                    "did you mean critical?",
		"fail-on:":                            "the value is missing",
		"fail-on: low\nfail-on: none":         ":2: fail-on is already set on line 1",
		"fail-on: low\n---\nscopes: [dev]":    ":2: a second YAML document",
		"scopes: []":                          "at least one scope",
		"only-fixable: maybe":                 "choose one of true, false",
		"exclude: legacy":                     "expected a list",
		"exclude:\n- a\n- '[a'":               `:3: exclude: "[a" is not a valid glob`,
		"exclude: ['!a']":                     "cannot be negated",
		"exclude: [../a]":                     "leads out",
		"private-packages: ['[a']":            "not a valid glob",
		"ignore:\n\t- id: A":                  "not tabs",
		"- CVE-1":                             ":1: expected keys",
		"a: b\n\tc: d":                        ":2: invalid YAML",
		"ignore:\n- CVE-1":                    ":2: ignore: expected keys",
		"ignore:\n- id: CVE-1":                ":2: ignore: the entry has no reason",
		"ignore:\n- id: A\n  expiry: x":       `:3: ignore: unknown key "expiry"; did you mean expires?`,
		"ignore:\n- id: A\n  expires: 1/2/27": `:3: ignore: expires: "1/2/27" is not a date`,
		"ignore: [{id: all, reason: r}]":      "needs a package",
		"ignore: [{id: 'A, B', reason: r}]":   "is not an id",
		"deny: [{package: a@1, reason: r}]":   "under the key version",
		"deny: [{package: a, version: <2}]":   "is a range",
		"vex: [../v.json]":                    "not a file beside or below",
		"vex: ['https://a.example/v.json']":   "not a file beside or below",
		"vex: [v.json]":                       ":1: vex: v.json: file does not exist",
		strings.Repeat("#", maxPolicySize+1):  "larger than the limit",
	} {
		_, err := Load(treeOf(testkit.Files{ownFile: text}), Target{}, Organisation{})
		if err == nil || !strings.HasPrefix(err.Error(), ownFile) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q gives %v, want %q", text, err, want)
		}
	}
}

func TestAFolderHasOnePolicyUnderAnyOfItsNames(t *testing.T) {
	for _, name := range FileNames {
		testkit.Equal(t, loadTree(t, testkit.Files{name: "fail-on: low"}, Target{}, "").FailOn, "low")
	}
	_, err := Load(treeOf(testkit.Files{FileNames[0]: "", FileNames[3]: ""}), Target{}, Organisation{})
	testkit.Contains(t, err.Error(), "keep one")
}

func TestLayersReplaceValuesAndAddToLists(t *testing.T) {
	p := loadTree(t, testkit.Files{
		"org/policy.yml": "{fail-on: low, only-fixable: true, unrated: low, exclude: [a], vex: [v.json]}",
		"org/v.json":     vexDocument(),
		ownFile:          "{fail-on: medium, only-fixable: false, exclude: [web/b, /c, web]}",
		"web/" + ownFile: "{fail-on: critical, exclude: [/d]}",
	}, Target{Folder: "web"}, "org/policy.yml")
	testkit.Equal(t, []any{p.FailOn, p.onlyFixable, string(p.unrated)}, []any{"critical", false, "low"})
	for name, want := range map[string]bool{"x/a/go.mod": true, "b/go.mod": true, "c/go.mod": false, "d/go.mod": true, "x/d/go.mod": false, "go.mod": false} {
		if p.Excluded(name) != want {
			t.Errorf("%s: excluded is %v", name, !want)
		}
	}
	testkit.Contains(t, strings.Join(p.Files, " "), "org/policy.yml", "org/v.json", "web/.github/agent-audit.yaml", " "+ownFile)
}

func TestWhichFoldersAreExamples(t *testing.T) {
	p := loadText(t, everyKey)
	for name, want := range map[string]bool{"a/samples/go.mod": true, "examples/go.mod": true, "docs/go.mod": false, "go.mod": false} {
		testkit.Equal(t, p.Excuses(name), want)
	}
	p = loadText(t, "scopes: [prod, example]")
	testkit.Equal(t, []bool{p.isExample("docs/go.mod"), p.Excuses("docs/go.mod")}, []bool{true, false})
}

func TestSchemaAndManualHaveTheKeysOfTheCode(t *testing.T) {
	type object struct {
		Properties map[string]*object
		Items      *object
		Enum       []string
	}
	var schema object
	file := testkit.Root("schema", "policy.json")
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(t, file)), &schema))
	manual := testkit.Read(t, testkit.Root("docs", "policy.md"))
	for described, known := range map[*object]keys{
		&schema:                           new(Policy).keys(&origin{}),
		schema.Properties["ignore"].Items: new(Ignore).keys(),
		schema.Properties["deny"].Items:   new(denial).keys(),
	} {
		testkit.Equal(t, slices.Sorted(maps.Keys(described.Properties)), slices.Sorted(maps.Keys(known)))
		for key, property := range described.Properties {
			testkit.Contains(t, manual, "| `"+key+"` |")
			for _, value := range property.Enum {
				testkit.Must(t, known[key](&yaml.Node{Kind: yaml.ScalarNode, Value: value}))
			}
		}
	}

	var value any
	testkit.Must(t, yaml.Unmarshal([]byte(everyKey), &value))
	converted, err := json.Marshal(value)
	testkit.Must(t, err)
	testkit.ValidJSON(t, file, converted)
	_, example, _ := strings.Cut(manual, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	testkit.Equal(t, len(loadText(t, example).ignores), 1)
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey, "")
	f.Add("vex: [v.json]\nexclude: &a [b]\nexamples: *a", vexDocument(vexStatement("not_affected", "pkg:npm/express", "pkg:npm/qs")))
	f.Fuzz(func(t *testing.T, text, vex string) {
		p, err := Load(treeOf(testkit.Files{ownFile: text, "v.json": vex}), Target{}, Organisation{})
		if err != nil {
			testkit.Contains(t, err.Error(), ownFile)
			return
		}
		result := shop()
		p.Waive(result, true)
		p.Gate(append(result.Findings, p.Denied(result.Lockfiles)...))
		p.Excluded("web/go.mod")
	})
}
