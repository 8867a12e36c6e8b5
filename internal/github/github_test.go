package github

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/github/githubtest"
	"github.com/org/agent-audit/internal/testkit"
)

func connect(t *testing.T) (*githubtest.Server, *Client) {
	server := githubtest.New(t)
	client, err := NewClient(server.URL, githubtest.Repository, githubtest.Token)
	testkit.Must(t, err)
	return server, client
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", want)
	}
	testkit.Contains(t, err.Error(), want)
}

var onMain = Revision{"refs/heads/main", strings.Repeat("a", 40)}

func TestEventOfAForksPullRequest(t *testing.T) {
	for _, variable := range githubtest.New(t).Env(t, githubtest.Event{Name: PullRequestTarget, PullRequest: 7, SHA: "tip", BaseSHA: "base", HeadSHA: "head", Fork: true, Private: true}) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	job := NewJob(io.Discard)
	event, err := job.Event()
	testkit.Must(t, err)
	testkit.Equal(t, *event, Event{
		Name: PullRequestTarget, Ref: "refs/heads/main", SHA: "tip", PullRequest: 7, BaseRef: "main", BaseSHA: "base", HeadSHA: "head",
		Fork: true, DefaultBranch: "main", Private: true,
	})
	testkit.Equal(t, event.OnDefaultBranch(), false)
	testkit.Equal(t, job.Name(), "audit.yml/audit")
}

func TestAFailedProcessingIsReportedWithItsCause(t *testing.T) {
	_, client := connect(t)
	_, err := client.UploadSARIF(t.Context(), onMain, Stamp{}, []byte(`{"$schema": "s", "version": "2.1.0", "runs": [{"tool": {"driver": {"name": "n",
		"rules": [{"id": "R", "properties": {"tags": ["X", "X"], "security-severity": "Medium"}}]}},
		"results": [{"ruleId": "R", "locations": [{"physicalLocation": {"artifactLocation": {"uri": "git:a"}}}]}]}]}`))
	for _, fault := range []string{"tags must be unique", "security-severity is not a number", "relative path"} {
		fails(t, err, fault)
	}
}

func TestAReportAbove10MBIsNotSent(t *testing.T) {
	server, client := connect(t)
	noise := make([]byte, maxSARIF+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	_, err := client.UploadSARIF(t.Context(), onMain, Stamp{}, noise)
	fails(t, err, "10 MB")
	testkit.Equal(t, server.Writes(), nil)
}

func TestTheLongestBodyFitsWithItsMarker(t *testing.T) {
	_, client := connect(t)
	post := Post{Key: "issue-0123456789abcdef", Digest: "0123456789abcdef", Title: strings.Repeat("é", 300), Body: strings.Repeat("x", 65_536)}
	_, err := client.KeepIssue(t.Context(), post)
	fails(t, err, "422: Validation Failed; body is too long")
	post.Body = post.Body[:MaxBody]
	_, err = client.KeepIssue(t.Context(), post)
	testkit.Must(t, err)
}

func TestAPostUnderAnUnexpectedNameSaysWhatToSet(t *testing.T) {
	_, client := connect(t)
	client.ActAs("my-app[bot]")
	_, err := client.KeepIssue(t.Context(), Post{Title: "Title"})
	fails(t, err, "github-login")
}

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	server, client := connect(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, r.Header.Get("Authorization"), "")
		w.WriteHeader(http.StatusTeapot)
	}))
	defer elsewhere.Close()
	server.Set(githubtest.Settings{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		return true
	}})
	_, err := client.KeepIssue(t.Context(), Post{})
	fails(t, err, "418")
}
