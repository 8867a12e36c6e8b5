package registry

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/testkit"
)

const (
	samplePOM     = "<project></project>"
	samplePOMPath = "/org/example/a/1/a-1.pom"
)

// mavenHost serves files and records the path and credentials of each request.
type mavenHost struct {
	url   string
	files map[string]string
	asked []string
}

func serveMaven(t *testing.T, files map[string]string) *mavenHost {
	host := &mavenHost{files: files}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		host.asked = append(host.asked, strings.Join(strings.Fields(fmt.Sprintln(r.URL.Path, user, password, r.Header.Get("Job-Token"))), " "))
		if body, ok := host.files[r.URL.Path]; ok {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	host.url = server.URL
	return host
}

// mavenWith gives a client for which public stands in for the default repository.
func mavenWith(public *mavenHost, cache *fetch.Cache, options MavenOptions) *Maven {
	client := fetch.New("test")
	client.FirstWait = time.Millisecond
	m := NewMaven(client, cache, options)
	m.repositories = func() ([]*mavenRepository, error) { return mavenRepositories(options, public.url) }
	return m
}

func settingsFile(t *testing.T, content string) string {
	return filepath.Join(testkit.Files{"settings.xml": "<settings>" + content + "</settings>"}.Dir(t), "settings.xml")
}

func TestMavenSendsEachCredentialOnlyToItsRepository(t *testing.T) {
	public, extra, team, idle := serveMaven(t, nil), serveMaven(t, nil), serveMaven(t, nil), serveMaven(t, nil)
	mirror := serveMaven(t, map[string]string{"/m2" + samplePOMPath: samplePOM})
	home := testkit.Files{".m2/settings.xml": fmt.Sprintf(`<?xml version="1.0" encoding="ISO-8859-1"?>
<settings>
  <mirrors><mirror><id>proxy</id><mirrorOf>*, !team, !idle</mirrorOf><url> %s/m2/ </url></mirror></mirrors>
  <servers>
    <server><id>proxy</id><username>ci</username><password>${env.PROXY_KEY}</password></server>
    <server><id>team</id><configuration><httpHeaders><property><name>Job-Token</name><value>token</value></property></httpHeaders></configuration></server>
  </servers>
  <profiles>
    <profile><id>on</id><repositories><repository><id>team</id><url>%s</url></repository></repositories></profile>
    <profile><id>off</id><repositories><repository><id>idle</id><url>%s</url></repository></repositories></profile>
  </profiles>
  <activeProfiles><activeProfile>on</activeProfile></activeProfiles>
</settings>`, mirror.url, team.url, idle.url)}.Dir(t)
	env := map[string]string{"HOME": home, "PROXY_KEY": "key"}
	m := mavenWith(public, nil, MavenOptions{
		Extra:  []string{strings.Replace(extra.url, "//", "//me:p%40ss@", 1)},
		Getenv: func(name string) string { return env[name] },
	})
	body, err := m.POM(t.Context(), "org.example:a", "1")
	testkit.Must(t, err)
	testkit.Equal(t, string(body), samplePOM)
	testkit.Equal(t, [][]string{extra.asked, team.asked, mirror.asked, idle.asked, public.asked},
		[][]string{{samplePOMPath + " me p@ss"}, {samplePOMPath + " token"}, {"/m2" + samplePOMPath + " ci key"}, nil, nil})
}

func TestMavenMirrorRules(t *testing.T) {
	for rule, want := range map[string]bool{
		"*": true, "central": true, "a,central": true, "external:*": true,
		"external:http:*": false, "*,!central": false, "other": false, "": false,
	} {
		if got := mirrors(rule, mavenSource{ID: "central", URL: "https://registry.example"}); got != want {
			t.Errorf("%q: got %v", rule, got)
		}
	}
	testkit.Equal(t, mirrors("external:*", mavenSource{ID: "near", URL: "http://localhost:8081"}), false)
	settings := mavenSettings{Mirrors: []mavenSource{{ID: "any", MirrorOf: "*"}, {ID: "exact", MirrorOf: "central"}}}
	testkit.Equal(t, settings.mirrored(mavenSource{ID: "central"}).ID, "exact")
}

func TestMavenKeepsPrivateNamesFromThePublicRepository(t *testing.T) {
	public, own := serveMaven(t, map[string]string{samplePOMPath: samplePOM}), serveMaven(t, nil)
	private := func(name string) bool { return name == "org.example:a" }
	for _, options := range []MavenOptions{{}, {URL: public.url + "/"}, {Extra: []string{own.url}}} {
		options.Private = private
		m := mavenWith(public, nil, options)
		_, pomErr := m.POM(t.Context(), "org.example:a", "1")
		_, listErr := m.Versions(t.Context(), "org.example:a")
		testkit.Equal(t, errors.Is(pomErr, ErrNotFound) && errors.Is(listErr, ErrNotFound), true)
	}
	testkit.Equal(t, public.asked, nil)
	testkit.Equal(t, len(own.asked), 2)
}

func TestMavenCachesPOMsButNotErrorPages(t *testing.T) {
	public, extra := serveMaven(t, map[string]string{samplePOMPath: "<html>Sign in</html>"}), serveMaven(t, nil)
	m := mavenWith(public, fetch.NewCache(t.TempDir()), MavenOptions{Extra: []string{extra.url}})
	_, err := m.POM(t.Context(), "org.example:a", "1")
	testkit.Contains(t, fmt.Sprint(err), "not a POM")
	public.files[samplePOMPath] = samplePOM
	for range 3 {
		_, err = m.POM(t.Context(), "org.example:a", "1")
		testkit.Must(t, err)
	}
	testkit.Equal(t, []int{len(extra.asked), len(public.asked)}, []int{2, 2})
}

func TestMavenVersionsSnapshotsAndFiles(t *testing.T) {
	metadata := func(content string) string { return "<metadata><versioning>" + content + "</versioning></metadata>" }
	public := serveMaven(t, map[string]string{
		"/org/example/a/maven-metadata.xml": metadata("<versions><version>1.10</version><version>1.9</version></versions>"),
		"/org/example/a/1.9/a-1.9.jar":      "archive",
	})
	extra := serveMaven(t, map[string]string{
		"/org/example/a/maven-metadata.xml":                   metadata("<versions><version>2-SNAPSHOT</version><version>1.9</version></versions>"),
		"/org/example/a/2-SNAPSHOT/maven-metadata.xml":        metadata("<snapshot><timestamp>20260101.120000</timestamp><buildNumber>7</buildNumber></snapshot>"),
		"/org/example/a/2-SNAPSHOT/a-2-20260101.120000-7.pom": samplePOM,
	})
	m := mavenWith(public, nil, MavenOptions{Extra: []string{extra.url}})
	versions, err := m.Versions(t.Context(), "org.example:a")
	testkit.Must(t, err)
	testkit.Equal(t, versions, []string{"1.9", "1.10", "2-SNAPSHOT"})
	_, err = m.POM(t.Context(), "org.example:a", "2-SNAPSHOT")
	testkit.Must(t, err)
	jar, err := m.File(t.Context(), "org.example:a", "1.9", ".jar")
	testkit.Must(t, err)
	testkit.Equal(t, string(jar), "archive")
}

func TestMavenCoordinatesCannotLeaveTheRepository(t *testing.T) {
	public := serveMaven(t, nil)
	m := mavenWith(public, nil, MavenOptions{})
	for _, c := range [][2]string{
		{"..:a", "1"}, {"g:..", "1"}, {"g:a", ".."}, {"g:a", "1/../2"}, {"g:a", `..\2`}, {"g:a", "%2e%2e"},
		{"g:a", "..;"}, {"g:a?x", "1"}, {"g:a", "1#"}, {"g:a", "1\n"}, {"g", "1"}, {"g:a", ""},
	} {
		_, err := m.POM(t.Context(), c[0], c[1])
		testkit.Contains(t, fmt.Sprint(err), "not valid Maven coordinates")
	}
	testkit.Equal(t, public.asked, nil)
}

func TestMavenBadSettingsAskNobody(t *testing.T) {
	public := serveMaven(t, nil)
	for want, options := range map[string]MavenOptions{
		"XML syntax error":         {Settings: settingsFile(t, "<mirrors>")},
		"no such file":             {Settings: filepath.Join(t.TempDir(), "settings.xml")},
		"not an http or https URL": {URL: "ftp://me:secret@registry.example"},
		"no repository":            {Settings: settingsFile(t, "<mirrors><mirror><mirrorOf>*</mirrorOf><blocked>true</blocked></mirror></mirrors>")},
	} {
		_, err := mavenWith(public, nil, options).POM(t.Context(), "org.example:a", "1")
		testkit.Contains(t, fmt.Sprint(err), want)
		testkit.Equal(t, strings.Contains(fmt.Sprint(err), "secret"), false)
	}
	testkit.Equal(t, public.asked, nil)
}

func TestMavenGoesOnAfterOneBrokenDownload(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".jar") {
			w.Header().Set("Content-Length", "100000")
		}
		fmt.Fprint(w, samplePOM)
	}))
	defer server.Close()
	client := fetch.New("test")
	client.FirstWait = time.Millisecond
	m := NewMaven(client, nil, MavenOptions{URL: server.URL})
	_, err := m.File(t.Context(), "org.example:cut", "1", "-sources.jar")
	testkit.Contains(t, fmt.Sprint(err), "unexpected EOF")
	_, err = m.POM(t.Context(), "org.example:whole", "1")
	testkit.Must(t, err)
}
