package triage

import (
	"path"
	"slices"

	"github.com/org/agent-audit/internal/model"
)

// maxFlaws keeps the verdicts of one conversation within one reply.
const maxFlaws = 20

// subject is one version of a package in one project. Lockfiles in one folder describe the same
// source and share a subject; those in different folders do not.
type subject struct {
	model.Release
	folder string
	flaws  []*flaw
}

// flaw is one advisory of a subject, with its finding in each lockfile.
type flaw struct {
	*model.Finding
	all      []*model.Finding
	advisory model.Advisory
	// source digests the code that bears on the flaw.
	source  string
	verdict model.Triage
}

func (s *subject) label() string {
	return s.Name + "@" + s.Version
}

func wanted(f *model.Finding) bool {
	if f.Kind == model.Malware {
		return f.New
	}
	return f.New && f.Kind != model.Notice && f.Scope != model.Example && f.Usage.Level != model.NotCalled
}

// subjectsOf groups the findings that need a verdict, highest priority first.
func subjectsOf(findings []*model.Finding, advisories []model.Advisory) []*subject {
	texts := map[string]model.Advisory{}
	for _, advisory := range advisories {
		texts[advisory.ID] = advisory
	}
	type identity struct {
		model.Release
		folder string
	}
	var subjects []*subject
	known := map[identity]*subject{}
	for _, f := range slices.SortedFunc(slices.Values(findings), model.ComparePriority) {
		if !wanted(f) {
			continue
		}
		id := identity{f.Release(), path.Dir(f.Lockfile)}
		s := known[id]
		if s == nil {
			s = &subject{Release: id.Release, folder: id.folder}
			known[id], subjects = s, append(subjects, s)
		}
		if at := slices.IndexFunc(s.flaws, func(other *flaw) bool { return other.ID == f.ID }); at >= 0 {
			s.flaws[at].all = append(s.flaws[at].all, f)
		} else {
			s.flaws = append(s.flaws, &flaw{Finding: f, all: []*model.Finding{f}, advisory: texts[f.ID]})
		}
	}
	return subjects
}

// open gives the parts of a subject that still need a conversation.
func (s *subject) open() []*subject {
	var parts []*subject
	left := slices.DeleteFunc(slices.Clone(s.flaws), func(f *flaw) bool { return f.verdict.Judged() })
	for flaws := range slices.Chunk(left, maxFlaws) {
		parts = append(parts, &subject{s.Release, s.folder, flaws})
	}
	return parts
}
