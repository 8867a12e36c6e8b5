package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/revision"
)

// publishTimeout bounds each of the upload, the comment and the issue.
const publishTimeout = 2 * time.Minute

// publisher sends what one configuration has to say to GitHub.
type publisher struct {
	cfg           *githubConfig
	configuration configuration
	event         *github.Event
	client        *github.Client
	// unusable says why there is no client or event.
	unusable   error
	checkedOut string
}

func (a *auditRun) newPublisher() *publisher {
	p := &publisher{cfg: &a.cfg.github, configuration: a.configuration(), checkedOut: revision.CheckedOut(a.checkout.repository)}
	if p.event, p.unusable = a.job.Event(); p.unusable != nil {
		return p
	}
	if p.client, p.unusable = a.job.Client(p.cfg.token); p.unusable != nil {
		p.unusable = skip(p.unusable.Error())
		return p
	}
	p.client.ActAs(p.cfg.login)
	return p
}

// skip is a reason to publish nothing that is nobody's fault.
type skip string

func (s skip) Error() string { return string(s) }

const otherCommit skip = "the checkout is not a commit that this event is about, so its findings belong to no ref here"

// publish gives a layer for each thing that it tried. Nothing here can change the exit code.
func (p *publisher) publish(ctx context.Context, result *model.Result) (layers []model.Layer) {
	if p.cfg.upload {
		layers = append(layers, p.attempt(ctx, "code scanning", "security-events", func(ctx context.Context) (github.Change, error) {
			return p.upload(ctx, result)
		}))
	}
	if p.cfg.comment && p.event.PullRequest != 0 {
		layers = append(layers, p.attempt(ctx, "comment", "pull-requests", func(ctx context.Context) (github.Change, error) {
			return p.comment(ctx, result)
		}))
	}
	if p.cfg.issue && p.event.OnDefaultBranch() {
		layers = append(layers, p.attempt(ctx, "issue", "issues", func(ctx context.Context) (github.Change, error) {
			return p.issue(ctx, result)
		}))
	} else if p.cfg.issue && !p.event.ProposesChange() {
		layers = append(layers, model.Layer{Name: "issue", Outcome: model.Skipped, Detail: "only runs on the default branch keep the issue"})
	}
	return layers
}

// attempt makes a layer of one act of publishing, for which the token must be allowed to write scope.
func (p *publisher) attempt(ctx context.Context, name, scope string, act func(context.Context) (github.Change, error)) model.Layer {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	var change github.Change
	err := p.unusable
	if err == nil {
		change, err = act(ctx)
	}
	if err == nil {
		return model.Layer{Name: name, Outcome: model.Ran, Detail: string(change)}
	}
	layer := model.Layer{Name: name, Outcome: model.Failed, Detail: err.Error()}
	_, skipped := errors.AsType[skip](err)
	switch forbidden := github.HasStatus(err, http.StatusForbidden); {
	case skipped:
		layer.Outcome = model.Skipped
	case forbidden && (p.event.Fork || p.event.Dependabot) && p.event.Name != github.PullRequestTarget:
		layer.Outcome, layer.Detail = model.Skipped, "runs for forks and Dependabot have a read-only token"
	case forbidden && strings.Contains(layer.Detail, "not accessible"):
		layer.Detail += "; give the job the permission " + scope + ": write"
	}
	return layer
}

// partial refuses a comparison in place of a full audit: it passes in spite of gaps that the change
// did not cause, and notes them, so it may lack findings that are still there.
func (p *publisher) partial(result *model.Result) error {
	if base := result.Base; base != nil && (!p.event.ProposesChange() || base.Untouched && len(result.Notes) > 0) {
		return skip("a comparison with a base may lack findings that are still there")
	}
	return nil
}

func (p *publisher) upload(ctx context.Context, result *model.Result) (github.Change, error) {
	if err := p.partial(result); err != nil {
		return "", err
	}
	if result.Status == model.Incomplete {
		return "", skip("the audit is incomplete, and GitHub closes every alert that an upload lacks")
	}
	return p.uploadStamped(ctx, shortHash(digest(result), result.Run.Version), func(w io.Writer, stamp string) error {
		stamped := *result
		stamped.Run.Version += stamp
		return p.writeSARIF(w, &stamped)
	})
}

// uploadStamped sends the SARIF that render writes, with the stamp after the tool's version.
func (p *publisher) uploadStamped(ctx context.Context, digest string, render func(w io.Writer, stamp string) error) (github.Change, error) {
	at, known := p.client.Revision(ctx, p.event, p.checkedOut)
	if !known {
		return "", otherCommit
	}
	stamp := github.Stamp{Key: p.configuration.key, Digest: digest}
	var sarif bytes.Buffer
	if err := render(&sarif, stamp.String()); err != nil {
		return "", err
	}
	return p.client.UploadSARIF(ctx, at, stamp, sarif.Bytes())
}

func (p *publisher) comment(ctx context.Context, result *model.Result) (github.Change, error) {
	post, err := p.post("comment", result)
	if err != nil {
		return "", err
	}
	post.Quiet = !hasNews(result)
	return p.client.KeepComment(ctx, p.event.PullRequest, post)
}

func (p *publisher) issue(ctx context.Context, result *model.Result) (github.Change, error) {
	if err := p.partial(result); err != nil {
		return "", err
	}
	if _, known := p.client.Revision(ctx, p.event, p.checkedOut); !known {
		return "", otherCommit
	}
	post, err := p.post("issue", result)
	if err != nil {
		return "", err
	}
	post.Title = "Vulnerable dependencies (" + report.Plain(p.configuration.label) + ")"
	post.Quiet = !slices.ContainsFunc(result.Findings, needsAttention)
	if post.Quiet && result.Status == model.Incomplete {
		return "", skip("the audit is incomplete, so the issue stays as it is")
	}
	return p.client.KeepIssue(ctx, post)
}

func (p *publisher) post(kind string, result *model.Result) (github.Post, error) {
	var body strings.Builder
	result = p.forEveryone(result)
	err := report.Write(&body, "markdown", result, report.Options{MaxBytes: github.MaxBody})
	return github.Post{Key: kind + "-" + p.configuration.key, Digest: shortHash(digest(result), p.showsReach()), Body: body.String()}, err
}

func (p *publisher) writeSARIF(w io.Writer, result *model.Result) error {
	return report.Write(w, "sarif", result, report.Options{Category: p.configuration.key})
}
