package report

import (
	"path"
	"strings"
	"unicode/utf8"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// repositoryPath leads from the repository's root to a file of the result.
// It is empty for what is no file in the repository, such as a URL.
func repositoryPath(r *model.Result, file string) string {
	if file == "" || path.IsAbs(file) || strings.Contains(file, "://") {
		return ""
	}
	joined := path.Join(r.Run.Prefix, file)
	if !utf8.ValidString(joined) {
		joined = string([]rune(joined)) // as a saved result would hold it
	}
	if joined == "." || !sandbox.IsInside(joined) {
		return ""
	}
	return joined
}

// locate gives the place of a finding in the repository. GitHub refuses a whole upload over one
// result without a file, so such a finding goes to the top of the nearest file that is known.
func locate(r *model.Result, f *model.Finding) (file string, line int) {
	if file := repositoryPath(r, f.Path()); file != "" {
		return file, max(f.Line, 1)
	}
	if file := repositoryPath(r, f.Lockfile); file != "" {
		return file, 1
	}
	for i := range r.Lockfiles {
		if file := repositoryPath(r, r.Lockfiles[i].Path); file != "" && r.Lockfiles[i].Ecosystem == f.Ecosystem {
			return file, 1
		}
	}
	return ".", 1
}
