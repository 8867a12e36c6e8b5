package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// Client calls the REST API about one repository.
type Client struct {
	api         *gh.Client
	owner, repo string
	// installation marks the token of a job or an app, which may not ask whose it is.
	installation bool
	login        string
}

// Client gives a client for the workflow's repository, on the server that the runner names.
func (j *Job) Client(token string) (*Client, error) {
	return NewClient(j.action.Getenv("GITHUB_API_URL"), j.Repository(), token)
}

// NewClient gives a client for owner/name. The address keeps its path, as GitHub Enterprise Server needs.
func NewClient(address, repository, token string) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(address, "/") + "/")
	owner, repo, _ := strings.Cut(repository, "/")
	switch {
	case token == "":
		return nil, errors.New("the input github-token is empty")
	case err != nil || base.Host == "":
		return nil, errors.New("GITHUB_API_URL is not an address")
	case repo == "":
		return nil, errors.New("GITHUB_REPOSITORY is not owner/name")
	}
	api := gh.NewClient(&http.Client{Transport: newTransport(base, token)})
	api.BaseURL, api.UserAgent = base, "agent-audit"
	return &Client{api: api, owner: owner, repo: repo, installation: strings.HasPrefix(token, "ghs_")}, nil
}

// errNotGitHub is a success that lacks what GitHub always sends, such as a proxy's own page.
var errNotGitHub = errors.New("the answer at GITHUB_API_URL is not GitHub's")

// refusal is an answer other than success.
type refusal struct {
	Status  int
	Message string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("GitHub answered %d: %s", r.Status, r.Message)
}

// HasStatus reports whether err is a refusal with that status.
func HasStatus(err error, status int) bool {
	answer, ok := errors.AsType[*refusal](err)
	return ok && answer.Status == status
}

// explain turns an error of the library into a short one that holds no address.
func explain(err error) error {
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		message := answer.Message
		for _, detail := range answer.Errors {
			message += "; " + detail.Message
		}
		if message == "" {
			message = http.StatusText(answer.Response.StatusCode)
		}
		return &refusal{answer.Response.StatusCode, fmt.Sprintf("%.300s", message)}
	}
	if errors.Is(err, errRateLimit) {
		return errRateLimit
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach GitHub: %w", failure.Err)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("GitHub's answer is larger than %d MB", maxAnswer>>20)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errNotGitHub
	}
	return err
}
