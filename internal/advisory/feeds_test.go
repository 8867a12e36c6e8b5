package advisory_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestFeedsAreJoinedThroughAliasesAndCached(t *testing.T) {
	server, cache := osvtest.New(t), fetch.NewCache(t.TempDir())
	server.SetFeeds(osvtest.Feeds{
		Exploited: []string{"CVE-2021-44228"},
		EPSS:      map[string]float64{"CVE-2021-44228": 1, "CVE-2019-1010083": 0.00004, "CVE-2020-0002": 0.94358, "CVE-2020-0003": 0.2},
	})
	for range 2 {
		findings := []model.Finding{
			{ID: "A", Aliases: []string{"CVE-2021-44228"}}, {ID: "CVE-2019-1010083"},
			{ID: "C", Aliases: []string{"CVE-2020-0002", "CVE-2020-0003"}}, {ID: "GO-2021-44228", Aliases: []string{"CVE-2021-4422"}},
		}
		for _, feed := range []advisory.Feed{advisory.KEV(server.KEVURL()), advisory.EPSS(server.EPSSURL())} {
			layer := feed.Read(t.Context(), fetch.New("test"), cache).Mark(findings)
			testkit.Equal(t, layer, model.Layer{Name: feed.Name, Version: osvtest.FeedDate, Outcome: model.Ran})
		}
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprint(f.Exploited, f.EPSS))
		}
		testkit.Equal(t, got, []string{"true 1", "false 4e-05", "false 0.94358", "false 0"})
		testkit.Equal(t, len(server.Requests()), 3)
	}
}

func TestFailedFeedFallsBackToItsOwnOlderCopy(t *testing.T) {
	server, cache := osvtest.New(t), fetch.NewCache(t.TempDir())
	server.Config.SetKeepAlivesEnabled(false)
	feed := advisory.KEV(server.KEVURL())
	// The bubble's clock starts in the year 2000, which makes the copy old.
	synctest.Test(t, func(t *testing.T) { testkit.Must(t, feed.Update(t.Context(), fetch.New("test"), cache)) })
	server.SetFaults(osvtest.Faults{Down: 404})

	findings := []model.Finding{{ID: "CVE-1999-0001"}}
	advisory.KEV(server.URL+"/other").Read(t.Context(), fetch.New("test"), cache).Mark(findings)
	testkit.Equal(t, findings[0].Exploited, false)
	layer := feed.Read(t.Context(), fetch.New("test"), cache).Mark(findings)
	testkit.Equal(t, findings[0].Exploited, true)
	testkit.Equal(t, layer.Outcome, model.Failed)
	testkit.Contains(t, layer.Detail, "answered 404", "the copy of "+osvtest.FeedDate)
}

func TestWrongAnswerIsNoFeed(t *testing.T) {
	zipped := func(text string) string {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		fmt.Fprint(w, text)
		testkit.Must(t, w.Close())
		return out.String()
	}
	const head = "#model_version:v1,score_date:2026-01-01T00:00:00+0000\ncve,epss,percentile\n"
	whole := zipped(head + "CVE-2020-0001,0.5,0.5\n")
	for _, c := range []struct {
		feed       func(string) advisory.Feed
		body, want string
	}{
		{advisory.KEV, "<html>Sign in</html>", "not the CISA KEV feed"},
		{advisory.KEV, `{"dateReleased": "2026-01-01T00:00:00Z", "vulnerabilities": []}`, "lists no CVE"},
		{advisory.KEV, `{"vulnerabilities": [{"cveID": "CVE-2020-0001"}]}`, "no date"},
		{advisory.EPSS, "<html>Sign in</html>", "not the EPSS feed"},
		{advisory.EPSS, whole[:len(whole)-9], "unexpected EOF"},
		{advisory.EPSS, zipped(head + "CVE-2020-0001,50,0.5\n"), "no score from 0 to 1"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.body) }))
		feed, cache := c.feed(server.URL), fetch.NewCache(t.TempDir())
		testkit.Contains(t, feed.Read(t.Context(), fetch.New("test"), cache).Mark(nil).Detail, c.want)
		testkit.Equal(t, feed.Stored(cache).Mark(nil).Outcome, model.Skipped)
		server.Close()
	}
}
