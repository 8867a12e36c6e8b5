package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/linediff"
)

type compareInput struct {
	Old   string `json:"old" jsonschema_description:"such as dep:NAME@1.0.0/lib"`
	New   string `json:"new" jsonschema_description:"such as dep:NAME@2.0.0/lib"`
	Start int    `json:"start_line,omitzero" jsonschema_description:"of the answer, to go on after a cut"`
}

// Compare gives a tool for a job that reads two versions of a package.
func (s *Session) Compare() agent.Tool {
	return agent.NewTool("compare", "Give the diff of two files or, for two folders, list the text files that differ.", s.compare)
}

func (s *Session) compare(ctx context.Context, in compareInput) (agent.Output, error) {
	if !s.box.Gate.Allows("read_file") {
		return agent.Output{}, guard.Withheld
	}
	var p page
	before, oldErr := s.texts(ctx, &p, in.Old)
	after, newErr := s.texts(ctx, &p, in.New)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return agent.Output{}, err
	}
	var lines []string
	old, wasFile := before[""]
	switch now, isFile := after[""]; {
	case wasFile != isFile:
		return agent.Output{}, errors.New("name two files or two folders")
	case isFile:
		lines = split([]byte(linediff.Unified(old, now)))
	default:
		lines = differences(before, after)
	}
	number := max(in.Start, 1)
	for number <= len(lines) && p.add("%s", guard.Clip(lines[number-1], maxLineSize)) {
		number++
	}
	return p.output("No difference.", fmt.Sprintf("go on at start_line %d of %d.", number, len(lines))), nil
}

// texts gives the files at a path by their names below it, so a single file has the name "".
func (s *Session) texts(ctx context.Context, p *page, name string) (map[string]string, error) {
	at, err := s.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	start, err := at.root.Resolve(at.name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", oneLine(name), err)
	} else if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	return texts, at.walk(ctx, p, start, func(string) bool { return true }, func(name string, text []byte) bool {
		if name == start {
			name = ""
		}
		texts[strings.TrimPrefix(name, start+"/")] = string(guard.Mask(text))
		return true
	})
}

func differences(before, after map[string]string) (lines []string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, had := before[name]
		switch now, has := after[name]; {
		case !had:
			lines = append(lines, "added "+oneLine(name))
		case !has:
			lines = append(lines, "removed "+oneLine(name))
		case old != now:
			lines = append(lines, fmt.Sprintf("changed %s (%d lines, then %d)", oneLine(name), strings.Count(old, "\n"), strings.Count(now, "\n")))
		}
	}
	return lines
}
