package registry

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

type npmPackument struct {
	Name string `json:"name"`
	Tags struct {
		Latest string `json:"latest"`
	} `json:"dist-tags"`
	Versions map[string]npmVersion `json:"versions"`
}

type npmVersion struct {
	Deprecated jsontext.Value `json:"deprecated"`
	Engines    document.Loose[struct {
		Node string `json:"node"`
	}] `json:"engines"`
	Dist struct {
		Tarball string `json:"tarball"`
	} `json:"dist"`

	// Few versions are asked for these, so they are decoded only then.
	Dependencies jsontext.Value `json:"dependencies"`
	Optional     jsontext.Value `json:"optionalDependencies"`
	Peers        jsontext.Value `json:"peerDependencies"`
	PeerMeta     jsontext.Value `json:"peerDependenciesMeta"`
}

func (c *Client) listNPM(ctx context.Context, p *Package) error {
	return c.get(ctx, request{
		ecosystem: model.NPM, from: p.from, url: p.from.url + "/" + strings.Replace(p.Name, "/", "%2f", 1), maxAge: listMaxAge,
		accept: "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*",
	}, func(body []byte, _ *url.URL) error {
		var packument npmPackument
		if document.Decode(body, &packument) != nil || packument.Name == "" && packument.Versions == nil {
			return errors.New("it is not npm metadata")
		}
		p.Latest = packument.Tags.Latest
		for number, v := range packument.Versions {
			var notice string
			if isSet(v.Deprecated) && document.Decode(v.Deprecated, &notice) != nil {
				notice = "deprecated"
			}
			p.Versions = append(p.Versions, Version{
				Version: number, Deprecated: notice, Runtime: v.Engines.Value.Node, archive: v.Dist.Tarball, requirements: v.requirements,
			})
		}
		return nil
	})
}

func (v *npmVersion) requirements() ([]Requirement, error) {
	peerMeta := document.DecodeLoosely[map[string]struct {
		Optional bool `json:"optional"`
	}](v.PeerMeta)
	// As in npm, the later kind wins where a name is listed twice.
	byAlias := map[string]Requirement{}
	for alias, spec := range document.DecodeLoosely[map[string]string](v.Peers) {
		byAlias[alias] = Requirement{Range: spec, Peer: true, Optional: peerMeta[alias].Optional}
	}
	for alias, spec := range document.DecodeLoosely[map[string]string](v.Dependencies) {
		byAlias[alias] = Requirement{Range: spec}
	}
	for alias, spec := range document.DecodeLoosely[map[string]string](v.Optional) {
		byAlias[alias] = Requirement{Range: spec, Optional: true}
	}
	var list []Requirement
	for _, alias := range slices.Sorted(maps.Keys(byAlias)) {
		r := byAlias[alias]
		r.Name = alias
		if target, ok := strings.CutPrefix(r.Range, "npm:"); ok && target != "" {
			r.Name, r.Range = model.CutLabel(target)
		}
		list = append(list, r)
	}
	return list, nil
}

// npmArchiveURL leads a link to the public registry back to the mirror that passed it on, as npm does.
func (c *Client) npmArchiveURL(p *Package, v *Version) string {
	if path, public := strings.CutPrefix(npmAuthKey(v.archive), npmAuthKey(c.settings.publicURL(model.NPM))); public {
		return p.from.url + "/" + strings.TrimSuffix(path, "/")
	}
	return v.archive
}
