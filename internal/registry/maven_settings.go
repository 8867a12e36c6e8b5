package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/sandbox"
)

const mavenCentralID = "central"

// mavenRepository is an address with the credentials that are its own.
type mavenRepository struct {
	endpoint
	// header holds the credential of the address or, failing that, those of the settings.
	header                  http.Header
	noReleases, noSnapshots bool
}

// mavenSettings is the part of settings.xml that says where artifacts come from.
type mavenSettings struct {
	Mirrors        []mavenSource  `xml:"mirrors>mirror"`
	Servers        []mavenServer  `xml:"servers>server"`
	Profiles       []mavenProfile `xml:"profiles>profile"`
	ActiveProfiles []string       `xml:"activeProfiles>activeProfile"`

	getenv func(string) string
}

type mavenProfile struct {
	ID           string        `xml:"id"`
	ByDefault    bool          `xml:"activation>activeByDefault"`
	Repositories []mavenSource `xml:"repositories>repository"`
}

// mavenSource is a <repository> or a <mirror>.
type mavenSource struct {
	ID        string `xml:"id"`
	URL       string `xml:"url"`
	Releases  string `xml:"releases>enabled"`
	Snapshots string `xml:"snapshots>enabled"`
	MirrorOf  string `xml:"mirrorOf"`
	Blocked   bool   `xml:"blocked"`
}

type mavenServer struct {
	ID       string `xml:"id"`
	Username string `xml:"username"`
	Password string `xml:"password"`
	Headers  []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	} `xml:"configuration>httpHeaders>property"`
}

// mavenRepositories lists the repositories to ask, in order.
func mavenRepositories(options MavenOptions, publicURL string) ([]*mavenRepository, error) {
	settings, err := readMavenSettings(options)
	if err != nil {
		return nil, err
	}
	var sources []mavenSource
	for _, address := range options.Extra {
		sources = append(sources, settings.given(address))
	}
	for _, source := range settings.repositories(publicURL) {
		if source.ID == mavenCentralID && options.URL != "" {
			sources = append(sources, settings.given(options.URL))
		} else if source = settings.mirrored(source); !source.Blocked {
			sources = append(sources, source)
		}
	}
	var list []*mavenRepository
	for _, source := range sources {
		r, err := settings.open(source, publicURL)
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(list, func(other *mavenRepository) bool { return other.url == r.url }); at >= 0 {
			list[at].noReleases = list[at].noReleases && r.noReleases
			list[at].noSnapshots = list[at].noSnapshots && r.noSnapshots
		} else {
			list = append(list, r)
		}
	}
	return list, nil
}

func readMavenSettings(options MavenOptions) (*mavenSettings, error) {
	settings := &mavenSettings{getenv: options.Getenv}
	if settings.getenv == nil {
		settings.getenv = func(string) string { return "" }
	}
	path := options.Settings
	if home := settings.getenv("HOME"); path == "" && home != "" {
		path = filepath.Join(home, ".m2", "settings.xml")
	}
	data, err := sandbox.ReadHostFile(path)
	if options.Settings == "" && errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err == nil {
		err = unmarshalXML(data, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Maven's %s: %w", filepath.Base(path), sandbox.Cause(err))
	}
	return settings, nil
}

// expand trims a value and fills in ${env.NAME}.
func (s *mavenSettings) expand(text string) string {
	parts := strings.Split(strings.TrimSpace(text), "${env.")
	for i, part := range parts[1:] {
		name, rest, _ := strings.Cut(part, "}")
		parts[i+1] = s.getenv(name) + rest
	}
	return strings.Join(parts, "")
}

// repositories gives those of the active profiles, the later profile first, and then the default one.
func (s *mavenSettings) repositories(publicURL string) []mavenSource {
	var list []mavenSource
	add := func(source mavenSource) {
		source.ID, source.URL = s.expand(source.ID), s.expand(source.URL)
		if !slices.ContainsFunc(list, func(other mavenSource) bool { return other.ID == source.ID }) {
			list = append(list, source)
		}
	}
	for _, profile := range slices.Backward(s.Profiles) {
		if profile.ByDefault || slices.ContainsFunc(s.ActiveProfiles, func(id string) bool { return s.expand(id) == s.expand(profile.ID) }) {
			for _, source := range profile.Repositories {
				add(source)
			}
		}
	}
	add(mavenSource{ID: mavenCentralID, URL: publicURL, Snapshots: "false"})
	return list
}

// given makes a source of an address from a flag. It has credentials if the settings know the same address.
func (s *mavenSettings) given(address string) mavenSource {
	known := slices.Clone(s.Mirrors)
	for _, profile := range s.Profiles {
		known = append(known, profile.Repositories...)
	}
	for _, source := range known {
		if strings.TrimRight(s.expand(source.URL), "/") == strings.TrimRight(address, "/") {
			return mavenSource{ID: s.expand(source.ID), URL: address}
		}
	}
	return mavenSource{URL: address}
}

// mirrored gives the mirror that stands in for a repository: the one that names just it, else the first that matches.
func (s *mavenSettings) mirrored(source mavenSource) mavenSource {
	at := slices.IndexFunc(s.Mirrors, func(m mavenSource) bool { return s.expand(m.MirrorOf) == source.ID })
	if at < 0 {
		at = slices.IndexFunc(s.Mirrors, func(m mavenSource) bool { return mirrors(s.expand(m.MirrorOf), source) })
	}
	if at < 0 {
		return source
	}
	// A mirror usually serves the repositories that POMs name too, snapshots included, so it is asked for everything.
	return mavenSource{ID: s.expand(s.Mirrors[at].ID), URL: s.expand(s.Mirrors[at].URL), Blocked: s.Mirrors[at].Blocked}
}

func mirrors(mirrorOf string, source mavenSource) bool {
	address, err := url.Parse(source.URL)
	external := err == nil && address.Scheme != "file" && address.Hostname() != "localhost" && address.Hostname() != "127.0.0.1"
	matches := false
	for rule := range strings.SplitSeq(mirrorOf, ",") {
		switch strings.TrimSpace(rule) {
		case source.ID:
			return true
		case "!" + source.ID:
			return false
		case "*":
			matches = true
		case "external:*":
			matches = matches || external
		case "external:http:*":
			matches = matches || external && address.Scheme == "http"
		}
	}
	return matches
}

func (s *mavenSettings) open(source mavenSource, publicURL string) (*mavenRepository, error) {
	e, err := newEndpoint(source.URL, "the Maven repository "+cmp.Or(source.ID, "given"), publicURL)
	if err != nil {
		return nil, err
	}
	r := &mavenRepository{
		endpoint: e, header: s.credentials(source.ID),
		noReleases: s.expand(source.Releases) == "false", noSnapshots: s.expand(source.Snapshots) == "false",
	}
	if e.authorization != "" {
		r.header.Set("Authorization", e.authorization)
	}
	return r, nil
}

func (s *mavenSettings) credentials(id string) http.Header {
	header := http.Header{}
	at := slices.IndexFunc(s.Servers, func(server mavenServer) bool { return id != "" && s.expand(server.ID) == id })
	if at < 0 {
		return header
	}
	server := s.Servers[at]
	user, password := s.expand(server.Username), s.expand(server.Password)
	if encrypted := strings.HasPrefix(password, "{") && strings.HasSuffix(password, "}"); user+password != "" && !encrypted {
		header.Set("Authorization", basicAuth(user, password))
	}
	for _, extra := range server.Headers {
		header.Set(s.expand(extra.Name), s.expand(extra.Value))
	}
	return header
}
