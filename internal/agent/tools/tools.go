// Package tools holds the read-only tools that every job offers the model.
package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
)

// DependencySource is listed like a tool. It lets the file tools take dep: paths.
const DependencySource = "dependency_source"

// Names lists all that a user can allow.
var Names = []string{"read_file", "glob", "grep", DependencySource, "dependency_graph", "advisory", "native_results"}

// Withheld turns a user's list of tools into those that the gate must refuse. No list allows all.
func Withheld(allowed []string) (withheld []string, err error) {
	for _, name := range allowed {
		if !slices.Contains(Names, name) {
			return nil, fmt.Errorf("there is no tool %q: choose from %s", name, strings.Join(Names, ", "))
		}
	}
	for _, name := range Names {
		if len(allowed) > 0 && !slices.Contains(allowed, name) {
			withheld = append(withheld, name)
		}
	}
	return withheld, nil
}

// Box holds what the tools read. Set its fields, and change none of them, Result included, while
// conversations run. Conversations share it, so each dependency is fetched once.
type Box struct {
	Checkout *guard.Root
	// Result is the audit. Without one there are only the file tools, and no dependency's source.
	Result *model.Result
	// Further are published releases that may be read although they are not in the graph.
	Further []model.Release
	Gate    agent.Gate
	// Download is registry.Client.Source, or nil when offline.
	Download func(context.Context, model.Release) (fs.FS, error)
	// Private is registry.Settings.Private. A pull request can name any package, so the source of a
	// private one is read only from the checkout.
	Private func(model.Ecosystem, string) bool
	// Getenv leads to the Go and Cargo caches. With nil they are not used.
	Getenv func(string) string

	sources   lazy.Map[model.Release, source]
	downloads atomic.Int64
}

// Session is one conversation's use of a Box. It is not safe for concurrent use.
type Session struct {
	box  *Box
	seen Record
	// without holds the tools that this session gives up.
	without []string
	// settled is set by a call that read a published release, which never changes.
	settled bool
}

// Record is what a conversation read and searched. It survives encoding/json and holds no file's text.
type Record []Look

// Look is one call and a digest of its answer.
type Look struct {
	Tool   string          `json:"tool"`
	Input  json.RawMessage `json:"input"`
	Digest string          `json:"digest"`
}

// Session starts a conversation's use of the tools, without those that are named.
func (b *Box) Session(without ...string) *Session { return &Session{box: b, without: without} }

func (s *Session) allows(tool string) bool {
	return s.box.Gate.Allows(tool) && !slices.Contains(s.without, tool)
}

// Tools gives the tools for an agent.Task. They are the same for like sessions, so prompts share a cache.
func (s *Session) Tools() []agent.Tool {
	tools := s.fileTools()
	if s.box.Result != nil {
		tools = append(tools, s.box.auditTools()...)
	}
	for i, tool := range tools {
		tools[i] = s.recorded(tool)
	}
	return slices.DeleteFunc(tools, func(tool agent.Tool) bool { return slices.Contains(s.without, tool.Name) })
}

// Record gives what the session has seen so far, checked quotes included.
func (s *Session) Record() Record { return s.seen }

func (s *Session) recorded(tool agent.Tool) agent.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, input json.RawMessage) (agent.Output, error) {
		s.settled = false
		output, err := run(ctx, input)
		if !s.settled && json.Valid(input) {
			s.seen = append(s.seen, Look{tool.Name, input, digest(output, err)})
		}
		return output, err
	}
	return tool
}

// Unchanged reports whether every call of a record would get the same answer now. So a verdict
// expires when what it read changes, and when new code would match one of its searches.
func (b *Box) Unchanged(ctx context.Context, record Record) bool {
	s := b.Session()
	tools := append(s.Tools(), s.quoteTool())
	for _, look := range record {
		at := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == look.Tool })
		if at < 0 || digest(tools[at].Run(ctx, look.Input)) != look.Digest {
			return false
		}
	}
	return true
}

// digest leaves out an error's words, which can vary from run to run.
func digest(output agent.Output, err error) string {
	if err != nil {
		return "error"
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(output.Text)))
}

// Untrusted marks text from a repository, package or advisory as data, in a way that the text cannot undo.
func Untrusted(text string) string {
	return "<untrusted>\n" + closingTag().ReplaceAllString(strings.TrimSuffix(text, "\n"), "&lt;$1") + "\n</untrusted>"
}
