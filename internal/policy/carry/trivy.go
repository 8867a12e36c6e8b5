package carry

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
)

// isAdvisory tells advisories from the other things that these lists hold: checks, secrets, licences and yanked crates.
func isAdvisory(id string) bool {
	database, number, _ := strings.Cut(strings.ToUpper(id), "-")
	return database == "GHSA" || strings.IndexAny(number, "0123456789") == 0 &&
		slices.Contains([]string{"CVE", "GO", "RUSTSEC", "PYSEC", "MAL", "OSV", "GSD"}, database)
}

func (l *list) trivy([]byte) error {
	for i, line := range l.lines {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if !isAdvisory(words[0]) {
			l.leave(i+1, "%q is not an advisory's id", words[0])
			continue
		}
		ignore := policy.Ignore{ID: words[0], Path: below(path.Dir(l.name), ""), Reason: l.comment(i+1, isAdvisory)}
		for _, word := range words[1:] {
			if date, found := strings.CutPrefix(word, "exp:"); found {
				// A date that went astray must not make the ignore a lasting one.
				ignore.Expires = cmp.Or(date, word)
			}
		}
		l.add(i+1, ignore)
	}
	return nil
}

type trivyEntry struct {
	ID        string   `yaml:"id"`
	Paths     []string `yaml:"paths"`
	PURLs     []string `yaml:"purls"`
	ExpiredAt string   `yaml:"expired_at"`
	Statement string   `yaml:"statement"`
}

func (l *list) trivyYAML(text []byte) error {
	root, err := policy.ParseYAML(text)
	if err != nil || root == nil {
		return err
	}
	var file struct {
		Vulnerabilities []yaml.Node `yaml:"vulnerabilities"`
	}
	if err := root.Decode(&file); err != nil {
		return document.Errorf(root.Line, "expected a list under the key vulnerabilities")
	}
	for _, node := range file.Vulnerabilities {
		var entry trivyEntry
		if err := node.Decode(&entry); err != nil {
			l.leave(node.Line, "expected an id, with paths and purls as lists")
			continue
		}
		if len(l.Ignores)+len(l.Left)+max(len(entry.Paths), 1)*max(len(entry.PURLs), 1) > maxIgnores {
			return document.Errorf(node.Line, "the rest is beyond the limit of %d ignores", maxIgnores)
		}
		l.trivyEntry(node.Line, entry)
	}
	return nil
}

// trivyEntry gives an ignore for each pair of a path and a package.
func (l *list) trivyEntry(line int, entry trivyEntry) {
	for _, purl := range orAny(entry.PURLs) {
		release := policy.ReleaseOf(purl)
		if purl != "" && !slices.Contains(model.Ecosystems, release.Ecosystem) {
			l.leave(line, "%q is not a package of an audited ecosystem", purl)
			continue
		}
		for _, pattern := range orAny(entry.Paths) {
			l.add(line, policy.Ignore{
				ID: entry.ID, Path: below(path.Dir(l.name), pattern), Reason: entry.Statement, Expires: entry.ExpiredAt,
				Package: release.Name, Version: release.Version, Ecosystem: release.Ecosystem,
			})
		}
	}
}

func orAny(values []string) []string {
	if len(values) == 0 {
		return []string{""}
	}
	return values
}
