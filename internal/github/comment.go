package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// KeepComment makes post the one comment of its key on a pull request.
func (c *Client) KeepComment(ctx context.Context, pullRequest int, post Post) (Change, error) {
	author, err := c.author(ctx)
	if err != nil {
		return "", err
	}
	own, err := c.ownComments(ctx, pullRequest, author, &post)
	if err != nil {
		return "", err
	}
	change := Unchanged
	if len(own) == 0 {
		if post.Quiet {
			return NotNeeded, nil
		}
		created, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.repo, pullRequest, &gh.IssueComment{Body: post.text()})
		if err != nil {
			return "", explain(err)
		}
		if err := checkAuthor(created.User, author); err != nil {
			return "", err
		}
		// A parallel job may have posted too. Both then see both, and agree that the oldest stays.
		change = Created
		if own, err = c.ownComments(ctx, pullRequest, author, &post); err != nil || len(own) == 0 {
			return change, err
		}
	}
	if !post.isCurrent(own[0].GetBody()) {
		if _, _, err := c.api.Issues.EditComment(ctx, c.owner, c.repo, own[0].GetID(), &gh.IssueComment{Body: post.text()}); err != nil {
			return "", explain(err)
		}
		change = Updated
	}
	for _, duplicate := range own[1:] {
		_, err := c.api.Issues.DeleteComment(ctx, c.owner, c.repo, duplicate.GetID())
		if err = explain(err); err != nil && !HasStatus(err, http.StatusNotFound) {
			return change, err
		}
	}
	return change, nil
}

// ownComments gives the oldest first.
func (c *Client) ownComments(ctx context.Context, pullRequest int, author string, post *Post) ([]*gh.IssueComment, error) {
	own, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.owner, c.repo, pullRequest, &gh.IssueListCommentsOptions{ListOptions: page})
	}, func(comment *gh.IssueComment) bool {
		return strings.EqualFold(comment.GetUser().GetLogin(), author) && post.is(comment.GetBody())
	})
	slices.SortFunc(own, func(a, b *gh.IssueComment) int { return cmp.Compare(a.GetID(), b.GetID()) })
	// A list that grows while it is read can show an item on two pages.
	return slices.CompactFunc(own, func(a, b *gh.IssueComment) bool { return a.GetID() == b.GetID() }), err
}
