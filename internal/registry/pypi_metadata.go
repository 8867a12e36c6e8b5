package registry

import (
	"context"
	"io/fs"
	"net/url"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
)

// pythonRequirements takes the cheapest source that the index has: a wheel's metadata file, the
// JSON API, or the archive itself.
func (c *Client) pythonRequirements(ctx context.Context, p *Package, v *Version) ([]Requirement, error) {
	r := request{ecosystem: model.PyPI, from: p.from, maxAge: fetch.Forever}
	var lines []string
	if address, query, signed := strings.Cut(v.archive, "?"); v.hasMetadata {
		if r.url = address + ".metadata"; signed {
			r.url += "?" + query
		}
		if c.get(ctx, r, func(body []byte, _ *url.URL) (err error) {
			lines, err = requiresDist(body, strings.HasSuffix(address, ".whl"))
			return err
		}) == nil {
			return parseRequirements(lines), nil
		}
	}
	if site, ok := strings.CutSuffix(p.from.url, "/simple"); ok {
		var answer struct {
			Info struct {
				Requires []string `json:"requires_dist"`
			} `json:"info"`
		}
		r.url = site + "/pypi/" + p.Name + "/" + v.Version + "/json"
		// The API gives null both for none and for unknown.
		if c.get(ctx, r, func(body []byte, _ *url.URL) error { return document.Decode(body, &answer) }) == nil && answer.Info.Requires != nil {
			return parseRequirements(answer.Info.Requires), nil
		}
	}
	lines, err := c.requiresOfArchive(ctx, p, v)
	return parseRequirements(lines), err
}

func (c *Client) requiresOfArchive(ctx context.Context, p *Package, v *Version) ([]string, error) {
	key := "requires " + v.archive
	if kept, ok := c.cache.Get(key, fetch.Forever); ok {
		return strings.Split(string(kept), "\n"), nil
	}
	tree, err := c.Source(ctx, model.Release{Ecosystem: model.PyPI, Name: p.Name, Version: v.Version})
	if err != nil {
		return nil, err
	}
	names, _ := fs.Glob(tree, "*.dist-info/METADATA")
	metadata, _ := fs.ReadFile(tree, append(names, "PKG-INFO")[0])
	lines, err := requiresDist(metadata, names != nil)
	if err == nil {
		c.cache.Put(key, []byte(strings.Join(lines, "\n")))
	}
	return lines, err
}

// requiresDist reads core metadata. That of a source archive binds its build only from version 2.2 on.
func requiresDist(metadata []byte, wheel bool) ([]string, error) {
	var lines []string
	known := false
	head, _, _ := strings.Cut(strings.ReplaceAll(string(metadata), "\r\n", "\n"), "\n\n")
	for line := range strings.Lines(head) {
		key, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimSpace(value); strings.ToLower(key) {
		case "metadata-version":
			known = wheel || value >= "2.2"
		case "dynamic":
			known = known && (wheel || !strings.EqualFold(value, "requires-dist"))
		case "requires-dist":
			lines = append(lines, value)
		}
	}
	if !known {
		return nil, ErrUnbuilt
	}
	return lines, nil
}

// parseRequirements reads PEP 508 lines.
func parseRequirements(lines []string) []Requirement {
	var list []Requirement
	for _, line := range lines {
		spec, marker, _ := strings.Cut(strings.TrimSpace(line), ";")
		end := strings.IndexAny(spec+" ", " [(<>=!~@")
		if end == 0 {
			continue
		}
		r := Requirement{Name: model.PyPI.Normalize(spec[:end]), Marker: strings.TrimSpace(marker)}
		rest := strings.TrimSpace(spec[end:])
		if strings.HasPrefix(rest, "[") {
			_, rest, _ = strings.Cut(rest, "]")
		}
		r.Range = strings.Trim(rest, " ()")
		list = append(list, r)
	}
	return list
}
