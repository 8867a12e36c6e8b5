package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// Event is what starts a workflow run. The default branch is main.
type Event struct {
	Name string
	// Ref and SHA default to what the runner gives for such an event, and to a made-up commit.
	Ref, SHA                  string
	PullRequest               int
	BaseSHA, HeadSHA          string
	Fork, Dependabot, Private bool
}

// Env gives the variables with which a runner tells a step of the event, this server and the job token.
func (s *Server) Env(t testing.TB, e Event) []string {
	payload := object{"repository": object{"full_name": Repository, "default_branch": "main", "private": e.Private}}
	ref, head, actor := "refs/heads/main", Repository, "contributor"
	if e.Fork {
		head = "contributor/shop"
	}
	if e.Dependabot {
		actor = "dependabot[bot]"
	}
	if e.PullRequest != 0 {
		payload["pull_request"] = object{
			"number": e.PullRequest,
			"base":   object{"ref": "main", "sha": e.BaseSHA, "repo": object{"full_name": Repository}},
			"head":   object{"ref": "topic", "sha": e.HeadSHA, "repo": object{"full_name": head}},
		}
	}
	switch e.Name {
	case "pull_request":
		ref = fmt.Sprintf("refs/pull/%d/merge", e.PullRequest)
	case "merge_group":
		ref = "refs/heads/gh-readonly-queue/main/pr-1-" + e.BaseSHA
		payload["merge_group"] = object{"base_ref": "refs/heads/main", "base_sha": e.BaseSHA, "head_ref": ref, "head_sha": e.HeadSHA}
	}
	data, err := json.Marshal(payload)
	testkit.Must(t, err)
	return []string{
		"GITHUB_API_URL=" + s.URL, "GITHUB_SERVER_URL=" + strings.TrimSuffix(s.URL, prefix), "INPUT_GITHUB-TOKEN=" + Token,
		"GITHUB_REPOSITORY=" + Repository, "GITHUB_ACTOR=" + actor, "GITHUB_EVENT_NAME=" + e.Name,
		"GITHUB_EVENT_PATH=" + filepath.Join(testkit.Files{"event.json": string(data)}.Dir(t), "event.json"),
		"GITHUB_REF=" + cmp.Or(e.Ref, ref), "GITHUB_SHA=" + cmp.Or(e.SHA, strings.Repeat("a", 40)),
		"GITHUB_WORKFLOW_REF=" + Repository + "/.github/workflows/audit.yml@" + cmp.Or(e.Ref, ref), "GITHUB_JOB=audit",
	}
}
