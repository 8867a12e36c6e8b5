package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/testkit"
)

// between is the job of a pull request from one tree to another. It has no git, so the base comes from GitHub.
func (h *hosted) between(before, after files, inputs ...with) hostedJob {
	base := h.commit(before)
	head := h.commit(after, base)
	event := githubtest.Event{Name: "pull_request", PullRequest: h.openPull(), BaseSHA: base, HeadSHA: head, SHA: h.commit(after, base, head)}
	return h.job(event, after, append(inputs, with{"output": "json=result.json", "upload-sarif": "false"})...)
}

// saved runs a job that writes result.json, and gives that as its output.
func (j hostedJob) saved(exit int) outcome {
	j.t.Helper()
	got := j.run().exits(exit)
	got.stdout = j.file("result.json")
	return got
}

func (o outcome) notes() string { return fmt.Sprint(o.result().Notes) }

// lockOf is a package-lock.json of one direct dependency, whose entry has the given fields.
func lockOf(name, fields string) files {
	return files{"package-lock.json": fmt.Sprintf(`{"lockfileVersion": 3, "packages": {"": {"dependencies": {%[1]q: "*"}}, "node_modules/%[1]s": {%[2]s}}}`, name, fields)}
}

type proposalCase struct {
	before, after files
	exit          int
	want          []string
}

func checkProposals(t *testing.T, cases map[string]proposalCase) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, newHosted(t).between(c.before, c.after).saved(c.exit).compared(), c.want)
		})
	}
}

