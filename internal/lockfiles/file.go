package lockfiles

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// file is a dependency file's text: UTF-8, LF line ends and no conflict markers.
type file struct {
	*scan
	path string
	text []byte
}

func (s *scan) open(name string) (*file, error) {
	if !sandbox.IsInside(name) {
		return nil, errors.New("cannot be read: it lies outside the scanned folder")
	}
	text, err := readText(s.fsys, name)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, document.Errorf(lineAt(text, at), "holds NUL bytes: it is binary, or UTF-16 without a byte order mark")
	}
	for _, marker := range []string{"\n<<<<<<<", "\n>>>>>>>"} {
		// A search that begins with a line end stops at every line, so the rare part goes first.
		if !bytes.Contains(text, []byte(marker[1:])) {
			continue
		}
		if bytes.HasPrefix(text, []byte(marker[1:])) {
			return nil, document.Errorf(1, "has merge-conflict markers")
		}
		if at := bytes.Index(text, []byte(marker)); at >= 0 {
			return nil, document.Errorf(lineAt(text, at+1), "has merge-conflict markers")
		}
	}
	return &file{s, name, text}, nil
}

func lineAt(text []byte, offset int) int {
	return bytes.Count(text[:offset], []byte("\n")) + 1
}

// companion reads a file that helps to explain another, such as a lockfile's manifest.
// It gives nil when the file is absent or, with a problem, unreadable.
func (s *scan) companion(name string, parse func([]byte) (*document.Node, error)) *document.Node {
	if !sandbox.IsInside(name) {
		return nil
	}
	f, err := s.open(name)
	var root *document.Node
	if err == nil {
		root, err = parse(f.text)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		s.report(name, err)
	}
	return root
}

// beside gives the path of name, taken from the file's folder.
func (f *file) beside(name ...string) string {
	return path.Join(path.Dir(f.path), path.Join(name...))
}

// lacks reports the direct dependencies that a manifest has and the lockfile does not.
func (f *file) lacks(manifest string, names []string) {
	if len(names) > 0 {
		slices.Sort(names)
		f.problem(f.path, 0, "is out of date or truncated: it lacks %s, which %s asks for; regenerate it",
			model.Enumerate(slices.Compact(names)), manifest)
	}
}

// lines yields each line of the file, without its end, with its number.
func (f *file) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(string(f.text)) {
			if number++; !yield(number, strings.TrimSuffix(line, "\n")) {
				return
			}
		}
	}
}
