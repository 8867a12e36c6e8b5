package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// publish writes the plan and the patches as far as they have come, and describes them.
func (j *Job) publish(stopped error) (*model.Migration, error) {
	s := j.State
	m := &model.Migration{
		Schema: model.Schema, Status: model.Pass, Goal: s.title(), Move: s.Move, Next: s.Phase, Research: s.Research, Folder: j.Folder,
		Spend: s.Conversation.Spend.Of(s.Model),
	}
	if stopped != nil {
		m.Status, m.Stopped = model.Incomplete, stopped.Error()
		if errors.Is(stopped, errCheckFailed) {
			m.Status = model.Fail
		}
	}
	patches, err := j.describeSteps(m)
	if err != nil {
		return nil, err
	}
	if len(j.withheld) > 0 {
		m.Notes = append(m.Notes, "The check ran without the secrets in "+model.Enumerate(j.withheld)+".")
	}
	if err := j.writePatches(patches); err != nil || s.Phase == model.Research {
		return m, err
	}
	return m, j.writeFile(PlanFile, func(w io.Writer) error { return j.WritePlan(w, m) })
}

func (j *Job) describeSteps(m *model.Migration) (patches map[string]string, err error) {
	patches = map[string]string{}
	files, stored := newOverlay(j.Repository, j.Prefix, nil), storage{job: j, asLF: map[string]bool{}}
	for i, step := range j.State.Steps {
		m.Steps = append(m.Steps, model.MigrationStep{PlannedStep: step.PlannedStep, Finished: step.Finished, Summary: step.Summary, Check: step.Check})
		if !step.Finished && step.Check.Outcome != model.CheckFailed {
			continue
		}
		list, err := changes(files, step.Edits)
		if err != nil {
			return nil, err
		}
		files.apply(step.Edits)
		described := &m.Steps[i]
		var diff strings.Builder
		for _, c := range list {
			diff.WriteString(stored.inGit(c).diff(j.Prefix))
			described.Changed = append(described.Changed, slices.Compact([]string{c.from, c.to})...)
		}
		if diff.Len() == 0 {
			continue
		}
		if described.Patch = patchName(i+1, step.Title); !step.Finished {
			described.Patch += failedSuffix
		}
		patches[described.Patch] = mail(step.Title, fmt.Sprintf("Step %d of the migration: %s", i+1, m.Goal), step.Summary, diff.String())
	}
	if len(stored.uncommitted) > 0 {
		m.Notes = append(m.Notes, "Commit "+model.Enumerate(stored.uncommitted)+" first: the patches start from the checkout's files, not from HEAD.")
	}
	return patches, nil
}

// storage knows how git holds the files that patches change, since git am applies them to that.
type storage struct {
	job *Job
	// asLF has each file that was met, and is true if git stores with LF what the checkout has with CRLF.
	asLF        map[string]bool
	uncommitted []string
}

func (s *storage) inGit(c change) change {
	if _, met := s.asLF[c.from]; !met && !c.before.Absent && s.job.Committed != nil {
		committed, err := sandbox.ReadFile(s.job.Committed, path.Join(s.job.Prefix, c.from), sandbox.MaxFileSize)
		differs := err != nil || !bytes.Equal(committed, c.before.Data)
		if s.asLF[c.from] = differs && err == nil && string(committed) == withLF(string(c.before.Data)); differs && !s.asLF[c.from] {
			s.uncommitted = append(s.uncommitted, c.from)
		}
	}
	if s.asLF[c.to] = s.asLF[c.from]; s.asLF[c.to] {
		c.before.Data, c.after.Data = []byte(withLF(string(c.before.Data))), []byte(withLF(string(c.after.Data)))
	}
	return c
}
