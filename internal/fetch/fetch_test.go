package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/testkit"
)

// serve starts a server whose handler is told which request, from 1, it is answering.
func serve(t *testing.T, handle func(int, http.ResponseWriter, *http.Request)) (*httptest.Server, *atomic.Int32) {
	tries := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(int(tries.Add(1)), w, r) }))
	t.Cleanup(server.Close)
	return server, tries
}

func client() *fetch.Client {
	c := fetch.New("agent/1")
	c.FirstWait = time.Millisecond
	return c
}

func TestARetrySendsTheWholeRequestAgain(t *testing.T) {
	server, _ := serve(t, func(try int, w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader([]int{429, 504, 408, 200}[try-1])
		fmt.Fprintln(w, r.Method, r.UserAgent(), r.Header.Get("Content-Type"), r.Header.Get("Accept"), string(body))
	})
	body, err := client().Bytes(t.Context(), fetch.Request{URL: server.URL, Header: http.Header{"Accept": {"a/b"}}, Body: []byte("{}")})
	testkit.Must(t, err)
	testkit.Equal(t, string(body), "POST agent/1 application/json a/b {}\n")
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		tries      int32
	}{{404, "", 1}, {410, "", 1}, {503, "", 5}, {429, "3600", 1}, {429, "soon", 5}} {
		server, tries := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.WriteHeader(c.status)
		})
		_, err := client().Bytes(t.Context(), fetch.Request{URL: server.URL})
		if !fetch.HasStatus(err, c.status) || fetch.HasStatus(err, 400) || tries.Load() != c.tries {
			t.Errorf("%+v: %v after %d tries", c, err, tries.Load())
		}
	}
}

func TestRetryAfterReplacesTheClientsOwnWait(t *testing.T) {
	server, _ := serve(t, func(try int, w http.ResponseWriter, _ *http.Request) {
		if try == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	c := client()
	c.FirstWait = time.Hour
	_, err := c.Bytes(t.Context(), fetch.Request{URL: server.URL})
	testkit.Must(t, err)
}

func TestABodyCutShortIsFetchedAgain(t *testing.T) {
	server, _ := serve(t, func(try int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "2")
		fmt.Fprint(w, "ok"[:try])
	})
	body, err := client().Bytes(t.Context(), fetch.Request{URL: server.URL})
	testkit.Must(t, err)
	testkit.Equal(t, string(body), "ok")
}

func TestASilentServerIsGivenUp(t *testing.T) {
	for _, sendsHeader := range []bool{false, true} {
		server, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			if sendsHeader {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		c := client()
		c.Patience = 30 * time.Millisecond
		_, err := c.Bytes(t.Context(), fetch.Request{URL: server.URL})
		testkit.Contains(t, fmt.Sprint(err), "no answer for 30ms")
	}
}

func TestCancellingEndsTheRetries(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server, tries := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		cancel()
		w.WriteHeader(http.StatusBadGateway)
	})
	if _, err := client().Bytes(ctx, fetch.Request{URL: server.URL}); !errors.Is(err, context.Canceled) || tries.Load() != 1 {
		t.Errorf("%v after %d tries", err, tries.Load())
	}
}

func TestErrorsHoldNoCredential(t *testing.T) {
	refusing, _ := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	hangingUp, _ := serve(t, func(int, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, base := range []string{refusing.URL, hangingUp.URL, refusing.URL + "\n"} {
		url := strings.Replace(base, "//", "//secret:secret@", 1) + "/secret?key=secret"
		if _, err := client().Bytes(t.Context(), fetch.Request{URL: url}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", url, err)
		}
	}
}

func TestCredentialsDoNotFollowARedirectToAnotherServer(t *testing.T) {
	echo := func(_ int, w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s|%s|%s", r.Header.Get("Accept"), r.Header.Get("Authorization"), r.Header.Get("Private-Token"))
	}
	other, _ := serve(t, echo)
	home, _ := serve(t, func(try int, w http.ResponseWriter, r *http.Request) {
		if target, ok := map[string]string{"/away": other.URL, "/near": "/echo"}[r.URL.Path]; ok {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		echo(try, w, r)
	})
	header := http.Header{"Accept": {"a/b"}, "Authorization": {"one"}, "Private-Token": {"two"}}
	for path, want := range map[string]string{"/near": "a/b|one|two", "/away": "a/b||"} {
		body, err := client().Bytes(t.Context(), fetch.Request{URL: home.URL + path, Header: header})
		testkit.Must(t, err)
		testkit.Equal(t, string(body), want)
	}
}

func TestATrickleCountsAsSilence(t *testing.T) {
	server, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, " ")
			w.(http.Flusher).Flush()
			time.Sleep(time.Millisecond)
		}
	})
	c := client()
	c.Patience = 50 * time.Millisecond
	if _, err := c.Bytes(t.Context(), fetch.Request{URL: server.URL}); !errors.Is(err, fetch.ErrStalled) {
		t.Errorf("got %v", err)
	}
}

func TestALargeAnswerArrivesWhole(t *testing.T) {
	want := strings.Repeat("0123456789", 2<<20)
	server, _ := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, want) })
	for range 2 {
		body, err := client().Bytes(t.Context(), fetch.Request{URL: server.URL})
		testkit.Must(t, err)
		testkit.Equal(t, string(body) == want, true)
	}
}
