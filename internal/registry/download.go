package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

	"github.com/org/agent-audit/internal/fetch"
)

// downloader bounds the requests in flight, and gives up on a server that does not answer.
type downloader struct {
	slots chan struct{}
	// unreachable holds, by server, the error that every other request would wait through the same retries for.
	unreachable sync.Map
}

func newDownloader() *downloader {
	return &downloader{slots: make(chan struct{}, fetch.Parallel)}
}

// get gives an answer, and the address that gave it after redirects.
func (d *downloader) get(ctx context.Context, web *fetch.Client, server string, r fetch.Request) (body []byte, at *url.URL, err error) {
	d.slots <- struct{}{}
	defer func() { <-d.slots }()
	if err, ok := d.unreachable.Load(server); ok {
		return nil, nil, err.(error)
	}
	err = web.Stream(ctx, r, func(response *http.Response) (err error) {
		at = response.Request.URL
		body, err = fetch.ReadBody(response)
		return err
	})
	_, refused := errors.AsType[*fetch.StatusError](err)
	if err != nil && !refused && (at == nil || errors.Is(err, fetch.ErrStalled)) && ctx.Err() == nil {
		d.unreachable.Store(server, err)
	}
	return body, at, err
}
