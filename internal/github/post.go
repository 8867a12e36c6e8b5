package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// MaxBody is the room for a post's text. GitHub takes 65,536 characters, and the marker needs some.
const MaxBody = 65_000

const jobAccount = "github-actions[bot]"

// Post is the one comment or issue that a configuration keeps up to date.
type Post struct {
	// Key is a word that tells this post from all others of its author.
	Key string
	// Digest is a word that changes when the post has something new to say. Until then it is not edited.
	Digest string
	// Title is a new issue's.
	Title, Body string
	// Quiet says that there is nothing to report: no post is made, and an issue is closed.
	Quiet bool
}

// Change says what was done about a post.
type Change string

// The changes.
const (
	NotNeeded Change = "nothing to report"
	Unchanged Change = "unchanged"
	Created   Change = "created"
	Updated   Change = "updated"
	Closed    Change = "closed"
	Reopened  Change = "reopened"
)

func (p *Post) markerStart() string { return "<!-- agent-audit " + p.Key + " " }
func (p *Post) marker() string      { return p.markerStart() + p.Digest + " -->" }
func (p *Post) text() *string       { return new(p.marker() + "\n" + p.Body) }

// is looks at the very start of a text alone: further down, a marker may be a quotation.
func (p *Post) is(body string) bool { return strings.HasPrefix(body, p.markerStart()) }

func (p *Post) isCurrent(body string) bool { return strings.HasPrefix(body, p.marker()) }

// ActAs names the account that the token posts as. An app's token cannot ask for it.
func (c *Client) ActAs(login string) { c.login = login }

func (c *Client) author(ctx context.Context) (string, error) {
	if c.login != "" {
		return c.login, nil
	}
	if c.installation {
		return jobAccount, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	if err = explain(err); HasStatus(err, http.StatusForbidden) || HasStatus(err, http.StatusNotFound) {
		return jobAccount, nil
	}
	c.login = user.GetLogin()
	return c.login, err
}

// checkAuthor fails when a new post is under a name by which no later run would find it.
func checkAuthor(user *gh.User, author string) error {
	if login := user.GetLogin(); !strings.EqualFold(login, author) {
		return fmt.Errorf("the token posts as %s; set the input github-login to that, or every run will post again", login)
	}
	return nil
}

// allPages gives the items of every page that keep accepts.
func allPages[T any](list func(gh.ListOptions) ([]T, *gh.Response, error), keep func(T) bool) (kept []T, err error) {
	for page := 1; ; {
		items, response, err := list(gh.ListOptions{Page: page, PerPage: 100})
		if err != nil {
			return nil, explain(err)
		}
		for _, item := range items {
			if keep(item) {
				kept = append(kept, item)
			}
		}
		if response.NextPage <= page {
			return kept, nil
		}
		page = response.NextPage
	}
}
