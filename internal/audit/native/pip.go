package native

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/version"
)

// pip-audit asks about one package at a time, and takes about a second to start.
const (
	pipShare     = 50
	pipProcesses = 8
)

type pipReport struct {
	Dependencies []struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Vulns   []struct {
			ID          string   `json:"id"`
			Aliases     []string `json:"aliases"`
			Fixes       []string `json:"fix_versions"`
			Description string   `json:"description"`
		} `json:"vulns"`
	} `json:"dependencies"`
}

func (t *Tools) pipAudit(ctx context.Context, lockfiles []model.Lockfile) (findings, error) {
	const pep440 = `(?i:v?(\d+!)?\d+(\.\d+)*([-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?\d*)?(-\d+|[-_.]?(post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(\+[\w.-]+)?)`
	return t.runBatch(ctx, lockfiles, batch{"pip-audit", `[a-z0-9][a-z0-9-]* ` + pep440, t.sharePip})
}

func (t *Tools) sharePip(ctx context.Context, releases []model.Release) ([]advisory.Claim, error) {
	shares := slices.Collect(slices.Chunk(releases, max(pipShare, len(releases)/pipProcesses+1)))
	claims, failures := make([][]advisory.Claim, len(shares)), make([]error, len(shares))
	parallel.Limit(pipProcesses, len(shares), func(i int) { claims[i], failures[i] = t.askPip(ctx, shares[i]) })
	return slices.Concat(claims...), cmp.Or(failures...)
}

// askPip writes a pylock.toml: unlike a requirements file, it may hold two versions of a package,
// and pip-audit never installs from it.
func (t *Tools) askPip(ctx context.Context, releases []model.Release) (claims []advisory.Claim, err error) {
	// Advisories know a build such as 2.1.0+cpu as 2.1.0.
	public := func(release model.Release) string { return strings.Split(release.Version, "+")[0] }
	var lock strings.Builder
	lock.WriteString("lock-version = \"1.0\"\n")
	for _, release := range releases {
		fmt.Fprintf(&lock, "[[packages]]\nname = %q\nversion = %q\n", release.Name, public(release))
	}
	output, err := t.run(ctx, "", map[string]string{"pylock.toml": lock.String()}, sandbox.Command{
		Program: "pip-audit",
		Args:    []string{"--locked", ".", "--strict", "--format", "json", "--progress-spinner", "off", "-s", "osv", "--osv-url", t.OSV + "/v1/query"},
	})
	if err != nil {
		return nil, err
	}
	var report pipReport
	if decode(output.Stdout, &report) != nil {
		// The cause is the last line of a traceback.
		text := strings.TrimSpace(string(output.Stderr))
		if strings.Contains(text, "requests.exceptions.") {
			text = "no answer from the OSV API: " + strings.SplitN(text[strings.LastIndex(text, "requests.exceptions."):], "\n", 2)[0]
		}
		return nil, complaint(cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], output.Complaint()))
	}
	for _, release := range releases {
		audited := false
		for _, dependency := range report.Dependencies {
			if dependency.Name != release.Name || version.Compare(model.PyPI, dependency.Version, public(release)) != 0 {
				continue
			}
			audited = true
			for _, v := range dependency.Vulns {
				if v.Description == "N/A" { // pip-audit's placeholder for a record with no text.
					v.Description = ""
				}
				claims = append(claims, advisory.Claim{Release: release, Record: advisory.Record{
					ID: v.ID, Aliases: v.Aliases, Details: v.Description, Rating: advisory.Rate("", ""), Fixed: nextAbove(release, v.Fixes),
				}})
			}
		}
		if !audited {
			err = fmt.Errorf("it left out %s %s", release.Name, release.Version)
		}
	}
	return claims, err
}
