package triage

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// entry is a cached verdict. It stands while its grounds are the same and its record would read the same.
type entry struct {
	Grounds string       `json:"grounds"`
	Record  tools.Record `json:"record"`
	Triage  model.Triage `json:"triage"`
}

// file is named by what a verdict is about, so that a new verdict replaces an expired one.
func (j *Job) file(s *subject, f *flaw) string {
	run := j.Box.Result.Run
	return filepath.Join(j.CacheDir, "verdicts", digest(run.Project, run.Prefix, s.folder, s.Release, f.ID, j.Agent.Model)+".json")
}

// grounds digests all that a verdict rests on besides the model's own reading.
func (j *Job) grounds(s *subject, f *flaw) string {
	parts := []any{system, j.Agent.Effort, j.describeUse(f), j.describeFlaw(f, math.MaxInt32), f.source}
	session := j.Box.Session()
	for _, tool := range append(session.Tools(), newReview(s, session).tool()) {
		parts = append(parts, tool.Name, tool.Description, string(tool.Schema), j.Agent.Gate.Allows(tool.Name))
	}
	return digest(parts...)
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// recall gives a subject's flaws the verdicts that still stand.
func (j *Job) recall(ctx context.Context, s *subject) {
	unchanged := map[string]bool{} // flaws mostly share one conversation's record
	for _, f := range s.flaws {
		var e entry
		data, err := sandbox.ReadHostFile(j.file(s, f))
		if err != nil || json.Unmarshal(data, &e) != nil || !e.Triage.Judged() || e.Grounds != j.grounds(s, f) {
			continue
		}
		record := digest(e.Record)
		if _, known := unchanged[record]; !known {
			unchanged[record] = j.Box.Unchanged(ctx, e.Record)
		}
		if unchanged[record] {
			f.verdict = e.Triage
			f.verdict.Cached = true
		}
	}
}

func (j *Job) remember(s *subject, record tools.Record) {
	for _, f := range s.flaws {
		if f.verdict.Judged() {
			// A cache that cannot be written costs the next run a conversation, and this one nothing.
			_ = sandbox.WriteFile(j.file(s, f), func(w io.Writer) error {
				return json.NewEncoder(w).Encode(entry{j.grounds(s, f), record, f.verdict})
			})
		}
	}
}
