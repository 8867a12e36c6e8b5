package model

import (
	"cmp"
	"fmt"
	"slices"
)

// Problem is a message about a file or, with no path, about the audit as a whole.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	switch {
	case p.Path == "":
		return p.Message
	case p.Line == 0:
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message)
}

// SortProblems orders problems by place and drops repeats.
func SortProblems(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
