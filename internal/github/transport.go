package github

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/org/agent-audit/internal/fetch"
)

const (
	maxTries = 3
	// maxWaiting bounds all of a client's pauses together. It has room for the minute that a secondary limit asks for.
	maxWaiting = 90 * time.Second
	patience   = 30 * time.Second
	// maxAnswer has room for the largest file that GitHub serves.
	maxAnswer = 101 << 20
)

// errRateLimit is a rate limit that lasts longer than a job should wait.
var errRateLimit = errors.New("GitHub's rate limit is used up")

// transport signs requests, and waits out short rate limits and server errors.
type transport struct {
	next     http.RoundTripper
	home     *url.URL
	token    string
	patience time.Duration
	waited   atomic.Int64
}

func newTransport(home *url.URL, token string) *transport {
	return &transport{next: http.DefaultTransport.(*http.Transport).Clone(), patience: patience, home: home, token: token}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	for try := 1; ; try++ {
		response, err := t.send(request)
		if err != nil {
			return nil, err
		}
		wait, limited := rateLimit(response)
		// A POST that ended in a server error may have been carried out.
		if !limited && (response.StatusCode < 500 || request.Method == http.MethodPost || try == maxTries) {
			// Told of the reset, the library would refuse later calls itself, however short the wait.
			response.Header.Del("X-RateLimit-Reset")
			return response, nil
		}
		_ = response.Body.Close()
		wait = max(wait, time.Duration(try)*250*time.Millisecond)
		if limited && (try == maxTries || wait > maxWaiting || time.Duration(t.waited.Add(int64(wait))) > maxWaiting) {
			return nil, errRateLimit
		}
		if err := pause(request.Context(), wait); err != nil {
			return nil, err
		}
	}
}

func (t *transport) send(request *http.Request) (response *http.Response, err error) {
	request = request.Clone(request.Context())
	// A redirect may lead to another server.
	if request.URL.Scheme == t.home.Scheme && request.URL.Host == t.home.Host {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	ctx, watchdog := fetch.Watch(request.Context(), t.patience)
	if response, err = t.next.RoundTrip(request.WithContext(ctx)); err != nil {
		watchdog.Stop()
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, watchdog.Body(response.Body), maxAnswer)
	return response, nil
}

// rateLimit tells a rate limit from a lack of permission, which has the same status, and gives the pause it asks for.
func rateLimit(response *http.Response) (wait time.Duration, limited bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if response.Header.Get("X-RateLimit-Remaining") == "0" {
		reset, _ := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
		return time.Until(time.Unix(reset, 0)), true
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return time.Minute, response.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit"))
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
