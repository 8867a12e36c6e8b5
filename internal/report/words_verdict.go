package report

import (
	"fmt"

	"github.com/org/agent-audit/internal/model"
)

// verdict gives the outcome as a word and a sentence. Only model.Pass reads as clean.
func verdict(r *model.Result) (word, sentence string) {
	open := len(current(r))
	switch {
	case r.Status == model.Fail && r.Base != nil:
		return "Failed", changeVerdict(r)
	case r.Status == model.Fail:
		return "Failed", blockingShare(r) + ignoredShare(r) + "."
	case r.Status != model.Pass && open == 0:
		return "Incomplete", count(len(r.Problems), "problem") + " left part unaudited, so flaws may be missing."
	case r.Status != model.Pass:
		return "Incomplete", count(len(r.Problems), "problem") + " left part unaudited; so far " + blockingShare(r) + "."
	case r.Base != nil:
		return "Passed", changeVerdict(r)
	case open > 0:
		return "Passed", count(open, "finding") + ", none blocking" + ignoredShare(r) + "."
	case len(r.Findings) > 0:
		return "Passed", "no findings but " + number(len(r.Findings)) + " ignored."
	case len(r.Lockfiles) == 0:
		return "Passed", "no dependency files found, so there was nothing to audit."
	case len(foreign(r)) > 0:
		return "Passed", "no known vulnerabilities, but " + count(len(foreign(r)), "package") + " could not be checked."
	}
	return "Passed", "no known vulnerabilities."
}

func findingNoun(r *model.Result) string {
	if r.Base != nil {
		return "new finding"
	}
	return "finding"
}

func blockingShare(r *model.Result) string {
	return fmt.Sprintf("%s of %s %s", number(r.Summary.Blocking), count(len(current(r)), findingNoun(r)), verb(r.Summary.Blocking, "block"))
}

func ignoredShare(r *model.Result) string {
	if n := len(prioritized(r).where(func(f *model.Finding) bool { return isIgnored(f) && !isExisting(r, f) })); n > 0 {
		return "; " + number(n) + " more ignored"
	}
	return ""
}

func statusWord(status model.Status) string {
	switch status {
	case model.Pass:
		return "Passed"
	case model.Fail:
		return "Failed"
	}
	return "Incomplete"
}
