// Package osvtest is a loopback stand-in for OSV's API and export bucket and for the feeds, and writes records for tests.
package osvtest

import (
	"bytes"
	"encoding/base64"
	"encoding/json/v2"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/package-url/packageurl-go"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
)

const (
	maxQueries      = 1000
	defaultPageSize = 1000
)

// Server serves the API at URL and the bucket at ExportURL until the test ends or Close is called.
type Server struct {
	*httptest.Server
	ExportURL string

	feeds atomic.Pointer[Feeds]

	mu        sync.Mutex
	records   map[string]*stored
	byPackage map[packageName][]string
	faults    Faults
	requests  []Request
}

// Faults are the ways in which the server can misbehave.
type Faults struct {
	// Statuses are the answers to the next requests, one each, such as 429 and 503.
	Statuses []int
	// Down is the answer to every request after those.
	Down int
	// Path, if set, limits Statuses and Down to the requests whose path starts with it.
	Path string
	// PageSize is the most hits that a query gets in one answer.
	PageSize int
	// RepeatToken gives every result the same page token for ever.
	RepeatToken bool
	// CorruptExport changes a byte of each archive after its checksum was taken.
	CorruptExport bool
	Latency       time.Duration
}

// Request is an entry of the server's log. Path is as it was sent, escapes included.
type Request struct {
	Method, Path, Body string
}

// New serves records given as JSON.
func New(t testing.TB, records ...string) *Server {
	t.Helper()
	s := &Server{records: map[string]*stored{}, byPackage: map[packageName][]string{}}
	s.Add(t, records...)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/querybatch", s.queryBatch)
	mux.HandleFunc("POST /v1/query", s.queryOne)
	mux.HandleFunc("GET /v1/vulns/{id}", s.vuln)
	mux.HandleFunc("GET /export/{ecosystem}/all.zip", s.export)
	s.routeFeeds(mux)
	mux.HandleFunc("POST /npm/-/npm/v1/security/advisories/bulk", s.npmBulk)
	mux.HandleFunc("GET /govulndb/{folder}/{file}", s.goDatabase)
	s.Server = httptest.NewServer(s.intercept(mux))
	s.ExportURL = s.URL + "/export"
	t.Cleanup(s.Close)
	return s
}

// Load serves the records in a folder: *.json and *.zip at any depth.
func Load(t testing.TB, dir string) *Server {
	t.Helper()
	return New(t, readFolder(t, dir)...)
}

// SetFaults replaces the faults; the zero value makes the server sound again.
func (s *Server) SetFaults(faults Faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Requests gives the log of all requests so far, also the refused ones.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) currentFaults() Faults {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults
}

func (s *Server) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		status := s.admit(Request{r.Method, r.URL.EscapedPath(), string(body)})
		select {
		case <-time.After(s.currentFaults().Latency):
		case <-r.Context().Done():
		}
		if status != 0 {
			http.Error(w, http.StatusText(status), status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// admit logs a request and gives the status to refuse it with, if any.
func (s *Server) admit(request Request) (status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	switch {
	case !strings.HasPrefix(request.Path, s.faults.Path):
	case len(s.faults.Statuses) > 0:
		status, s.faults.Statuses = s.faults.Statuses[0], s.faults.Statuses[1:]
	default:
		status = s.faults.Down
	}
	return status
}

type query struct {
	Package   packageName `json:"package"`
	Version   string      `json:"version"`
	PageToken string      `json:"page_token"`
}

type result[T any] struct {
	Vulns []T    `json:"vulns,omitempty"`
	Next  string `json:"next_page_token,omitzero"`
}

type stub struct {
	ID       string `json:"id"`
	Modified string `json:"modified"`
}

// MarshalJSON gives the record as it was added.
func (s *stored) MarshalJSON() ([]byte, error) { return s.text, nil }

// answer gives one page of a query's records, or false if the query is invalid.
func (s *Server) answer(q query) (page result[*stored], valid bool) {
	if !q.expandPURL() || q.Package.Name == "" || ecosystemNamed(q.Package.Ecosystem) == "" {
		return page, false
	}
	page.Vulns = s.matching(q.Package, q.Version)
	faults := s.currentFaults()
	if faults.RepeatToken {
		page.Next = "again"
		return page, true
	}
	start := 0
	if q.PageToken != "" {
		var err error
		if start, err = strconv.Atoi(q.PageToken); err != nil || start < 0 || start > len(page.Vulns) {
			return page, false
		}
	}
	size := defaultPageSize
	if faults.PageSize > 0 {
		size = faults.PageSize
	}
	if page.Vulns = page.Vulns[start:]; len(page.Vulns) > size {
		page.Vulns, page.Next = page.Vulns[:size], strconv.Itoa(start+size)
	}
	return page, true
}

// expandPURL turns a purl into a name and version, and refuses a query that has both forms.
func (q *query) expandPURL() bool {
	if q.Package.PURL == "" {
		return true
	}
	purl, err := packageurl.FromString(q.Package.PURL)
	if err != nil || q.Package.Name != "" || q.Package.Ecosystem != "" || q.Version != "" && purl.Version != "" {
		return false
	}
	ecosystem, separator := model.Ecosystem(purl.Type), "/"
	if ecosystem == model.Maven {
		separator = ":"
	}
	q.Package = packageName{Ecosystem: advisory.OSVName(ecosystem), Name: strings.TrimPrefix(purl.Namespace+separator+purl.Name, separator)}
	q.Version += purl.Version
	return true
}

func (s *Server) queryBatch(w http.ResponseWriter, r *http.Request) {
	var batch struct {
		Queries []query `json:"queries"`
	}
	var answer struct {
		Results []result[stub] `json:"results"`
	}
	valid := json.UnmarshalRead(r.Body, &batch, json.RejectUnknownMembers(true)) == nil && len(batch.Queries) <= maxQueries
	for _, q := range batch.Queries {
		page, ok := s.answer(q)
		valid = valid && ok
		stubs := result[stub]{Next: page.Next}
		for _, record := range page.Vulns {
			stubs.Vulns = append(stubs.Vulns, stub{record.ID, record.Modified})
		}
		answer.Results = append(answer.Results, stubs)
	}
	reply(w, answer, valid)
}

func (s *Server) queryOne(w http.ResponseWriter, r *http.Request) {
	var q query
	err := json.UnmarshalRead(r.Body, &q, json.RejectUnknownMembers(true))
	page, valid := s.answer(q)
	reply(w, page, valid && err == nil)
}

func reply(w http.ResponseWriter, answer any, valid bool) {
	if !valid {
		http.Error(w, `{"code":3,"message":"Invalid query."}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, answer)
}

func (s *Server) vuln(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	record := s.records[r.PathValue("id")]
	s.mu.Unlock()
	if record == nil {
		http.NotFound(w, r)
		return
	}
	reply(w, record, true)
}

func (s *Server) export(w http.ResponseWriter, r *http.Request) {
	ecosystem := ecosystemNamed(r.PathValue("ecosystem"))
	if ecosystem == "" {
		http.NotFound(w, r)
		return
	}
	archive := s.Archive(ecosystem)
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, _ = hash.Write(archive)
	w.Header().Set("X-Goog-Hash", "crc32c="+base64.StdEncoding.EncodeToString(hash.Sum(nil)))
	if s.currentFaults().CorruptExport {
		archive[len(archive)/4] ^= 1
	}
	_, _ = w.Write(archive)
}
