package registry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// MavenOptions say which Maven repositories are asked. An address may hold user:password@.
type MavenOptions struct {
	// URL replaces the default repository and its mirror.
	URL string
	// Extra repositories are asked first.
	Extra []string
	// Settings is the path of a settings.xml. Empty means .m2/settings.xml in Getenv's HOME, if it exists.
	Settings string
	// Getenv gives HOME and the ${env.NAME} of the settings. Nil means an empty environment.
	Getenv func(string) string
	// Private tells the group:artifact names that the default public repository must not hear.
	Private func(name string) bool
}

// Maven reads the user's Maven repositories. It is safe for concurrent use.
type Maven struct {
	client       *fetch.Client
	cache        *fetch.Cache
	private      func(name string) bool
	repositories func() ([]*mavenRepository, error)
	downloads    *downloader
}

// NewMaven reads nothing yet: a fault in the settings is the error of every request.
func NewMaven(client *fetch.Client, cache *fetch.Cache, options MavenOptions) *Maven {
	return &Maven{
		client: client, cache: cache, private: options.Private,
		downloads: newDownloader(),
		repositories: sync.OnceValues(func() ([]*mavenRepository, error) {
			return mavenRepositories(options, defaultURL(model.Maven))
		}),
	}
}

// POM gives the POM of one version of group:artifact.
func (m *Maven) POM(ctx context.Context, name, version string) ([]byte, error) {
	return m.file(ctx, name, version, ".pom", m.cache, func(body []byte) error {
		if text, _ := sandbox.Text(body); !bytes.Contains(text, []byte("</project")) {
			return errors.New("the answer is not a POM")
		}
		return nil
	})
}

// File downloads the file of a version whose name ends in suffix, such as ".jar" or "-sources.jar". It is not cached.
func (m *Maven) File(ctx context.Context, name, version, suffix string) ([]byte, error) {
	return m.file(ctx, name, version, suffix, nil, func([]byte) error { return nil })
}

func (m *Maven) file(ctx context.Context, name, version, suffix string, cache *fetch.Cache, check func([]byte) error) ([]byte, error) {
	repositories, err := m.repositoriesFor(name)
	if err != nil {
		return nil, err
	}
	_, artifact, _ := strings.Cut(name, ":")
	snapshot := strings.HasSuffix(version, "-SNAPSHOT")
	path, err := mavenPath(name, version, artifact+"-"+version+suffix)
	if err != nil {
		return nil, err
	}
	repositories = slices.DeleteFunc(repositories, func(r *mavenRepository) bool {
		return snapshot && r.noSnapshots || !snapshot && r.noReleases
	})
	// All caches come first, or every run would again ask the repositories that lack the file.
	for _, r := range repositories {
		if body, ok := cache.Get(r.url+path, maxAge(snapshot)); ok {
			return body, nil
		}
	}
	var failure error
	for _, r := range repositories {
		body, err := m.downloadBuild(ctx, r, name, version, suffix, check)
		if err == nil {
			cache.Put(r.url+path, body)
			return body, nil
		}
		if !errors.Is(err, ErrNotFound) {
			failure = cmp.Or(failure, err)
		}
	}
	return nil, cmp.Or(failure, m.notFound(name, repositories))
}

func maxAge(snapshot bool) time.Duration {
	if snapshot {
		return listMaxAge
	}
	return fetch.Forever
}

// downloadBuild downloads a release, or the newest build of a snapshot, which has a time in place of SNAPSHOT.
func (m *Maven) downloadBuild(ctx context.Context, r *mavenRepository, name, version, suffix string, check func([]byte) error) ([]byte, error) {
	build := version
	if release, snapshot := strings.CutSuffix(version, "-SNAPSHOT"); snapshot {
		metadata, err := m.metadata(ctx, r, name, version, mavenMetadataFile)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if metadata.Timestamp != "" {
			build = release + "-" + metadata.Timestamp + "-" + metadata.Build
		}
	}
	_, artifact, _ := strings.Cut(name, ":")
	path, err := mavenPath(name, version, artifact+"-"+build+suffix)
	if err != nil {
		return nil, err
	}
	return m.download(ctx, r, path, check)
}

func (m *Maven) download(ctx context.Context, r *mavenRepository, path string, check func([]byte) error) ([]byte, error) {
	body, _, err := m.downloads.get(ctx, m.client, r.url, fetch.Request{URL: r.url + path, Header: r.header})
	switch {
	case err == nil:
		if err := check(body); err != nil {
			return nil, fmt.Errorf("%s: %w", r.host, err)
		}
	case fetch.HasStatus(err, http.StatusNotFound, http.StatusGone):
		return nil, ErrNotFound
	case fetch.HasStatus(err, http.StatusUnauthorized, http.StatusForbidden):
		return nil, fmt.Errorf("%w: give credentials in its address or, unencrypted, in settings.xml", err)
	}
	return body, err
}

func (m *Maven) isPrivate(name string) bool { return m.private != nil && m.private(name) }

// repositoriesFor gives a new list of the repositories that may be asked for a name.
func (m *Maven) repositoriesFor(name string) ([]*mavenRepository, error) {
	all, err := m.repositories()
	return slices.DeleteFunc(slices.Clone(all), func(r *mavenRepository) bool { return r.public && m.isPrivate(name) }), err
}

func (m *Maven) notFound(name string, asked []*mavenRepository) error {
	var hosts []string
	for _, r := range asked {
		hosts = append(hosts, r.host)
	}
	switch {
	case hosts != nil:
		return fmt.Errorf("%w on %s", ErrNotFound, strings.Join(slices.Compact(hosts), ", "))
	case m.isPrivate(name):
		return fmt.Errorf("%w: the name is private, so the public repository is not asked", ErrNotFound)
	}
	return fmt.Errorf("%w: no repository serves such versions", ErrNotFound)
}

// mavenPath gives the path of a file below an artifact's folder. The parts come from strangers'
// POMs, so nothing that a server or proxy could read as another folder is let through.
func mavenPath(name string, below ...string) (string, error) {
	group, artifact, _ := strings.Cut(name, ":")
	var path strings.Builder
	for _, part := range slices.Concat(strings.Split(group, "."), []string{artifact}, below) {
		odd := strings.ContainsFunc(part, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`/\%;:?#`, r) })
		if odd || strings.Trim(part, ". ") == "" {
			return "", errors.New("not valid Maven coordinates")
		}
		path.WriteString("/" + url.PathEscape(part))
	}
	return path.String(), nil
}
