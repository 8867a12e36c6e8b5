package carry

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/testkit"
)

var cases = []struct {
	name, text string
	want       []string
}{
	{"web/osv-scanner.toml", `[[IgnoredVulns]]
ID = "GO-2022-0968"
ignoreUntil = 2027-11-08T22:00:00-04:00
reason = """
No server:
none"""
[[PackageOverrides]]
name = "lib"
version = "1.10"
ecosystem = "Go"
vulnerability.ignore = true
effectiveUntil = 2028-01-01
[[PackageOverrides]]
name = "other"
license.ignore = true
[[PackageOverrides]]
group = "dev"
ignore = true
`, []string{
		"GO-2022-0968 {  } /web/*.* 2027-11-09 No server: none",
		"all {lib 1.10 golang} /web/*.* 2028-01-01 carried over from web/osv-scanner.toml",
		"web/osv-scanner.toml:16: an ignore takes no regular expression or group; use a name with *, or scopes",
	}},
	{"osv-scanner.toml", "[[IgnoredVulns]]\nid = 'CVE-1'\nreason = 'r'", []string{"CVE-1 {  }   r"}},
	{"[a]/.trivyignore", "# Not\n# reachable\nCVE-1 exp:2028-01-01\nCVE-2\nCVE-3 # own\n\nGHSA-a\nAVD-DS-0002\nCVE-4 exp:soon\n", []string{
		`CVE-1 {  } /\[a] 2028-01-01 Not reachable`, `CVE-2 {  } /\[a]  Not reachable`, `CVE-3 {  } /\[a]  own`,
		`GHSA-a {  } /\[a]  carried over from [a]/.trivyignore`,
		`[a]/.trivyignore:8: "AVD-DS-0002" is not an advisory's id`,
		`[a]/.trivyignore:9: ignore: expires: "soon" is not a date; write year-month-day, as in 2027-06-01`,
	}},
	{".trivyignore.yaml", `secrets: [{id: aws}]
vulnerabilities:
  - {id: CVE-1, paths: [go.mod, "b/**"], purls: ["pkg:maven/g/a@1"], expired_at: 2028-02-02, statement: fine}
  - {id: CVE-2, purls: ["pkg:deb/debian/curl"]}
`, []string{
		"CVE-1 {g:a 1 maven} /go.mod 2028-02-02 fine", "CVE-1 {g:a 1 maven} /b/** 2028-02-02 fine",
		`.trivyignore.yaml:4: "pkg:deb/debian/curl" is not a package of an audited ecosystem`,
	}},
	{"rs/.cargo/audit.toml", "[advisories]\nignore = [\n  # old time\n  'RUSTSEC-2020-0071',\n]", []string{"RUSTSEC-2020-0071 {  cargo} /rs  old time"}},
	{"deny.toml", "[advisories]\nignore = [\n{id = 'RUSTSEC-2020-0072', reason = 'r'},\n{crate = 'a@1'}]", []string{
		"RUSTSEC-2020-0072 {  cargo}   r", `deny.toml:4: "a@1" is not an advisory's id`,
	}},
	{"node_modules/a/.trivyignore", "CVE-1", nil},
	{"testdata/.trivyignore", "CVE-1", nil},
}

func carryOver(name, text string) *Found {
	tree := fstest.MapFS{name: {Data: []byte(text)}, "web/go.mod": {}}
	return Ignores(tree, func(name string) bool { return path.Base(name) == "go.mod" })
}

func TestEachListIsCarriedOver(t *testing.T) {
	for _, c := range cases {
		for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n"), strings.ReplaceAll(c.text, "\n", "\r")} {
			var got []string
			found := carryOver(c.name, text)
			for _, i := range found.Ignores {
				got = append(got, fmt.Sprintf("%s %v %s %s %s", i.ID, i.Selector, i.Path, i.Expires, i.Reason))
			}
			for _, left := range found.Left {
				got = append(got, left.String())
			}
			testkit.Equal(t, got, c.want)
		}
	}
}

func TestABrokenListIsNamed(t *testing.T) {
	testkit.Contains(t, fmt.Sprint(carryOver("deny.toml", "\n[advisories\n").Left), "deny.toml:2: invalid")
}

func FuzzWhatIsCarriedOverLoads(f *testing.F) {
	for i, c := range cases {
		f.Add(uint(i), c.text)
	}
	f.Fuzz(func(t *testing.T, kind uint, text string) {
		written, err := policy.FormatIgnores(carryOver(cases[kind%uint(len(cases))].name, text).Ignores)
		testkit.Must(t, err)
		_, err = policy.Load(fstest.MapFS{policy.FileNames[0]: {Data: []byte(written)}}, policy.Target{}, policy.Organisation{})
		testkit.Must(t, err)
	})
}
