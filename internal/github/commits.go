package github

import (
	"context"
	"errors"
	"path"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/sync/errgroup"

	"github.com/org/agent-audit/internal/revision"
)

const parallelBlobs = 8

// Commit implements revision.Store.
func (c *Client) Commit(ctx context.Context, ref string) (commit string, parents []string, err error) {
	found, _, err := c.api.Repositories.GetCommit(ctx, c.owner, c.repo, ref, &gh.ListOptions{PerPage: 1})
	if err != nil {
		return "", nil, explain(err)
	}
	if found.GetSHA() == "" {
		return "", nil, errNotGitHub
	}
	for _, parent := range found.Parents {
		parents = append(parents, parent.GetSHA())
	}
	return found.GetSHA(), parents, nil
}

// MergeBase implements revision.Store.
func (c *Client) MergeBase(ctx context.Context, base, head string) (string, error) {
	comparison, _, err := c.api.Repositories.CompareCommits(ctx, c.owner, c.repo, base, head, &gh.ListOptions{PerPage: 1})
	commit := comparison.GetMergeBaseCommit().GetSHA()
	if err == nil && commit == "" {
		err = errNotGitHub
	}
	return commit, explain(err)
}

// Entries implements revision.Store.
func (c *Client) Entries(ctx context.Context, commit string) ([]revision.Entry, error) {
	return c.entries(ctx, commit, "")
}

// entries lists a tree whole or, if GitHub cuts that answer short, folder by folder.
func (c *Client) entries(ctx context.Context, sha, dir string) (entries []revision.Entry, err error) {
	tree, _, err := c.api.Git.GetTree(ctx, c.owner, c.repo, sha, true)
	truncated := tree.GetTruncated()
	if truncated {
		if tree, _, err = c.api.Git.GetTree(ctx, c.owner, c.repo, sha, false); tree.GetTruncated() {
			err = errors.New("a folder has more entries than GitHub lists")
		}
	}
	if err != nil {
		return nil, explain(err)
	}
	// It would pass for a commit with no policy and no dependency.
	if tree.GetSHA() == "" {
		return nil, errNotGitHub
	}
	for _, entry := range tree.Entries {
		name := path.Join(dir, entry.GetPath())
		if entry.GetType() != "tree" {
			entries = append(entries, revision.Entry{Path: name, Mode: entry.GetMode(), Hash: entry.GetSHA()})
		} else if truncated {
			below, err := c.entries(ctx, entry.GetSHA(), name)
			if err != nil {
				return nil, err
			}
			entries = append(entries, below...)
		}
	}
	return entries, nil
}

// Blobs implements revision.Store.
func (c *Client) Blobs(ctx context.Context, hashes []string) ([][]byte, error) {
	blobs := make([][]byte, len(hashes))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(parallelBlobs)
	for i, hash := range hashes {
		requests.Go(func() (err error) {
			blobs[i], _, err = c.api.Git.GetBlobRaw(ctx, c.owner, c.repo, hash)
			return explain(err)
		})
	}
	return blobs, requests.Wait()
}
