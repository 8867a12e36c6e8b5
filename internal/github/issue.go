package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// KeepIssue makes post the one issue of its key: open, or closed when the post is quiet.
func (c *Client) KeepIssue(ctx context.Context, post Post) (Change, error) {
	author, err := c.author(ctx)
	if err != nil {
		return "", err
	}
	own, err := c.ownIssues(ctx, author, &post)
	if err != nil {
		return "", err
	}
	change := Unchanged
	if len(own) == 0 {
		if post.Quiet {
			return NotNeeded, nil
		}
		title := fmt.Sprintf("%.256s", post.Title)
		created, _, err := c.api.Issues.Create(ctx, c.owner, c.repo, &gh.IssueRequest{Title: &title, Body: post.text()})
		if err != nil {
			return "", explain(err)
		}
		if err := checkAuthor(created.User, author); err != nil {
			return "", err
		}
		// As with comments, parallel jobs agree that the oldest stays.
		change = Created
		if own, err = c.ownIssues(ctx, author, &post); err != nil || len(own) == 0 {
			return change, err
		}
	}
	if edit, effect := issueEdit(own[0], &post); edit != nil {
		if change, err = effect, c.editIssue(ctx, own[0], edit); err != nil {
			return "", err
		}
	}
	for _, duplicate := range own[1:] {
		// The job's token cannot delete an issue. Without its marker this one is never found again.
		body := fmt.Sprintf("Duplicate of #%d", own[0].GetNumber())
		if err := c.editIssue(ctx, duplicate, &gh.IssueRequest{Body: &body, State: new("closed"), StateReason: new("not_planned")}); err != nil {
			return change, err
		}
	}
	return change, nil
}

// issueEdit gives nil when the issue is as it should be. The title is left to the maintainers.
func issueEdit(issue *gh.Issue, post *Post) (*gh.IssueRequest, Change) {
	switch open := issue.GetState() == "open"; {
	case open && post.Quiet:
		return &gh.IssueRequest{Body: post.text(), State: new("closed"), StateReason: new("completed")}, Closed
	case !open && !post.Quiet:
		return &gh.IssueRequest{Body: post.text(), State: new("open")}, Reopened
	case open && !post.isCurrent(issue.GetBody()):
		return &gh.IssueRequest{Body: post.text()}, Updated
	}
	return nil, Unchanged
}

func (c *Client) editIssue(ctx context.Context, issue *gh.Issue, edit *gh.IssueRequest) error {
	_, _, err := c.api.Issues.Edit(ctx, c.owner, c.repo, issue.GetNumber(), edit)
	return explain(err)
}

// ownIssues gives the oldest first.
func (c *Client) ownIssues(ctx context.Context, author string, post *Post) ([]*gh.Issue, error) {
	own, err := allPages(func(page gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		return c.api.Issues.ListByRepo(ctx, c.owner, c.repo, &gh.IssueListByRepoOptions{State: "all", Creator: author, ListOptions: page})
	}, func(issue *gh.Issue) bool {
		return !issue.IsPullRequest() && strings.EqualFold(issue.GetUser().GetLogin(), author) && post.is(issue.GetBody())
	})
	slices.SortFunc(own, func(a, b *gh.Issue) int { return a.GetNumber() - b.GetNumber() })
	return slices.CompactFunc(own, func(a, b *gh.Issue) bool { return a.GetNumber() == b.GetNumber() }), err
}
