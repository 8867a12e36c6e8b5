// Package githubtest is a loopback GitHub with one repository. It keeps what it is sent, and
// enforces the documented limits, paging, permissions and errors.
package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The repository, and the job token with the account that it acts as.
const (
	Repository = "acme/shop"
	Token      = "ghs_loopbackJobToken"
	Bot        = "github-actions[bot]"
)

// A personal token and its owner.
const (
	UserToken = "ghp_loopbackUserToken"
	User      = "release-account"
)

// prefix is GitHub Enterprise Server's, so that every test shows that a path in the address is kept.
const prefix = "/api/v3"

// Settings are those of the repository and the token.
type Settings struct {
	ReadOnly, NoContents, NoCodeScanning, NoIssues bool
	// Intercept sees each request first, and reports whether it has answered it.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

// Server is the running GitHub.
type Server struct {
	// URL is the value of GITHUB_API_URL.
	URL string

	mu       sync.Mutex
	settings Settings
	requests []string
	git
	tracker
	scanning
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{git: newGit()}
	mux := http.NewServeMux()
	for _, routes := range []map[string]handler{s.gitRoutes(), s.issueRoutes(), s.scanningRoutes()} {
		for pattern, handle := range routes {
			method, path, _ := strings.Cut(pattern, " ")
			mux.Handle(method+" "+prefix+"/repos/"+Repository+path, s.guarded(handle))
		}
	}
	mux.Handle("GET "+prefix+"/user", s.guarded(func(c call) (int, any) {
		if c.login == Bot {
			return refuse(http.StatusForbidden, notAccessible)
		}
		return http.StatusOK, account(c.login)
	}))
	mux.Handle("/", s.guarded(func(call) (int, any) { return notFound() }))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + prefix
	return s
}

// Set replaces the settings.
func (s *Server) Set(settings Settings) {
	defer s.lock()()
	s.settings = settings
}

// Requests gives the requests since the last call of it or of Writes, such as "GET /issues".
func (s *Server) Requests() []string {
	defer s.lock()()
	requests := s.requests
	s.requests = nil
	return requests
}

// Writes is Requests without the reads.
func (s *Server) Writes() []string {
	return slices.DeleteFunc(s.Requests(), func(request string) bool { return strings.HasPrefix(request, "GET ") })
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// call is a request with a good token.
type call struct {
	*http.Request
	header http.Header
	login  string
}

// handler gives a status and a body: bytes as they are, anything else as JSON.
type handler func(call) (int, any)

const notAccessible = "Resource not accessible by integration"

func (s *Server) guarded(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+strings.TrimPrefix(r.URL.Path, prefix+"/repos/"+Repository))
		settings := s.settings
		s.mu.Unlock()
		if settings.Intercept != nil && settings.Intercept(w, r) {
			return
		}
		defer s.lock()()
		login := map[string]string{"Bearer " + Token: Bot, "Bearer " + UserToken: User}[r.Header.Get("Authorization")]
		status, body := refuse(http.StatusUnauthorized, "Bad credentials")
		switch {
		case login == "":
		case settings.ReadOnly && r.Method != http.MethodGet:
			status, body = refuse(http.StatusForbidden, notAccessible)
		default:
			status, body = handle(call{r, w.Header(), login})
		}
		data, raw := body.([]byte)
		if !raw {
			w.Header().Set("Content-Type", "application/json")
			data, _ = json.Marshal(body)
		}
		w.WriteHeader(status)
		_, _ = w.Write(data)
	}
}

// forbidden has routes answer 403 while a setting is on.
func forbidden(setting *bool, message string, routes map[string]handler) map[string]handler {
	for pattern, handle := range routes {
		routes[pattern] = func(c call) (int, any) {
			if *setting {
				return refuse(http.StatusForbidden, message)
			}
			return handle(c)
		}
	}
	return routes
}

type object = map[string]any

func refuse(status int, message string) (int, any) {
	return status, object{"message": message}
}

func notFound() (int, any) {
	return refuse(http.StatusNotFound, "Not Found")
}

// page gives the part of a list that the call asks for, and links to the next.
func page[T any](c call, all []T) (int, any) {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size <= 0 {
		size = 30
	}
	size = min(size, 100)
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return http.StatusOK, append([]T{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...)
}
