package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/testkit"
)

func connectTo(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := NewClient(server.URL, "acme/shop", "token")
	testkit.Must(t, err)
	return client
}

func TestAnEmptyAnswerIsNoCommit(t *testing.T) {
	for _, answer := range []string{"", "{}", "null", "<html>"} {
		client := connectTo(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		_, _, err := client.Commit(t.Context(), "main")
		fails(t, err, "GITHUB_API_URL")
		_, err = client.MergeBase(t.Context(), "a", "b")
		fails(t, err, "GITHUB_API_URL")
		_, err = client.Entries(t.Context(), "a")
		fails(t, err, "GITHUB_API_URL")
	}
}

func TestAnAnswerThatStallsIsGivenUp(t *testing.T) {
	client := connectTo(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	client.api.Client().Transport.(*transport).patience = 50 * time.Millisecond
	_, _, err := client.Commit(t.Context(), "main")
	fails(t, err, "no answer for 50ms")
}
