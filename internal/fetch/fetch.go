// Package fetch is the one way that advisories, feeds and registries are asked: bounded in time,
// size and retries.
package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	// Parallel is how many requests a caller should have under way to one service.
	Parallel = 48

	maxBody       = 256 << 20
	largeBody     = 8 << 20
	maxTries      = 5
	maxRedirects  = 10
	maxRetryAfter = 30 * time.Second
)

// Client makes requests. The zero value is not usable; call New.
type Client struct {
	http      *http.Client
	userAgent string
	// FirstWait is the pause before the first retry; it doubles for each further one.
	FirstWait time.Duration
	// Patience is how long a server may stay silent before a try is given up.
	Patience time.Duration
}

// New gives a client that keeps enough connections open for Parallel requests.
func New(userAgent string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = Parallel
	transport.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	return &Client{
		http:      &http.Client{Transport: transport, CheckRedirect: keepCredentialsHome},
		userAgent: userAgent,
		FirstWait: 200 * time.Millisecond,
		// OSV works on a batch for up to 35 seconds before it answers with a page token.
		Patience: 45 * time.Second,
	}
}

// keepCredentialsHome strips a redirect that leaves the first server. On its own, net/http passes
// Authorization on to other ports and to subdomains, and custom headers to anyone.
func keepCredentialsHome(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return backoff.Permanent(errors.New("too many redirects"))
	}
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool {
			return name != "User-Agent" && name != "Accept" && name != "Content-Type"
		})
	}
	return nil
}

// Request is a GET or, with a body, a POST of JSON.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
}

// StatusError is an answer other than success.
type StatusError struct {
	Host string
	Code int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
}

// HasStatus reports whether err is an answer with one of the codes.
func HasStatus(err error, codes ...int) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(codes, status.Code)
}

// Bytes gives the body of a successful answer.
func (c *Client) Bytes(ctx context.Context, request Request) ([]byte, error) {
	var body []byte
	err := c.Stream(ctx, request, func(response *http.Response) (err error) {
		body, err = ReadBody(response)
		return err
	})
	return body, err
}

// largeTurn lets one large answer be read at a time, or each of Parallel requests could take maxBody.
var largeTurn = make(chan struct{}, 1)

// ReadBody reads an answer of bounded size.
func ReadBody(response *http.Response) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(response.Body, largeBody))
	if err != nil || len(start) < largeBody {
		return start, err
	}
	// The wait is no fault of the server's.
	resume := pause(response.Body)
	select {
	case largeTurn <- struct{}{}:
		defer func() { <-largeTurn }()
	case <-response.Request.Context().Done():
		return nil, context.Cause(response.Request.Context())
	}
	resume()
	parts := [][]byte{start}
	for len(parts) < maxBody/largeBody {
		part, err := io.ReadAll(io.LimitReader(response.Body, largeBody))
		if err != nil {
			return nil, err
		}
		if parts = append(parts, part); len(part) < largeBody {
			return slices.Concat(parts...), nil
		}
	}
	return nil, backoff.Permanent(fmt.Errorf("answer larger than %d MB", maxBody>>20))
}

// Stream hands a successful answer to consume, and tries again when the server is busy, the
// connection breaks or consume fails. Errors name the host only: an address may hold a credential.
func (c *Client) Stream(ctx context.Context, request Request, consume func(*http.Response) error) error {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.Multiplier = c.FirstWait, 2
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, c.try(ctx, request, consume)
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(2*c.Patience))
	return backoff.LastError(err)
}

func (c *Client) try(ctx context.Context, request Request, consume func(*http.Response) error) error {
	ctx, watchdog := Watch(ctx, c.Patience)
	defer watchdog.Stop()
	req, err := c.prepare(ctx, request)
	if err != nil {
		return backoff.Permanent(errors.New("the address is not a valid URL"))
	}
	response, err := c.http.Do(req)
	if err != nil {
		return connectionError(req.URL.Host, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return refusal(response)
	}
	response.Body = watchdog.Body(response.Body)
	if err := consume(response); err != nil {
		return fmt.Errorf("%s: %w", req.URL.Host, err)
	}
	return nil
}

func (c *Client) prepare(ctx context.Context, request Request) (*http.Request, error) {
	method := http.MethodGet
	if request.Body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", c.userAgent)
	if request.Body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(req.Header, request.Header)
	return req, nil
}

func connectionError(host string, err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	// Waiting does not make a name resolve, and a machine with no network should hear so at once.
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok && !dnsErr.IsTimeout {
		return backoff.Permanent(fmt.Errorf("cannot reach %s: the name does not resolve", host))
	}
	return fmt.Errorf("cannot reach %s: %w", host, err)
}

func refusal(response *http.Response) error {
	// Reading the rest lets the connection serve the next request.
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	code := response.StatusCode
	err := &StatusError{response.Request.URL.Host, code}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	busy := code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500
	if !busy || seconds > int(maxRetryAfter.Seconds()) {
		return backoff.Permanent(err)
	}
	if seconds > 0 {
		return backoff.RetryAfter(time.Duration(seconds)*time.Second, err)
	}
	return err
}
