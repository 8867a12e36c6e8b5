package version

import (
	"archive/zip"
	"encoding/json/v2"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// An oracle is the command of an ecosystem's own implementation. To each line "order⇥a⇥b" it answers
// -1, 0 or 1, and to "range⇥text⇥version" true or false; to what it cannot parse, "invalid".
type oracle []string

func pythonOracle(t *testing.T) oracle {
	// The version is fixed because releases of packaging differ on the edges of < and >.
	return oracle{testkit.Tool(t, "uv"), "run", "--quiet", "--no-project", "--with", "packaging==26.4", "testdata/oracle.py"}
}

func npmOracle(t *testing.T) oracle {
	npm, err := filepath.EvalSymlinks(testkit.Tool(t, "npm"))
	testkit.Must(t, err)
	return oracle{testkit.Tool(t, "node"), "testdata/oracle.cjs", npm}
}

func mavenOracle(t *testing.T) oracle {
	about := run(t, "", testkit.Tool(t, "mvn"), "--batch-mode", "--version")
	home := regexp.MustCompile(`Maven home: (.+)`).FindStringSubmatch(about)
	if home == nil {
		t.Fatalf("no Maven home in %q", about)
	}
	return oracle{testkit.Tool(t, "java"), "-cp", filepath.Join(home[1], "lib", "*"), "testdata/Oracle.java"}
}

func run(t *testing.T, input string, command ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, &stderr)
	}
	return string(out)
}

// agree fails on each answer that differs from ours, and if the oracle refuses over half the questions.
func (o oracle) agree(t *testing.T, eco model.Ecosystem, questions []string) {
	t.Helper()
	answers := strings.Fields(run(t, strings.Join(questions, "\n")+"\n", o...))
	if len(answers) != len(questions) {
		t.Fatalf("%d answers to %d questions", len(answers), len(questions))
	}
	checked, wrong := 0, 0
	for i, want := range answers {
		if want == "invalid" {
			continue
		}
		checked++
		if got := answer(eco, strings.Split(questions[i], "\t")); got != want {
			if wrong++; wrong <= 20 {
				t.Errorf("%q: got %s, want %s", questions[i], got, want)
			}
		}
	}
	t.Logf("%d of %d questions checked, %d differ", checked, len(questions), wrong)
	if checked <= len(questions)/2 {
		t.Error("too few were checked")
	}
}

func answer(eco model.Ecosystem, question []string) string {
	if question[0] == "order" {
		return strconv.Itoa(Compare(eco, question[1], question[2]))
	}
	r, err := ParseRange(eco, question[1])
	if err != nil {
		return err.Error()
	}
	return strconv.FormatBool(r.Allows(question[2]))
}

func sorted(eco model.Ecosystem, versions []string) []string {
	slices.SortStableFunc(versions, func(a, b string) int { return Compare(eco, a, b) })
	return versions
}

// orderQuestions pairs each version with its next neighbours in our order, and with one at random.
func orderQuestions(eco model.Ecosystem, versions []string) (questions []string) {
	s := newSampler()
	for i, a := range sorted(eco, versions) {
		for _, j := range []int{i + 1, i + 2, s.IntN(len(versions))} {
			questions = append(questions, "order\t"+a+"\t"+versions[j%len(versions)])
		}
	}
	return questions
}

func rangeQuestions(text, version func() string) []string {
	return sample(20000, func() string { return "range\t" + text() + "\t" + version() })
}

func advisoryVersions(t *testing.T, folder string) []string {
	archive, err := zip.OpenReader(testkit.Shared(t, "advisories", folder, "all.zip"))
	testkit.Must(t, err)
	defer archive.Close()
	seen := map[string]bool{}
	for _, file := range archive.File {
		var record struct {
			Affected []struct {
				Versions []string
				Ranges   []struct {
					Type   string
					Events []map[string]string
				}
			}
		}
		content, err := file.Open()
		testkit.Must(t, err)
		testkit.Must(t, json.UnmarshalRead(content, &record, json.MatchCaseInsensitiveNames(true)))
		testkit.Must(t, content.Close())
		for _, affected := range record.Affected {
			versions := affected.Versions
			for _, r := range affected.Ranges {
				for _, event := range r.Events {
					if r.Type != "GIT" {
						versions = slices.AppendSeq(versions, maps.Values(event))
					}
				}
			}
			for _, v := range versions {
				seen[v] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestOrderOfAdvisoryVersionsAgreesWithEachEcosystem(t *testing.T) {
	for folder, c := range map[string]struct {
		eco    model.Ecosystem
		oracle func(*testing.T) oracle
	}{
		"PyPI": {model.PyPI, pythonOracle}, "Maven": {model.Maven, mavenOracle},
		"npm": {model.NPM, npmOracle}, "Go": {model.Go, npmOracle}, "crates.io": {model.Cargo, npmOracle},
	} {
		t.Run(folder, func(t *testing.T) {
			c.oracle(t).agree(t, c.eco, orderQuestions(c.eco, advisoryVersions(t, folder)))
		})
	}
}

func TestSamplesAgreeWithNPM(t *testing.T) {
	s := newSampler()
	operand := func() string {
		if s.IntN(2) == 0 {
			return s.pick("∅ ∅ ∅ v") + s.semantic()
		}
		return s.pick("* x 0 1 2 0.0 0.1 1.0 1.2 0.x 1.x 1.x.x 0.0.x 1.2.* 2.0.X")
	}
	comparator := func() string {
		return s.pick("∅ = ^ ^ ~ ~> < <= > >=") + strings.Repeat(" ", s.IntN(2)) + operand()
	}
	alternative := func() string {
		if s.IntN(8) == 0 {
			return operand() + " - " + operand()
		}
		return s.join(2, " ", comparator)
	}
	text := func() string { return s.join(2, " || ", alternative) }
	npmOracle(t).agree(t, model.NPM, rangeQuestions(text, s.semantic))
}

func TestSamplesAgreeWithPackaging(t *testing.T) {
	s := newSampler()
	specifier := func() string {
		if s.IntN(6) == 0 {
			return s.pick("== !=") + s.join(3, ".", s.number) + ".*"
		}
		return s.pick("== != ~= < <= > >=") + s.python()
	}
	questions := rangeQuestions(func() string { return s.join(2, ", ", specifier) }, s.python)
	// The operators' special cases lie within one release.
	near := func() string {
		return "1.0" + s.pick("∅ ∅ a1 a2 rc1") + s.pick("∅ ∅ .post0 .post1") + s.pick("∅ ∅ .dev0 .dev1")
	}
	edge := func() string { return ">=0a0," + s.pick("== != ~= < <= > >=") + near() }
	questions = append(questions, rangeQuestions(edge, func() string { return near() + s.pick("∅ +cpu") })...)
	pythonOracle(t).agree(t, model.PyPI, append(questions, orderQuestions(model.PyPI, sample(3000, s.python))...))
}

func TestSamplesAgreeWithMaven(t *testing.T) {
	s := newSampler()
	version := func() string { return s.join(3, ".", s.number) + s.pick("∅ ∅ .Final -RC1 -jre") }
	text := func() string {
		return s.pick("∅ ∅ (,0-RC1),") + s.pick("[ (") + s.pick("∅ "+version()) + "," + s.pick("∅ "+version()) + s.pick("] )")
	}
	mavenOracle(t).agree(t, model.Maven, append(rangeQuestions(text, version), orderQuestions(model.Maven, sample(10000, s.odd))...))
}