func TestOnlyWhatIsNewFails(t *testing.T) {
	const existing, added = "existing LEAK-1 requirements.txt@1.0.0", "new LEAK-1 requirements.txt@1.0.0"
	pins := func(text string) files { return files{"requirements.txt": text} }
	devLock := files{"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"devDependencies": {"leaky": "*"}}, "node_modules/leaky": {"version": "1.0.0", "dev": true}}}`}
	prodLock := lockOf("leaky", `"version": "1.0.0"`)
	checkProposals(t, map[string]proposalCase{
		"first project": {files{"README": ""}, leakyPins, exitFailed, addsLeaky},
		"other package": {pins("gone==1.0.0\n" + leakyPin), pins("calm==2.0.0\n" + leakyPin), exitPassed, []string{existing, "calm >2.0.0", "gone 1.0.0>"}},
		"fix":           {leakyPins, cleanPins, exitPassed, []string{"fixed LEAK-1 requirements.txt@1.0.0", "leaky 1.0.0>1.5.0"}},
		"removal":       {leakyPins, files{"README": ""}, exitPassed, []string{"fixed LEAK-1 requirements.txt@1.0.0", "leaky 1.0.0>"}},
		"same flaw":     {pins("leaky==0.9.0\n"), leakyPins, exitPassed, []string{existing, "leaky 0.9.0>1.0.0"}},
		"move":          {files{"api/requirements.txt": leakyPin}, leakyPins, exitPassed, []string{existing}},
		"move and bump": {files{"api/requirements.txt": "leaky==0.9.0\n"}, leakyPins, exitPassed, []string{existing, "leaky 0.9.0>1.0.0"}},
		"copy": {files{"api/requirements.txt": leakyPin}, files{"api/requirements.txt": leakyPin, "requirements.txt": leakyPin}, exitFailed,
			[]string{added, "existing LEAK-1 api/requirements.txt@1.0.0", "leaky >1.0.0"}},
		"dev to prod":     {devLock, prodLock, exitFailed, []string{"new LEAK-1 package-lock.json@1.0.0"}},
		"prod to dev":     {prodLock, devLock, exitPassed, []string{"existing LEAK-1 package-lock.json@1.0.0"}},
		"example to prod": {files{"examples/requirements.txt": leakyPin}, leakyPins, exitFailed, []string{added}},
		"hidden as an example": {cleanPins, files{"examples/requirements.txt": leakyPin}, exitFailed,
			[]string{"new LEAK-1 examples/requirements.txt@1.0.0", "leaky 1.5.0>1.0.0"}},
		"include": {files{"requirements.txt": "-r pins.list\n", "pins.list": "leaky==1.5.0\n"}, files{"requirements.txt": "-r pins.list\n", "pins.list": leakyPin},
			exitFailed, []string{"new LEAK-1 pins.list@1.0.0", "leaky 1.5.0>1.0.0"}},
	})
}

func TestAParentPOMIsADependencyInput(t *testing.T) {
	tree := func(version string) files {
		return files{
			"parent.xml": `<project><groupId>g</groupId><artifactId>parent</artifactId><version>1</version><properties><v>` + version + `</v></properties></project>`,
			"pom.xml": `<project><parent><groupId>g</groupId><artifactId>parent</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
				<artifactId>app</artifactId><dependencies><dependency><groupId>org.example</groupId><artifactId>leaky</artifactId><version>${v}</version></dependency></dependencies></project>`,
		}
	}
	got := newHosted(t).between(tree("1.5.0"), tree("1.0.0")).saved(exitFailed)
	testkit.Equal(t, got.compared(), []string{"new LEAK-1 pom.xml@1.0.0", "org.example:leaky 1.5.0>1.0.0"})
}

func TestTamperingBlocks(t *testing.T) {
	entry := func(archive, integrity string) files {
		return lockOf("calm", fmt.Sprintf(`"version": "1.0.0", "resolved": "https://registry.example/%s.tgz", "integrity": %q`, archive, integrity))
	}
	const own, other = "calm/-/calm-1.0.0", "wild/-/wild-1.0.0"
	hashed := func(digits ...string) files {
		words := []string{"calm==1.0.0"}
		for _, digit := range digits {
			words = append(words, "--hash=sha256:"+strings.Repeat(digit, 64))
		}
		return files{"requirements.txt": strings.Join(words, " ") + "\n"}
	}
	crate := func(checksum string) files {
		return files{"Cargo.lock": fourProjects["rs/Cargo.lock"] + "checksum = \"" + checksum + "\"\n"}
	}
	module := func(sum string) files {
		return files{"go.mod": "module example.com/app\ngo 1.21\nrequire example.com/calm v1.0.0\n", "go.sum": "example.com/calm v1.0.0 h1:" + sum + "\n"}
	}
	checkProposals(t, map[string]proposalCase{
		"npm hash":      {entry(own, "sha512-AAAA"), entry(own, "sha512-BBBB"), exitFailed, []string{"new TAMPERED-HASH package-lock.json@1.0.0"}},
		"npm algorithm": {entry(own, "sha1-AAAA"), entry(own, "sha512-BBBB"), exitPassed, nil},
		"npm growth":    {entry(own, "sha512-AAAA"), entry(own, "sha512-AAAA sha512-BBBB"), exitFailed, []string{"new TAMPERED-HASH package-lock.json@1.0.0"}},
		"npm weaker":    {entry(own, "sha512-AAAA"), entry(own, "sha1-BBBB"), exitPassed, nil},
		"npm escape":    {entry(own, "sha512-AAAA"), entry("x/"+own, "sha1-BBBB"), exitFailed, []string{"new TAMPERED-HASH package-lock.json@1.0.0"}},
		"npm unhashed":  {entry(own, "sha512-AAAA"), entry("x/"+own, ""), exitFailed, []string{"new TAMPERED-HASH package-lock.json@1.0.0"}},
		"npm address":   {entry(own, ""), entry(other, ""), exitFailed, []string{"new TAMPERED-ADDRESS package-lock.json@1.0.0"}},
		"npm version":   {entry(own, ""), entry("calm/-/calm-0.1.0", ""), exitFailed, []string{"new TAMPERED-ADDRESS package-lock.json@1.0.0"}},
		"npm mirror":    {entry(own, "sha512-AAAA"), entry("api/npm/"+own, "sha512-AAAA"), exitPassed, nil},
		"old address":   {entry(other, ""), entry(other, "sha512-AAAA"), exitPassed, []string{"existing TAMPERED-ADDRESS package-lock.json@1.0.0"}},
		"pip hash":      {hashed("a", "b"), hashed("a", "c"), exitFailed, []string{"new TAMPERED-HASH requirements.txt@1.0.0"}},
		"more wheels":   {hashed("a"), hashed("b", "a"), exitPassed, nil},
		"fewer wheels":  {hashed("a", "b"), hashed("b"), exitPassed, nil},
		"go.sum":        {module("AAAA="), module("BBBB="), exitFailed, []string{"new TAMPERED-HASH go.mod@v1.0.0"}},
		"crate":         {crate("aa"), crate("bb"), exitFailed, []string{"new TAMPERED-HASH Cargo.lock@1.0.0", "existing LEAK-1 Cargo.lock@1.0.0"}},
	})
}

func TestOneTamperedCopyIsEnough(t *testing.T) {
	lock := func(hash string) files {
		return lockOf("calm", `"version": "1.0.0", "integrity": "sha512-AAAA"}, "node_modules/a": {"version": "1.0.0", "dependencies": {"calm": "*"}},
			"node_modules/a/node_modules/calm": {"version": "1.0.0", "integrity": "sha512-`+hash+`"`)
	}
	finding := newHosted(t).between(lock("AAAA"), lock("BBBB")).saved(exitFailed).result().Findings[0]
	testkit.Equal(t, fmt.Sprint(finding.Kind, " ", finding.Severity, " ", finding.Package), "tampering high calm")
}

func TestASwapToAnUncheckedSourceIsNoFix(t *testing.T) {
	h := newHosted(t)
	const old = "old @ git+https://git.example/old@abc\n"
	for _, c := range [][2]files{
		{{"requirements.txt": old + leakyPin}, {"requirements.txt": old + "leaky @ git+https://git.example/leaky@abc\n"}},
		{{"requirements.txt": leakyPin}, {"requirements.txt": "leaky @ https://files.example/leaky.tar.gz\n"}},
		{lockOf("leaky", `"version": "1.0.0"`), lockOf("leaky", `"version": "1.5.0", "resolved": "git+ssh://git@git.example/leaky.git#abc"`)},
	} {
		job := h.between(c[0], c[1])
		got := job.saved(exitPassed)
		testkit.Equal(t, got.result().Base.Fixed, nil)
		testkit.Contains(t, got.notes(), "does not count as fixed")
		for _, u := range got.result().Unchecked {
			testkit.Equal(t, u.New, u.Package == "leaky")
		}
		testkit.Contains(t, job.summary(), "1 new package could not be checked", "New sources that cannot be checked")
	}
	testkit.Equal(t, len(h.Comments(bot)), 3)
}

func TestOnlyANewGapMakesTheCheckIncomplete(t *testing.T) {
	h := newHosted(t)
	broken := files{"web/package-lock.json": "{"}
	got := h.between(united(broken, leakyPins), united(broken, cleanPins)).saved(exitPassed)
	testkit.Contains(t, got.notes(), "web/package-lock.json", "as in the base")
	h.between(broken, files{"app/package-lock.json": "{"}).saved(exitPassed)
	h.between(broken, files{"web/package-lock.json": "{ "}).saved(exitIncomplete)
	h.between(files{"requirements.txt": "calm>=1\n"}, files{"requirements.txt": "calm>=1\nleaky>=1\n"}).saved(exitIncomplete)

	sound := files{"web/package-lock.json": npmLock("leaky")}
	testkit.Equal(t, h.between(sound, broken).saved(exitIncomplete).compared(), nil)
	testkit.Contains(t, h.between(broken, sound).saved(exitFailed).notes(), "may be older than this change")
}

func TestFieldCase29ABaseThatCannotBeHad(t *testing.T) {
	h := newHosted(t)
	refuseBlobs := func(w http.ResponseWriter, r *http.Request) bool {
		blob := strings.Contains(r.URL.Path, "/git/blobs/")
		if blob {
			w.WriteHeader(http.StatusNotFound)
		}
		return blob
	}
	for _, settings := range []githubtest.Settings{{NoContents: true}, {Intercept: refuseBlobs}} {
		h.Set(settings)
		got := h.between(cleanPins, united(leakyPins, files{policyFile: leakyIgnore})).saved(exitIncomplete)
		testkit.Contains(t, got.problems(), "cannot compare with the base", "contents: read")
		testkit.Equal(t, got.findings(), []string{"requirements.txt:1 leaky@1.0.0 LEAK-1 prod blocking"})
	}
}

func TestOnlyEditedFilesAreDownloaded(t *testing.T) {
	h := newHosted(t)
	h.TruncateTreesAt(3)
	same := files{"a/requirements.txt": leakyPin, "b/c/package-lock.json": npmLock("leaky"), policyFile: "fail-on: high"}
	got := h.between(united(same, cleanPins), united(same, leakyPins)).saved(exitFailed)
	testkit.Equal(t, got.result().Summary.Blocking, 1)
	testkit.Equal(t, len(slices.DeleteFunc(h.Requests(), func(request string) bool { return !strings.Contains(request, "/git/blobs/") })), 1)
}

func TestTheDefaultBranchNeverStandsForThePullRequest(t *testing.T) {
	h := newHosted(t)
	event := h.proposal(h.openPull(), leakyPins)
	event.Name, event.SHA = "pull_request_target", event.BaseSHA
	got := h.job(event, cleanPins, with{"output": "json=result.json"}).saved(exitFailed)
	testkit.Equal(t, got.compared(), []string{"new LEAK-1 requirements.txt@1.0.0", "leaky 1.5.0>1.0.0"})
	for _, event.HeadSHA = range []string{strings.Repeat("b", 40), ""} {
		got = h.job(event, cleanPins, with{"output": "json=result.json"}).saved(exitIncomplete)
		testkit.Contains(t, got.problems(), "the pull request was not audited")
		testkit.Equal(t, got.result().Lockfiles, nil)
	}
	testkit.Equal(t, h.Uploads(), nil)
}

func TestAHeadThatIsAMergeDoesNotChooseItsBase(t *testing.T) {
	h := newHosted(t)
	base := h.commit(cleanPins)
	head := h.commit(leakyPins, h.commit(leakyPins, base), base)
	h.job(githubtest.Event{Name: "pull_request", PullRequest: h.openPull(), SHA: head, BaseSHA: base, HeadSHA: head}, leakyPins).run().exits(exitFailed)
}

func TestAnotherRepositoryIsNotComparedWithThisOnesBase(t *testing.T) {
	h := newHosted(t)
	got := h.between(leakyPins, leakyPins, with{"repository": "acme/other"}).saved(exitFailed)
	testkit.Equal(t, got.result().Base, nil)
	testkit.Equal(t, h.Requests(), nil)
}

func TestAProjectCannotBeHiddenAsAnEnvironment(t *testing.T) {
	got := newHosted(t).between(files{"svc/api/requirements.txt": "leaky==1.5.0\n"}, files{"svc/api/requirements.txt": leakyPin, "svc/pyvenv.cfg": ""}).saved(exitIncomplete)
	testkit.Contains(t, got.problems(), "svc/api/requirements.txt", "no longer audited")
}
