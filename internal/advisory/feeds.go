package advisory

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
)

// The public addresses of the feeds.
const (
	DefaultKEV  = "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json"
	DefaultEPSS = "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz"
)

const (
	// Both feeds change about once a day.
	feedMaxAge  = 6 * time.Hour
	maxFeedSize = 64 << 20
	// A scan can do without a feed, so it gives one little time.
	feedPatience = 2 * time.Second
	feedDeadline = 15 * time.Second
)

// Feed says, by CVE id, how much flaws are exploited.
type Feed struct {
	Name  string
	url   string
	parse func(io.Reader) (date string, rows []uint64, err error)
	mark  func(finding *model.Finding, value float64)
}

// KEV is CISA's catalogue of known exploited vulnerabilities.
func KEV(url string) Feed {
	return Feed{"CISA KEV", url, parseKEV, func(f *model.Finding, _ float64) { f.Exploited = true }}
}

// EPSS is FIRST's estimate of the chance of exploitation. A flaw with several CVE ids gets the highest.
func EPSS(url string) Feed {
	return Feed{"EPSS", url, parseEPSS, func(f *model.Finding, chance float64) { f.EPSS = max(f.EPSS, chance) }}
}

// feedCopy is one download of a feed.
type feedCopy struct {
	// Origin is a hash of the address, which may hold a credential.
	Origin  [sha256.Size]byte
	Fetched time.Time
	// Date is the day that the publisher gave it.
	Date  string
	table cveTable
}

// Reading is what could be had of a feed.
type Reading struct {
	feed    Feed
	edition *feedCopy
	err     error
}

// Read gives a recent copy from the cache, or else downloads one. When that fails, it gives an older copy.
func (f Feed) Read(ctx context.Context, client *fetch.Client, cache *fetch.Cache) Reading {
	kept := f.kept(cache)
	if kept != nil && kept.Origin != sha256.Sum256([]byte(f.url)) {
		kept = nil
	}
	if kept != nil && time.Since(kept.Fetched).Abs() < feedMaxAge {
		return Reading{f, kept, nil}
	}
	hasty := *client
	hasty.Patience, hasty.FirstWait = feedPatience, client.FirstWait/10
	ctx, cancel := context.WithTimeoutCause(ctx, feedDeadline, fmt.Errorf("not downloaded in %s", feedDeadline))
	defer cancel()
	edition, err := f.download(ctx, &hasty, cache)
	if err != nil {
		return Reading{f, kept, err}
	}
	return Reading{f, edition, nil}
}

// Stored gives the last download, whatever its address and age.
func (f Feed) Stored(cache *fetch.Cache) Reading {
	return Reading{feed: f, edition: f.kept(cache)}
}

// Update downloads the feed for Stored.
func (f Feed) Update(ctx context.Context, client *fetch.Client, cache *fetch.Cache) error {
	edition, err := f.download(ctx, client, cache)
	if err != nil {
		return err
	}
	if kept := f.kept(cache); kept == nil || kept.Fetched.Before(edition.Fetched) {
		return errors.New("the cache folder cannot be written")
	}
	return nil
}

// Mark notes on each finding what the feed says of it, and gives the feed's line in the reports.
func (r Reading) Mark(findings []model.Finding) model.Layer {
	layer := model.Layer{Name: r.feed.Name, Outcome: model.Ran}
	switch {
	case r.err != nil && r.edition != nil:
		layer.Outcome, layer.Detail = model.Failed, fmt.Sprintf("%v; the copy of %s was used", r.err, r.edition.Date)
	case r.err != nil:
		return model.Layer{Name: r.feed.Name, Outcome: model.Failed, Detail: r.err.Error()}
	case r.edition == nil:
		return model.Layer{Name: r.feed.Name, Outcome: model.Skipped, Detail: "offline, and `db update` has stored no copy"}
	}
	layer.Version = r.edition.Date
	for i := range findings {
		for _, id := range findings[i].IDs() {
			if value, listed := r.edition.table.lookup(id); listed {
				r.feed.mark(&findings[i], value)
			}
		}
	}
	return layer
}

func (f Feed) download(ctx context.Context, client *fetch.Client, cache *fetch.Cache) (*feedCopy, error) {
	edition := &feedCopy{Origin: sha256.Sum256([]byte(f.url)), Fetched: time.Now()}
	err := client.Stream(ctx, fetch.Request{URL: f.url}, func(response *http.Response) error {
		body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxFeedSize))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return backoff.Permanent(errFeedTooLarge)
		} else if err != nil {
			return err
		}
		date, rows, err := f.parse(bytes.NewReader(body))
		if err == nil && len(rows) == 0 {
			err = errors.New("it lists no CVE")
		}
		if err != nil {
			return backoff.Permanent(fmt.Errorf("the answer is not the %s feed: %w", f.Name, err))
		}
		edition.Date, edition.table = date, newCVETable(rows)
		return nil
	})
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(edition)
	if err != nil {
		return nil, err
	}
	cache.Put(f.cacheKey(), append(append(header, '\n'), edition.table...))
	return edition, nil
}

func (f Feed) kept(cache *fetch.Cache) *feedCopy {
	entry, _ := cache.Get(f.cacheKey(), fetch.Forever)
	header, table, _ := bytes.Cut(entry, []byte("\n"))
	edition := &feedCopy{table: table}
	if json.Unmarshal(header, edition) != nil {
		return nil
	}
	return edition
}

func (f Feed) cacheKey() string {
	return "feed/1/" + f.Name
}
