package osvtest

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
)

// FeedDate is the day of both feeds, and FeedsPath what their paths start with.
const (
	FeedDate  = "2026-03-04"
	FeedsPath = "/feeds/"
)

// Feeds is what the server's KEV and EPSS feeds say, by CVE id, beside an entry that concerns no test.
type Feeds struct {
	Exploited []string
	EPSS      map[string]float64
}

// SetFeeds replaces what the feeds say.
func (s *Server) SetFeeds(feeds Feeds) {
	s.feeds.Store(&feeds)
}

// KEVURL is the address of the catalogue of known exploited vulnerabilities.
func (s *Server) KEVURL() string { return s.URL + FeedsPath + "kev.json" }

// EPSSURL is the address of the current scores, which redirects to a dated file as the real one does.
func (s *Server) EPSSURL() string { return s.URL + FeedsPath + "epss-current.csv.gz" }

func (s *Server) routeFeeds(mux *http.ServeMux) {
	const dated = FeedsPath + "epss-" + FeedDate + ".csv.gz"
	s.SetFeeds(Feeds{})
	mux.HandleFunc("GET "+FeedsPath+"kev.json", s.kev)
	mux.Handle("GET "+FeedsPath+"epss-current.csv.gz", http.RedirectHandler(dated, http.StatusFound))
	mux.HandleFunc("GET "+dated, s.epss)
}

func (s *Server) kev(w http.ResponseWriter, _ *http.Request) {
	var entries []string
	for _, id := range append([]string{"CVE-1999-0001"}, s.feeds.Load().Exploited...) {
		entries = append(entries, fmt.Sprintf(`{"cveID": %q, "dateAdded": %q, "knownRansomwareCampaignUse": "Unknown", "cwes": []}`, id, FeedDate))
	}
	fmt.Fprintf(w, `{"catalogVersion": %q, "dateReleased": "%sT17:00:12.3456Z", "count": %d, "vulnerabilities": [%s]}`,
		strings.ReplaceAll(FeedDate, "-", "."), FeedDate, len(entries), strings.Join(entries, ","))
}

func (s *Server) epss(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/gzip")
	out := gzip.NewWriter(w)
	fmt.Fprintf(out, "#model_version:v2025.03.14,score_date:%sT12:55:00Z\ncve,epss,percentile\nCVE-1999-0001,0.01,0.5\n", FeedDate)
	for id, chance := range s.feeds.Load().EPSS {
		fmt.Fprintf(out, "%s,%v,0.5\n", id, chance)
	}
	_ = out.Close()
}
