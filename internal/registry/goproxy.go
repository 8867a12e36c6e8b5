package registry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
)

func (c *Client) listGo(ctx context.Context, p *Package) error {
	versions, err := c.goVersions(ctx, p)
	if err != nil {
		return err
	}
	// As for go, a module that has a go.mod has left its +incompatible versions behind.
	candidates := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return semver.Build(v) != "" })
	var latest *modfile.File
	if len(candidates) > 0 {
		if latest, err = c.GoMod(ctx, p.Name, newestGo(candidates)); err != nil {
			// Not wrapped: the module was found, so no further proxy is to be asked.
			return errors.New("cannot read its latest go.mod: " + err.Error())
		}
	}
	if latest == nil || len(latest.Syntax.Stmt) == 1 {
		candidates = versions
	}
	retracted := func(v string) bool {
		return latest != nil && slices.ContainsFunc(latest.Retract, func(r *modfile.Retract) bool {
			return semver.Compare(r.Low, v) <= 0 && semver.Compare(v, r.High) <= 0
		})
	}
	for _, v := range versions {
		listed := Version{Version: v, Yanked: retracted(v)}
		if latest != nil && latest.Module != nil {
			listed.Deprecated = latest.Module.Deprecated
		}
		p.Versions = append(p.Versions, listed)
	}
	p.Latest = newestGo(slices.DeleteFunc(candidates, retracted))
	return nil
}

// newestGo gives the last release of a sorted list or, failing that, its last version.
func newestGo(versions []string) (newest string) {
	for _, v := range versions {
		if semver.Prerelease(v) == "" || semver.Prerelease(newest) != "" || newest == "" {
			newest = v
		}
	}
	return newest
}

// goVersions gives the tagged versions or, for a module with none, its newest pseudo-version.
func (c *Client) goVersions(ctx context.Context, p *Package) (versions []string, err error) {
	path, err := module.EscapePath(p.Name)
	if err != nil {
		return nil, ErrNotFound
	}
	r := request{ecosystem: model.Go, from: p.from, url: p.from.url + "/" + path + "/@v/list", maxAge: listMaxAge}
	err = c.get(ctx, r, func(body []byte, _ *url.URL) error {
		for line := range strings.Lines(string(body)) {
			if words := strings.Fields(line); len(words) > 0 && semver.IsValid(words[0]) {
				versions = append(versions, words[0])
			}
		}
		if versions == nil && strings.TrimSpace(string(body)) != "" {
			return errors.New("it is not a list of versions")
		}
		return nil
	})
	if err == nil && versions == nil {
		r.url = p.from.url + "/" + path + "/@latest"
		err = c.get(ctx, r, func(body []byte, _ *url.URL) error {
			var info struct{ Version string }
			if document.Decode(body, &info) != nil || !semver.IsValid(info.Version) {
				return errors.New("it names no version")
			}
			versions = []string{info.Version}
			return nil
		})
	}
	semver.Sort(versions)
	return slices.Compact(versions), err
}

// goFile reads the .mod or .zip of a version, which need not be a listed one.
func (c *Client) goFile(ctx context.Context, name, version, suffix string, read func([]byte) error) error {
	path, pathErr := module.EscapePath(name)
	escaped, versionErr := module.EscapeVersion(version)
	if pathErr != nil || versionErr != nil || !semver.IsValid(version) {
		return fmt.Errorf("%w: not a valid module version", ErrNotFound)
	}
	return c.first(model.Go, name, func(e endpoint) error {
		r := request{ecosystem: model.Go, from: e, url: e.url + "/" + path + "/@v/" + escaped + suffix}
		if suffix == ".mod" {
			r.maxAge = fetch.Forever
		}
		return c.get(ctx, r, func(body []byte, _ *url.URL) error { return read(body) })
	})
}

// GoMod gives the go.mod of a version, with the directives that count in a dependency.
func (c *Client) GoMod(ctx context.Context, name, version string) (file *modfile.File, err error) {
	err = c.goFile(ctx, name, version, ".mod", func(body []byte) (err error) {
		if file, err = modfile.ParseLax("go.mod", body, nil); err != nil || file.Module == nil {
			return errors.New("it is not a go.mod")
		}
		return nil
	})
	return file, err
}

func (c *Client) goRequirements(ctx context.Context, release model.Release) ([]Requirement, error) {
	file, err := c.GoMod(ctx, release.Name, release.Version)
	if err != nil {
		return nil, err
	}
	var list []Requirement
	for _, require := range file.Require {
		list = append(list, Requirement{Name: require.Mod.Path, Range: require.Mod.Version})
	}
	return list, nil
}

// NewerMajors gives the modules that follow a Go module under higher major versions, lowest first,
// up to the first number that has no stable release. What was found is valid despite an error.
func (c *Client) NewerMajors(ctx context.Context, name string) ([]*Package, error) {
	const maxMajors = 50
	current, err := c.Package(ctx, model.Go, name)
	if err != nil {
		return nil, err
	}
	major, _ := strconv.Atoi(strings.TrimPrefix(semver.Major(current.Versions[len(current.Versions)-1].Version), "v"))
	prefix, suffix, _ := module.SplitPathVersion(name)
	separator, next := "/v", max(major+1, 2)
	if strings.HasPrefix(suffix, ".") {
		separator, next = ".v", major+1
	}
	var found []*Package
	for ; len(found) < maxMajors; next++ {
		p, err := c.Package(ctx, model.Go, prefix+separator+strconv.Itoa(next))
		if errors.Is(err, ErrNotFound) || err == nil && p.Latest == "" {
			break
		} else if err != nil {
			return found, err
		}
		found = append(found, p)
	}
	return found, nil
}
