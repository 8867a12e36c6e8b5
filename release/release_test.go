package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

var image = "registry.example/org/agent-audit@sha256:" + strings.Repeat("ab", 32)

// shell runs a script in dir, with the project in $root and release.sh on PATH.
func shell(t *testing.T, dir, script string) (string, error) {
	t.Helper()
	command := exec.Command(testkit.Tool(t, "bash"), "-euo", "pipefail", "-c", script)
	command.Dir = dir
	command.Env = append(os.Environ(), "root="+testkit.Root(), "image="+image, "PATH="+testkit.Root("release")+":"+os.Getenv("PATH"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	out, err := command.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func output(t *testing.T, dir, script string) string {
	t.Helper()
	out, err := shell(t, dir, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func repository(t *testing.T) string {
	dir := testkit.Files{"CHANGELOG.md": "# Changelog\n\n## v1.1.0\nSecond.\n### Upgrading\nDo this.\n## v1.0.0 (2027-01-05)\nFirst.\n"}.Dir(t)
	output(t, dir, `cp "$root/action.yml" . && git init -q && git add . && git commit -qm first`)
	return dir
}

func TestATagPullsTheImageAndTheBranchStillBuildsIt(t *testing.T) {
	dir := repository(t)
	testkit.Equal(t, output(t, dir, `release.sh tag v1.0.0 "$image"`), "refs/tags/v1.0.0\n+refs/tags/v1")
	testkit.Equal(t, output(t, dir, `git diff -U0 HEAD v1 | tail -n +6`), "-  image: Dockerfile\n+  image: docker://"+image)
	testkit.Equal(t, output(t, dir, `git status --short; git log --format=%s`), "first")
}

func TestOnlyTheNewestReleaseMovesTheMajorTag(t *testing.T) {
	dir := repository(t)
	for _, step := range [][2]string{{"v1.9.0", "v1.9.0"}, {"v1.10.0", "v1.10.0"}, {"v1.9.1", "v1.10.0"}, {"v1.11.0-rc.1", "v1.10.0"}, {"v2.0.0", "v1.10.0"}} {
		testkit.Equal(t, output(t, dir, `release.sh tag `+step[0]+` "$image" >/dev/null; git log -1 --format=%s v1`), "Release "+step[1])
	}
}

func TestNotesAreTheVersionsSection(t *testing.T) {
	testkit.Equal(t, output(t, repository(t), `release.sh notes v1.1.0; release.sh notes v1.0.0`), "Second.\n### Upgrading\nDo this.\nFirst.")
}

func TestMistakesStopARelease(t *testing.T) {
	for script, message := range map[string]string{
		`release.sh notes v1.2.0`:                                        "has no section",
		`release.sh notes 1.0.0`:                                         "is not a version",
		`release.sh tag v1.0.0 registry.example/org/agent-audit:v1`:      "by digest",
		`release.sh tag v1.0.0 "$image"; release.sh tag v1.0.0 "$image"`: "already exists",
	} {
		out, err := shell(t, repository(t), script)
		testkit.Equal(t, err != nil, true)
		testkit.Contains(t, out, message)
	}
}

func TestTheArchivesProgramAuditsOutsideTheCheckout(t *testing.T) {
	dir := t.TempDir()
	output(t, testkit.Root(), "release.sh archives v1.2.3 "+dir+" "+runtime.GOOS+"/"+runtime.GOARCH)
	testkit.Contains(t, output(t, dir, `sha256sum --check checksums.txt; tar xf agent-audit_1.2.3_*.tar.gz; ./agent-audit --version
		cp -r "$root/testdata/sample" project
		./agent-audit scan project --db "$root/testdata/advisories" --offline --cache-dir cache || echo "exit $?"`),
		": OK", "agent-audit version v1.2.3", "lodash", "exit 1")
}

func TestVersionOfABuildFromSource(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "source")
	output(t, testkit.Root(), "mkdir "+dir+"; cp -r .gitattributes action.yml go.mod go.sum main.go internal "+dir)
	commit := output(t, dir, `git init -q; git add .; git commit -qm first; release.sh tag v1.2.3 "$image" >/dev/null; git rev-parse --short=12 HEAD`)
	const version = "; CGO_ENABLED=0 go run -trimpath -buildvcs=true -ldflags=-s . --version"
	const unpack = ` >../source.tar; cd "$(mktemp -d -p ..)"; tar xf ../source.tar`
	testkit.Contains(t, output(t, dir, "git checkout -q v1"+version), "version v1.2.3")
	testkit.Contains(t, output(t, dir, "git checkout -q "+commit+version), "version v0.0.0-", commit)
	testkit.Contains(t, output(t, dir, "git archive v1"+unpack+version), "version v1.2.3")
	testkit.Contains(t, output(t, dir, "git archive "+commit+unpack+version), "version devel-"+commit)
}
