package native

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/version"
)

type npmReport struct {
	Version         int `json:"auditReportVersion"`
	Vulnerabilities map[string]struct {
		// Via holds advisories, and the names of packages that a flaw is inherited from.
		Via   []jsontext.Value `json:"via"`
		Nodes []string         `json:"nodes"`
	} `json:"vulnerabilities"`
	Metadata struct {
		Dependencies struct {
			Total int `json:"total"`
		} `json:"dependencies"`
	} `json:"metadata"`
	Message string `json:"message"`
}

type npmAdvisory struct {
	Source   jsontext.Value `json:"source"`
	Title    string         `json:"title"`
	URL      string         `json:"url"`
	Severity string         `json:"severity"`
	Range    string         `json:"range"`
	CWEs     []string       `json:"cwe"`
	CVSS     struct {
		Vector string `json:"vectorString"`
	} `json:"cvss"`
}

func (t *Tools) npmAudit(ctx context.Context, lockfiles []model.Lockfile) (findings, error) {
	return t.runBatch(ctx, lockfiles, batch{"npm", `(@[\w~-][\w.~-]*/[\w.~-]+|[A-Za-z0-9~-][\w.~-]*) ` + semanticVersion, t.askNPM})
}

// askNPM lists the releases in a lockfile with no edges, so that npm has no inherited flaws to work out.
func (t *Tools) askNPM(ctx context.Context, releases []model.Release) ([]advisory.Claim, error) {
	nodes := make(map[string]model.Release, len(releases))
	var lock strings.Builder
	lock.WriteString(`{"lockfileVersion": 3, "packages": {"": {}`)
	for i, release := range releases {
		node := fmt.Sprintf("node_modules/copy-%d", i)
		nodes[node] = release
		fmt.Fprintf(&lock, `, %q: {"name": %q, "version": %q}`, node, release.Name, release.Version)
	}
	output, err := t.run(ctx, model.NPM, map[string]string{"package.json": "{}", "package-lock.json": lock.String() + "}}"}, sandbox.Command{
		Program: "npm",
		// Only package metadata is taken from the cache; the advisories are always asked for.
		Args: []string{"audit", "--json", "--package-lock-only", "--ignore-scripts", "--prefer-offline"},
		Env: append(t.cacheIn("npm_config_cache", "npm"),
			fmt.Sprint("npm_config_maxsockets=", fetch.Parallel),
			"npm_config_update_notifier=false", "npm_config_fetch_retry_mintimeout=500", "npm_config_fetch_retry_maxtimeout=3000"),
	})
	if err != nil {
		return nil, err
	}
	var report npmReport
	if decode(output.Stdout, &report) != nil || report.Version != 2 {
		return nil, complaint(cmp.Or(report.Message, string(output.Stderr), "its answer is no audit report, with "+output.Complaint()))
	}
	claims, err := report.claims(nodes)
	if total := report.Metadata.Dependencies.Total; err == nil && total != len(releases) {
		err = fmt.Errorf("it audited %d of %s", total, count(len(releases), "package"))
	}
	return claims, err
}

func (r *npmReport) claims(nodes map[string]model.Release) (claims []advisory.Claim, err error) {
	publicID := regexp.MustCompile(`GHSA(-\w{4}){3}|CVE-\d{4}-\d+`)
	below := regexp.MustCompile(`<\s*(` + semanticVersion + `)`)
	for name, entry := range r.Vulnerabilities {
		for _, via := range entry.Via {
			var a npmAdvisory
			if via.Kind() != '{' {
				continue
			}
			if decode(via, &a) != nil {
				err = fmt.Errorf("an advisory of %s cannot be read", name)
				continue
			}
			for _, node := range entry.Nodes {
				// The nodes are those that any of the package's advisories affects.
				if release, ok := nodes[node]; ok && npmCovers(a.Range, release.Version) {
					claims = append(claims, advisory.Claim{Release: release, Record: advisory.Record{
						ID:      cmp.Or(publicID.FindString(a.URL), "NPM-"+strings.Trim(string(a.Source), `"`)),
						Summary: a.Title, CWEs: a.CWEs, Rating: advisory.Rate(a.CVSS.Vector, a.Severity),
						Fixed: nextAbove(release, bounds(below, a.Range)),
					}})
				}
			}
		}
	}
	return claims, err
}

// npmCovers reads a range as npm audit does, where a pre-release counts like any version.
func npmCovers(text, v string) bool {
	allowed, err := version.ParseRange(model.NPM, text)
	if err != nil || allowed.Allows(v) {
		return true
	}
	excludes := func(comparator string) bool {
		bound := strings.TrimLeft(comparator, "<>=")
		operator := cmp.Or(strings.TrimSuffix(comparator, bound), "=")
		side := [...]string{"<", "=", ">"}[1+cmp.Compare(version.Compare(model.NPM, v, bound), 0)]
		return comparator != "*" && !strings.Contains(operator, side)
	}
	return !version.Stable(model.NPM, v) && slices.ContainsFunc(strings.Split(text, "||"), func(alternative string) bool {
		return !slices.ContainsFunc(strings.Fields(alternative), excludes)
	})
}
