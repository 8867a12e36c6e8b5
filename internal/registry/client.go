package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
)

// Client reads the user's registries. It is safe for concurrent use, bounds its own requests, and
// asks each question once. Errors wrap ErrNotFound or ErrPrivate where those apply, and leave the
// package's name to the caller.
type Client struct {
	// Maven also gives POMs.
	Maven *Maven

	settings     *Settings
	cache        *fetch.Cache
	web          map[model.Ecosystem]func() *fetch.Client
	downloads    *downloader
	packages     memo[model.Release, *Package]
	requirements memo[model.Release, []Requirement]
}

// NewClient reads nothing yet.
func NewClient(client *fetch.Client, cache *fetch.Cache, settings *Settings) *Client {
	c := &Client{
		Maven: NewMaven(client, cache, settings.Maven()), settings: settings, cache: cache,
		web: map[model.Ecosystem]func() *fetch.Client{}, downloads: newDownloader(),
	}
	for _, ecosystem := range model.Ecosystems {
		c.web[ecosystem] = sync.OnceValue(func() *fetch.Client {
			if bundle := settings.certificates(ecosystem); bundle != "" {
				return client.Trusting(bundle)
			}
			return client
		})
	}
	return c
}

// Package gives the versions of a package.
func (c *Client) Package(ctx context.Context, ecosystem model.Ecosystem, name string) (*Package, error) {
	name = ecosystem.Normalize(name)
	return c.packages.get(ctx, model.Release{Ecosystem: ecosystem, Name: name}, func() (*Package, error) {
		p := &Package{Ecosystem: ecosystem, Name: name}
		if err := c.list(ctx, p); err != nil {
			return nil, err
		}
		p.settle()
		return p, nil
	})
}

func (c *Client) list(ctx context.Context, p *Package) error {
	var list func(context.Context, *Package) error
	switch p.Ecosystem {
	case model.NPM:
		list = c.listNPM
	case model.PyPI:
		list = c.listPython
	case model.Go:
		list = c.listGo
	case model.Cargo:
		list = c.listCargo
	default:
		versions, err := c.Maven.Versions(ctx, p.Name)
		for _, v := range versions {
			p.Versions = append(p.Versions, Version{Version: v})
		}
		return err
	}
	return c.first(p.Ecosystem, p.Name, func(e endpoint) error {
		p.from = e
		return list(ctx, p)
	})
}

// first asks the registries of a name in turn, until one has it. A failure ends the search, lest a
// namesake further down stand in for the real package.
func (c *Client) first(ecosystem model.Ecosystem, name string, ask func(endpoint) error) error {
	endpoints, err := c.settings.endpoints(ecosystem, name)
	if err != nil {
		return err
	}
	if !validName(ecosystem, name) {
		return fmt.Errorf("%w: not a valid name", ErrNotFound)
	}
	if c.settings.Private(ecosystem, name) {
		if endpoints = slices.DeleteFunc(slices.Clone(endpoints), isPublic); len(endpoints) == 0 {
			return fmt.Errorf("%w, so the public registry is not asked: set %s", ErrPrivate, flagOf(ecosystem))
		}
	}
	var hosts []string
	for _, e := range endpoints {
		if err := ask(e); !errors.Is(err, ErrNotFound) {
			return err
		}
		hosts = append(hosts, e.host)
	}
	return fmt.Errorf("%w on %s", ErrNotFound, strings.Join(slices.Compact(hosts), ", "))
}

func flagOf(ecosystem model.Ecosystem) string {
	return map[model.Ecosystem]string{model.NPM: "npm-registry", model.PyPI: "pypi-index", model.Go: "go-proxy", model.Cargo: "cargo-index"}[ecosystem]
}

// validName lets nothing of a stranger's lockfile through that a server could read as another path.
func validName(ecosystem model.Ecosystem, name string) bool {
	parts, marks := strings.Split(name, "/"), "-_.~"
	switch {
	case ecosystem == model.NPM && len(parts) == 2 && strings.HasPrefix(name, "@"):
		parts[0] = parts[0][1:]
	case ecosystem == model.Cargo:
		marks = "-_"
		fallthrough
	case ecosystem != model.Go:
		parts = []string{name}
	}
	return !slices.ContainsFunc(parts, func(part string) bool { return !validWord(part, marks) })
}

func validWord(word, marks string) bool {
	return strings.Trim(word, ".") != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune(marks, r)
	})
}

// find gives a version that the registry lists.
func (c *Client) find(ctx context.Context, release model.Release) (*Package, *Version, error) {
	p, err := c.Package(ctx, release.Ecosystem, release.Name)
	if err != nil {
		return nil, nil, err
	}
	v := p.Find(release.Version)
	if v == nil || !validWord(v.Version, "-_.+!") {
		return nil, nil, fmt.Errorf("the version is %w on %s", ErrNotFound, p.from.host)
	}
	return p, v, nil
}

// Requirements gives what one version asks of its dependencies, sorted by name. In npm and Cargo
// that costs no request beyond Package's. Maven's come from parents and BOMs too, so they are
// the Maven resolver's to give.
func (c *Client) Requirements(ctx context.Context, release model.Release) ([]Requirement, error) {
	return c.requirements.get(ctx, release, func() ([]Requirement, error) {
		list, err := c.readRequirements(ctx, release)
		slices.SortStableFunc(list, func(a, b Requirement) int { return strings.Compare(a.Name, b.Name) })
		return list, err
	})
}

func (c *Client) readRequirements(ctx context.Context, release model.Release) ([]Requirement, error) {
	switch release.Ecosystem {
	case model.Maven:
		return nil, errors.ErrUnsupported
	case model.Go:
		return c.goRequirements(ctx, release)
	}
	p, v, err := c.find(ctx, release)
	switch {
	case err != nil:
		return nil, err
	case v.requirements != nil:
		return v.requirements()
	}
	return c.pythonRequirements(ctx, p, v)
}
