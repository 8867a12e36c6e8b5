package registry

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
)

// listMaxAge is how long a list of versions, or the lack of one, is believed.
const listMaxAge = time.Hour

// request is a GET at a registry, or at an address that the registry gave.
type request struct {
	ecosystem   model.Ecosystem
	from        endpoint
	url, accept string
	// maxAge is how long the answer is kept on disk; zero keeps nothing.
	maxAge time.Duration
}

// get hands the answer, and the address that gave it after redirects, to read. Only what read accepts is cached.
func (c *Client) get(ctx context.Context, r request, read func(body []byte, at *url.URL) error) error {
	cache := c.cache
	if r.maxAge == 0 {
		cache = nil
	}
	// What a registry shows depends on who asks. The cache keeps only a hash of the key.
	key := r.url + " " + r.from.authorization
	if entry, ok := cache.Get(key, r.maxAge); ok {
		address, body, _ := bytes.Cut(entry, []byte("\n"))
		if at, err := url.Parse(string(address)); err == nil {
			return read(body, at)
		}
	}
	if _, absent := cache.Get("absent "+key, listMaxAge); absent {
		return ErrNotFound
	}
	body, at, err := c.download(ctx, r)
	if errors.Is(err, ErrNotFound) {
		cache.Put("absent "+key, nil)
	}
	if err != nil {
		return err
	}
	if err := read(body, at); err != nil {
		return fmt.Errorf("%s gave an answer that cannot be used: %w", at.Host, err)
	}
	if cache != nil {
		cache.Put(key, append([]byte(at.Scheme+"://"+at.Host+at.EscapedPath()+"\n"), body...))
	}
	return nil
}

func (c *Client) download(ctx context.Context, r request) (body []byte, at *url.URL, err error) {
	origin, header := originOf(r.url), http.Header{}
	if r.accept != "" {
		header.Set("Accept", r.accept)
	}
	if r.from.authorization != "" && origin == originOf(r.from.url) {
		header.Set("Authorization", r.from.authorization)
	}
	body, at, err = c.downloads.get(ctx, c.web[r.ecosystem](), origin, fetch.Request{URL: r.url, Header: header})
	switch {
	case fetch.HasStatus(err, http.StatusNotFound, http.StatusGone, http.StatusUnavailableForLegalReasons):
		err = ErrNotFound
	case fetch.HasStatus(err, http.StatusUnauthorized):
		err = fmt.Errorf("%w: give credentials in the client's settings or with %s", err, flagOf(r.ecosystem))
	}
	return body, at, err
}

func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Scheme+"://"+parsed.Host), ":443")
}

// isSet reports whether a field that is either a flag or its details says yes.
func isSet(field jsontext.Value) bool {
	return len(field) > 0 && field.Kind() != 'f' && field.Kind() != 'n'
}
