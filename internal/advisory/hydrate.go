package advisory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

// hydrated is a whole record, or the reason why it could not be had.
type hydrated struct {
	record  *osvRecord
	err     error
	digests map[model.Ecosystem]map[string]*Record
}

// about gives what the record says of a release's package, or nil if it is withdrawn.
func (h *hydrated) about(release model.Release) (*Record, error) {
	if h.err != nil || h.record.Withdrawn != "" {
		return nil, h.err
	}
	if h.digests[release.Ecosystem] == nil {
		h.digests[release.Ecosystem] = h.record.digest(release.Ecosystem)
	}
	if record := h.digests[release.Ecosystem][packageKey(release.Ecosystem, release.Name)]; record != nil {
		return record, nil
	}
	return nil, errors.New("the record does not name the package")
}

// hydrate gets each record that the queries hit, once.
func (a *api) hydrate(ctx context.Context, queries []*query) map[string]*hydrated {
	records := map[string]*hydrated{}
	var hits []hit
	for _, q := range queries {
		for _, hit := range q.hits {
			if records[hit.ID] == nil {
				records[hit.ID] = &hydrated{digests: map[model.Ecosystem]map[string]*Record{}}
				hits = append(hits, hit)
			}
		}
	}
	// A service that has gone down is not given its retries for each of thousands of records.
	requests, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var failuresInARow atomic.Int32
	parallel.Limit(fetch.Parallel, len(hits), func(i int) {
		h := records[hits[i].ID]
		if h.record = a.cached(hits[i]); h.record != nil {
			return
		}
		h.record, h.err = a.fetch(requests, hits[i])
		switch {
		case h.err == nil || fetch.HasStatus(h.err, http.StatusNotFound):
			failuresInARow.Store(0)
		case requests.Err() != nil:
			h.err = context.Cause(requests)
		case failuresInARow.Add(1) >= fetch.Parallel:
			giveUp(h.err)
		}
	})
	return records
}

func (a *api) fetch(ctx context.Context, wanted hit) (*osvRecord, error) {
	if strings.Trim(wanted.ID, ".") == "" {
		return nil, errors.New("not a valid id")
	}
	body, err := a.client.Bytes(ctx, fetch.Request{URL: a.baseURL + "/v1/vulns/" + url.PathEscape(wanted.ID)})
	if err != nil {
		return nil, err
	}
	record, err := parseRecord(body)
	if err != nil {
		return nil, err
	}
	if record.ID != wanted.ID {
		return nil, errors.New("the answer is another record")
	}
	// A copy that lags behind the batch's answer must not be kept as the newer one.
	lags := timestamp(record.Modified).Unix() < timestamp(wanted.Modified).Unix()
	if a.cacheDir != "" && wanted.Modified != "" && !lags {
		// The cache only saves time, so a failure to write it is no failure.
		_ = sandbox.WriteFile(a.cachePath(wanted), func(out io.Writer) error {
			_, err := fmt.Fprintf(out, "%s\n%s", seal(wanted, body), body)
			return err
		})
	}
	return record, nil
}

// cached gives the kept copy of a record, unless it has been modified since or is damaged.
func (a *api) cached(wanted hit) *osvRecord {
	if a.cacheDir == "" {
		return nil
	}
	content, _ := sandbox.ReadHostFile(a.cachePath(wanted))
	first, body, _ := bytes.Cut(content, []byte("\n"))
	if string(first) != seal(wanted, body) {
		return nil
	}
	record, _ := parseRecord(body)
	return record
}

func (a *api) cachePath(wanted hit) string {
	return filepath.Join(a.cacheDir, "osv", cacheName(a.baseURL+" "+wanted.ID))
}

// seal is the first line of a kept record.
func seal(wanted hit, body []byte) string {
	return fmt.Sprintf("%q %08x", wanted.Modified, crc32.ChecksumIEEE(body))
}
