package registry

import (
	"context"
	"io/fs"
	"net/url"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// Source downloads a release and gives its files, held in memory, with the package's own folder as
// the root: npm's tarball, a wheel or else the source archive, Go's zip, the crate, or Maven's
// sources jar. The address comes from the user's registry. Nothing is cached.
func (c *Client) Source(ctx context.Context, release model.Release) (tree fs.FS, err error) {
	switch release.Ecosystem {
	case model.Maven:
		jar, err := c.Maven.File(ctx, release.Name, release.Version, "-sources.jar")
		if err != nil {
			return nil, err
		}
		return unpack(jar, 0)
	case model.Go:
		err = c.goFile(ctx, release.Name, release.Version, ".zip", func(body []byte) (err error) {
			tree, err = unpack(body, strings.Count(release.Name, "/")+1)
			return err
		})
		return tree, err
	}
	p, v, err := c.find(ctx, release)
	if err != nil {
		return nil, err
	}
	r, depth := request{ecosystem: p.Ecosystem, from: p.from, url: v.archive}, 1
	switch path, _, _ := strings.Cut(v.archive, "?"); {
	case p.Ecosystem == model.NPM:
		r.url = c.npmArchiveURL(p, v)
	case p.Ecosystem == model.Cargo:
		if r.url, err = c.crateURL(ctx, p, v); err != nil {
			return nil, err
		}
	case strings.HasSuffix(path, ".whl"):
		depth = 0
	}
	err = c.get(ctx, r, func(body []byte, _ *url.URL) (err error) {
		tree, err = unpack(body, depth)
		return err
	})
	return tree, err
}
