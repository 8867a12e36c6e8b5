package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
)

const (
	maxPatternSize = 1000
	maxGlobBraces  = 3
	maxListed      = 200
	maxMatches     = 100
	maxFileMatches = 20
	maxContext     = 10
)

type readInput struct {
	Path  string `json:"path"`
	Start int    `json:"start_line,omitzero"`
	End   int    `json:"end_line,omitzero"`
}

type globInput struct {
	Pattern string `json:"pattern" jsonschema_description:"such as src/**/*.{js,ts}"`
}

type grepInput struct {
	Pattern string `json:"pattern" jsonschema_description:"RE2, matched line by line; (?i) ignores case"`
	Path    string `json:"path,omitzero" jsonschema_description:"file or folder; default: the whole project"`
	Glob    string `json:"glob,omitzero" jsonschema_description:"only files like *.py or src/**/*.go"`
	Context int    `json:"context,omitzero" jsonschema_description:"lines around each match"`
}

func (s *Session) fileTools() []agent.Tool {
	about := "Read numbered lines of a file. Paths are relative to the project. Secrets and git-ignored files are denied."
	if s.box.Result != nil && s.allows(DependencySource) {
		about += " Here, in glob, in grep and in evidence, dep:NAME@VERSION/PATH is a path in the source of an audited dependency."
	}
	return []agent.Tool{
		agent.NewTool("read_file", about, s.read),
		agent.NewTool("glob", "List the text files whose path matches a pattern.", s.glob),
		agent.NewTool("grep", "Search files. Each file's path is followed by its LINE:match and LINE-context lines.", s.grep),
	}
}

// lines gives a file as the model may see it, and the place that the path names.
func (s *Session) lines(ctx context.Context, name string) ([]string, place, error) {
	at, err := s.locate(ctx, name)
	if err != nil {
		return nil, at, err
	}
	text, err := at.root.Read(at.name)
	return split(text), at, err
}

func split(text []byte) []string {
	if len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(guard.Mask(text)), "\n"), "\n")
}

func (s *Session) read(ctx context.Context, in readInput) (agent.Output, error) {
	lines, at, err := s.lines(ctx, in.Path)
	if err != nil {
		return agent.Output{}, err
	}
	var p page
	number, end := max(in.Start, 1), min(cmp.Or(max(in.End, 0), len(lines)), len(lines))
	for number <= end && p.add("%d:%s", number, guard.Clip(lines[number-1], maxLineSize)) {
		number++
	}
	at.explain(&p)
	return p.output(fmt.Sprintf("No such lines: the file has %d.", len(lines)), fmt.Sprintf("go on at start_line %d of %d.", number, len(lines))), nil
}

func (s *Session) glob(ctx context.Context, in globInput) (agent.Output, error) {
	at, err := s.locate(ctx, in.Pattern)
	if err != nil {
		return agent.Output{}, err
	}
	pattern := path.Clean(at.name)
	if pattern == "." {
		pattern = "**"
	}
	if err := checkGlob(pattern); err != nil {
		return agent.Output{}, err
	}
	var p page
	listed := 0
	start, rest := doublestar.SplitPattern(pattern)
	// A walk gives real names, and the pattern's fixed part may lead through a link.
	if start, err = at.root.Resolve(start); err != nil {
		return agent.Output{}, err
	}
	want := func(name string) bool { return doublestar.MatchUnvalidated(rest, strings.TrimPrefix(name, start+"/")) }
	err = at.walk(ctx, &p, start, want, func(name string, _ []byte) bool {
		listed++
		p.full = listed > maxListed
		return p.add("%s", oneLine(at.prefix+name))
	})
	return p.output("No file matches.", "narrow the pattern."), err
}

func (s *Session) grep(ctx context.Context, in grepInput) (agent.Output, error) {
	if in.Pattern == "" || len(in.Pattern) > maxPatternSize {
		return agent.Output{}, fmt.Errorf("the pattern must have 1 to %d bytes", maxPatternSize)
	}
	pattern, err := regexp.Compile(in.Pattern)
	if err = cmp.Or(err, checkGlob(in.Glob)); err != nil {
		return agent.Output{}, err
	}
	at, err := s.locate(ctx, in.Path)
	if err != nil {
		return agent.Output{}, err
	}
	want := func(name string) bool {
		return in.Glob == "" || doublestar.MatchUnvalidated("**/"+strings.TrimPrefix(in.Glob, "./"), name)
	}
	var p page
	matches := 0
	around := min(max(in.Context, 0), maxContext)
	err = at.walk(ctx, &p, at.name, want, func(name string, text []byte) bool {
		limit := maxFileMatches
		if name == path.Clean(at.name) {
			limit = maxMatches
		}
		lines := split(text)
		var found []int
		for i := 0; i < len(lines) && ctx.Err() == nil; i++ {
			if pattern.MatchString(lines[i]) {
				found = append(found, i)
			}
		}
		if len(found) == 0 {
			return true
		}
		p.full = matches >= maxMatches
		p.add("%s", oneLine(at.prefix+name))
		shown, next := found[:min(len(found), limit)], 0
		for _, match := range shown {
			for next = max(next, match-around); next <= min(match+around, len(lines)-1); next++ {
				p.add("%d%s", next+1, excerpt(lines[next], pattern))
			}
		}
		if len(found) > len(shown) {
			p.add("(%d more matches in this file)", len(found)-len(shown))
		}
		matches += len(shown)
		return !p.full
	})
	return p.output("No match.", "narrow the pattern, path or glob."), cmp.Or(err, ctx.Err())
}

// excerpt gives a line after its mark, keeping the match in view when the line is long.
func excerpt(line string, pattern *regexp.Regexp) string {
	span := pattern.FindStringIndex(line)
	if span == nil {
		return "-" + guard.Clip(line, maxLineSize)
	}
	if start := span[0] - maxLineSize/2; start > 0 && len(line) > maxLineSize {
		line = "…" + strings.ToValidUTF8(line[start:], "")
	}
	return ":" + guard.Clip(line, maxLineSize)
}

// checkGlob bounds braces, since each pair multiplies the work of a match.
func checkGlob(pattern string) error {
	if len(pattern) > maxPatternSize || strings.Count(pattern, "{") > maxGlobBraces || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("the glob is malformed, or has more than %d bytes or %d pairs of braces", maxPatternSize, maxGlobBraces)
	}
	return nil
}

// walk says on the page what it left out, so that no match is not taken for proof.
func (at place) walk(ctx context.Context, p *page, start string, want func(string) bool, visit func(string, []byte) bool) error {
	unread, err := at.root.Walk(ctx, start, want, visit)
	if unread > 0 {
		p.note("Files left out as too large, unreadable or holding a private key: %d.", unread)
	}
	at.explain(p)
	if errors.Is(err, guard.ErrTooWide) {
		p.note("Incomplete: %v.", err)
		return nil
	}
	return err
}
