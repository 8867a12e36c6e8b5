package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"net/url"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// CratePrefix is the folder of a crate's file in a Cargo index. The name must not be empty.
func CratePrefix(name string) string {
	switch len(name) {
	case 1:
		return "1"
	case 2:
		return "2"
	case 3:
		return "3/" + name[:1]
	}
	return name[:2] + "/" + name[2:4]
}

func (c *Client) listCargo(ctx context.Context, p *Package) error {
	name := strings.ToLower(p.Name)
	r := request{ecosystem: model.Cargo, from: p.from, url: p.from.url + "/" + CratePrefix(name) + "/" + name, maxAge: listMaxAge}
	return c.get(ctx, r, func(body []byte, _ *url.URL) error {
		for line := range bytes.Lines(bytes.TrimSpace(body)) {
			var v struct {
				Version      string         `json:"vers"`
				Yanked       bool           `json:"yanked"`
				Rust         string         `json:"rust_version"`
				Dependencies jsontext.Value `json:"deps"`
			}
			if document.Decode(line, &v) != nil || v.Version == "" {
				return errors.New("it is not a Cargo index file")
			}
			requirements := func() ([]Requirement, error) { return cargoRequirements(v.Dependencies) }
			p.Versions = append(p.Versions, Version{Version: v.Version, Yanked: v.Yanked, Runtime: v.Rust, requirements: requirements})
		}
		return nil
	})
}

func cargoRequirements(data []byte) ([]Requirement, error) {
	var dependencies []struct {
		Alias    string `json:"name"`
		Package  string `json:"package"`
		Range    string `json:"req"`
		Kind     string `json:"kind"`
		Target   string `json:"target"`
		Optional bool   `json:"optional"`
	}
	err := document.Decode(data, &dependencies)
	var list []Requirement
	for _, d := range dependencies {
		if d.Kind != "dev" {
			list = append(list, Requirement{Name: cmp.Or(d.Package, d.Alias), Range: d.Range, Optional: d.Optional, Marker: d.Target})
		}
	}
	return list, err
}

// crateURL fills in the template that the index gives for downloads.
func (c *Client) crateURL(ctx context.Context, p *Package, v *Version) (string, error) {
	var config struct {
		Download string `json:"dl"`
	}
	r := request{ecosystem: model.Cargo, from: p.from, url: p.from.url + "/config.json", maxAge: listMaxAge}
	err := c.get(ctx, r, func(body []byte, _ *url.URL) error { return document.Decode(body, &config) })
	if !strings.Contains(config.Download, "{") {
		config.Download = strings.TrimSuffix(config.Download, "/") + "/{crate}/{version}/download"
	}
	return strings.NewReplacer(
		"{crate}", p.Name, "{version}", v.Version, "{prefix}", CratePrefix(p.Name), "{lowerprefix}", CratePrefix(strings.ToLower(p.Name)),
	).Replace(config.Download), err
}
