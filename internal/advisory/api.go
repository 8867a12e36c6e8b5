package advisory

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

// DefaultAPI is the address of OSV's API.
const DefaultAPI = "https://api.osv.dev"

const (
	maxBatch = 1000
	maxPages = 100
)

type api struct {
	client            *fetch.Client
	baseURL, cacheDir string
	// answered holds the hits of each question that has had its whole answer.
	answered sync.Map
}

// NewAPI asks the OSV API at baseURL, and keeps the records that it fetches below cacheDir.
// It is for one audit: a question that was answered is not asked again.
func NewAPI(client *fetch.Client, baseURL, cacheDir string) Source {
	return &api{client: client, baseURL: strings.TrimRight(baseURL, "/"), cacheDir: cacheDir}
}

// query is one question of a batch, with what has been answered so far.
type query struct {
	Package   osvPackage `json:"package"`
	Version   string     `json:"version"`
	PageToken string     `json:"page_token,omitzero"`

	release model.Release
	hits    []hit
	tokens  []string
}

func (q *query) question() [3]string {
	return [3]string{q.Package.Ecosystem, q.Package.Name, q.Version}
}

// hit names a record in a batch's answer.
type hit struct {
	ID       string `json:"id"`
	Modified string `json:"modified"`
}

// Lookup implements Source. The API only nominates records: whether one affects a release is
// decided by the code that decides it offline.
func (a *api) Lookup(ctx context.Context, releases []model.Release) (Answer, error) {
	answer := Answer{Records: map[model.Release][]*Record{}}
	if address, err := url.Parse(a.baseURL); err == nil {
		answer.Database.Source = address.Host
	}
	queries := queriesFor(model.Distinct(releases))
	batches := slices.Collect(slices.Chunk(a.unanswered(queries), maxBatch))
	failures := make([]error, len(batches))
	parallel.Limit(fetch.Parallel, len(batches), func(i int) { failures[i] = a.ask(ctx, batches[i]) })

	missed := gaps{}
	for i, err := range failures {
		if err == nil {
			answer.Database.Updated = time.Now().UTC().Truncate(time.Second)
			for _, q := range batches[i] {
				a.answered.Store(q.question(), q.hits)
			}
			continue
		}
		for _, q := range batches[i] {
			if q.tokens == nil || q.PageToken != "" {
				missed.add("cannot look up advisories for", q.release.Name+"@"+q.release.Version, err)
			}
		}
	}
	records := a.hydrate(ctx, queries)
	for _, q := range queries {
		for _, hit := range q.hits {
			record, err := records[hit.ID].about(q.release)
			if err != nil {
				missed.add("cannot fetch advisory", hit.ID+" of "+q.release.Name, err)
			} else if record != nil && record.Affects(q.release.Version) {
				answer.Records[q.release] = append(answer.Records[q.release], record)
			}
		}
	}
	for release, list := range answer.Records {
		slices.SortFunc(list, func(x, y *Record) int { return strings.Compare(x.ID, y.ID) })
		answer.Records[release] = slices.Compact(list)
	}
	answer.Problems = missed.problems()
	return answer, ctx.Err()
}

// unanswered gives the queries that have to be sent, and the others their hits.
func (a *api) unanswered(queries []*query) (open []*query) {
	for _, q := range queries {
		if hits, ok := a.answered.Load(q.question()); ok {
			q.hits = hits.([]hit)
		} else {
			open = append(open, q)
		}
	}
	return open
}

func queriesFor(releases []model.Release) []*query {
	var queries []*query
	for _, release := range releases {
		names, version := []string{packageKey(release.Ecosystem, release.Name)}, published(release.Ecosystem, release.Version)
		if release.Ecosystem == model.Go {
			version = strings.TrimPrefix(version, "v")
			if names[0] == model.Stdlib {
				names = append(names, toolchain)
			}
		}
		for _, name := range names {
			queries = append(queries, &query{Package: osvPackage{OSVName(release.Ecosystem), name}, Version: version, release: release})
		}
	}
	return queries
}

// ask follows a batch through its pages. Hits gathered before a failure stay in the queries.
func (a *api) ask(ctx context.Context, batch []*query) error {
	for pending := slices.Clone(batch); len(pending) > 0; {
		if err := a.page(ctx, pending); err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(q *query) bool { return q.PageToken == "" || q.endless() })
	}
	if slices.ContainsFunc(batch, (*query).endless) {
		return errors.New("the pages of the answer do not end")
	}
	return nil
}

func (q *query) endless() bool {
	return q.PageToken != "" && (len(q.tokens) >= maxPages || slices.Contains(q.tokens, q.PageToken))
}

func (a *api) page(ctx context.Context, queries []*query) error {
	body, err := json.Marshal(struct {
		Queries []*query `json:"queries"`
	}{queries}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if body, err = a.client.Bytes(ctx, fetch.Request{URL: a.baseURL + "/v1/querybatch", Body: body}); err != nil {
		return err
	}
	var page struct {
		Results []struct {
			Vulns []hit  `json:"vulns"`
			Next  string `json:"next_page_token"`
		} `json:"results"`
	}
	if document.Decode(body, &page) != nil || len(page.Results) != len(queries) {
		return errors.New("the answer does not hold one result for each query")
	}
	for i, q := range queries {
		q.hits = append(q.hits, page.Results[i].Vulns...)
		q.tokens, q.PageToken = append(q.tokens, q.PageToken), page.Results[i].Next
	}
	return nil
}

// gaps gathers what failed by cause, so that an outage is one problem and not thousands.
type gaps map[[2]string][]string

func (g gaps) add(action, subject string, cause error) {
	key := [2]string{action, cause.Error()}
	g[key] = append(g[key], subject)
}

func (g gaps) problems() []model.Problem {
	const named = 3
	var messages []string
	for key, subjects := range g {
		slices.Sort(subjects)
		subjects = slices.Compact(subjects)
		list := strings.Join(subjects[:min(named, len(subjects))], ", ")
		if len(subjects) > named {
			list += fmt.Sprintf(" and %d more", len(subjects)-named)
		}
		messages = append(messages, fmt.Sprintf("%s %s: %s", key[0], list, key[1]))
	}
	return problemsOf(messages)
}
