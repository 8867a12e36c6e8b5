package github

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const (
	maxSARIF = 10_000_000
	// polls at a doubling pause, from firstPoll, take under 8 seconds together.
	polls     = 5
	firstPoll = 250 * time.Millisecond
)

// What became of an upload.
const (
	Uploaded   Change = "uploaded"
	Processing Change = "uploaded; GitHub has not yet said how the processing went"
)

// Revision is a commit under the ref that its findings belong to.
type Revision struct{ Ref, SHA string }

// Stamp is for the end of the tool's version in a SARIF file, the one text of an analysis that
// GitHub lists. By it an upload that would change nothing is known. Key and Digest are as in a Post.
type Stamp struct{ Key, Digest string }

func (s Stamp) String() string { return "+" + s.Key + "." + s.Digest }

// UploadSARIF sends a report to code scanning, unless the latest analysis there has its commit and stamp.
func (c *Client) UploadSARIF(ctx context.Context, at Revision, stamp Stamp, sarif []byte) (Change, error) {
	if c.hasAnalysis(ctx, at, stamp) {
		return Unchanged, nil
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(sarif) // a buffer takes all
	_ = packer.Close()
	if packed.Len() > maxSARIF {
		return "", errors.New("the SARIF report is larger than the 10 MB that GitHub takes")
	}
	upload, _, err := c.api.CodeScanning.UploadSarif(ctx, c.owner, c.repo, &gh.SarifAnalysis{
		CommitSHA: &at.SHA, Ref: &at.Ref, Sarif: new(base64.StdEncoding.EncodeToString(packed.Bytes())),
	})
	if err != nil {
		return "", explain(err)
	}
	return c.awaitProcessing(ctx, upload.GetID())
}

func (c *Client) hasAnalysis(ctx context.Context, at Revision, stamp Stamp) bool {
	// The newest come first. If they cannot be had, one upload too many does no harm.
	analyses, _, _ := c.api.CodeScanning.ListAnalysesForRepo(ctx, c.owner, c.repo,
		&gh.AnalysesListOptions{Ref: &at.Ref, PerPage: 100})
	for _, analysis := range analyses {
		if version := analysis.GetTool().GetVersion(); strings.Contains(version, Stamp{Key: stamp.Key}.String()) {
			return strings.HasSuffix(version, stamp.String()) && analysis.GetCommitSHA() == at.SHA && analysis.GetError() == ""
		}
	}
	return false
}

func (c *Client) awaitProcessing(ctx context.Context, id string) (Change, error) {
	// The library's type for this answer lacks the errors.
	request, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/code-scanning/sarifs/%s", c.owner, c.repo, url.PathEscape(id)), nil)
	if err != nil {
		return "", err
	}
	for poll := 0; poll < polls && pause(ctx, firstPoll<<poll) == nil; poll++ {
		var answer struct {
			Status string `json:"processing_status"`
			Errors []string
		}
		_, err := c.api.Do(ctx, request, &answer)
		switch {
		case answer.Status == "complete":
			return Uploaded, nil
		case answer.Status == "failed":
			return "", fmt.Errorf("GitHub could not process the SARIF report: %.300s", strings.Join(answer.Errors, "; "))
		case err != nil && !HasStatus(explain(err), http.StatusNotFound):
			return Processing, nil
		}
	}
	return Processing, nil
}

// Revision says whose findings an audit of the commit checkedOut gives; that is "" when it is not
// known. A workflow may check out anything, so a commit that the event does not name has no revision.
func (c *Client) Revision(ctx context.Context, e *Event, checkedOut string) (at Revision, known bool) {
	pull := fmt.Sprintf("refs/pull/%d/", e.PullRequest)
	switch {
	case e.PullRequest != 0 && checkedOut != "" && checkedOut == e.HeadSHA:
		return Revision{pull + "head", checkedOut}, true
	case e.Name == PullRequestTarget:
		// Ref and SHA are the default branch's here.
		return Revision{pull + "merge", checkedOut}, checkedOut != "" && checkedOut != e.SHA && c.merges(ctx, checkedOut, e.HeadSHA)
	case checkedOut == "":
		// Workflows of these events often fetch a pull request, under the default branch's name.
		return Revision{e.Ref, e.SHA}, e.SHA != "" && e.Name != "workflow_run" && e.Name != "issue_comment"
	}
	return Revision{e.Ref, e.SHA}, checkedOut == e.SHA
}

func (c *Client) merges(ctx context.Context, sha, head string) bool {
	commit, _, err := c.api.Git.GetCommit(ctx, c.owner, c.repo, sha)
	return err == nil && len(commit.Parents) == 2 && commit.Parents[1].GetSHA() == head
}
