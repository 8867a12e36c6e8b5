package github

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/org/agent-audit/internal/sandbox"
)

// Event is what started the workflow.
type Event struct {
	// Name is pull_request, pull_request_target, merge_group, push, schedule and so on.
	Name string
	// Ref and SHA are what actions/checkout takes unless it is told otherwise.
	Ref, SHA string
	// PullRequest is the pull request's number, or 0. A merge group has none.
	PullRequest int
	// BaseRef, BaseSHA and HeadSHA are those of the pull request or the merge group.
	BaseRef, BaseSHA, HeadSHA string
	Fork, Dependabot          bool
	// DefaultBranch is empty, and Private false, when the payload does not say.
	DefaultBranch string
	Private       bool
}

// The events that propose a change.
const (
	PullRequest       = "pull_request"
	PullRequestTarget = "pull_request_target"
	MergeGroup        = "merge_group"
)

// ProposesChange reports whether the event has a base to compare with.
func (e *Event) ProposesChange() bool {
	return e.Name == PullRequest || e.Name == PullRequestTarget || e.Name == MergeGroup
}

type payloadRepository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	Private       bool
}

type payloadBranch struct {
	Ref, SHA string
	Repo     payloadRepository
}

type payload struct {
	Repository  payloadRepository
	PullRequest struct {
		Number     int
		Base, Head payloadBranch
	} `json:"pull_request"`
	MergeGroup struct {
		BaseRef string `json:"base_ref"`
		BaseSHA string `json:"base_sha"`
		HeadSHA string `json:"head_sha"`
	} `json:"merge_group"`
}

// Event reads the event. Beside an error it gives as much as the environment tells.
func (j *Job) Event() (*Event, error) {
	env := j.action.Getenv
	event := &Event{
		Name: env("GITHUB_EVENT_NAME"), Ref: env("GITHUB_REF"), SHA: env("GITHUB_SHA"),
		Dependabot: env("GITHUB_ACTOR") == "dependabot[bot]",
	}
	file := env("GITHUB_EVENT_PATH")
	if file == "" {
		return event, nil
	}
	var p payload
	data, err := sandbox.ReadHostFile(file)
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err != nil {
		return event, fmt.Errorf("cannot read the workflow's event: %w", err)
	}
	pull, group := p.PullRequest, p.MergeGroup
	event.DefaultBranch, event.Private = p.Repository.DefaultBranch, p.Repository.Private
	event.PullRequest = pull.Number
	event.BaseRef = cmp.Or(pull.Base.Ref, group.BaseRef)
	event.BaseSHA = cmp.Or(pull.Base.SHA, group.BaseSHA)
	event.HeadSHA = cmp.Or(pull.Head.SHA, group.HeadSHA)
	event.Fork = pull.Number != 0 && pull.Head.Repo.FullName != j.Repository()
	return event, nil
}

// OnDefaultBranch reports whether the run is about the default branch, and about no change to it.
func (e *Event) OnDefaultBranch() bool {
	// A schedule runs nowhere else, and its payload may lack the repository.
	return e.Name == "schedule" || e.PullRequest == 0 && e.DefaultBranch != "" && e.Ref == "refs/heads/"+e.DefaultBranch
}
