package review

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/tools"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	// security is the reviewer that is told of the dependency changes.
	security        = "security"
	maxReviewers    = 20
	maxReviewerSize = 1 << 20
	maxNameSize     = 64
)

//go:embed prompts
var prompts embed.FS

func prompt(name string) string {
	text, _ := prompts.ReadFile("prompts/" + name + ".md") // The tests read each.
	return string(text)
}

// reviewer is one point of view.
type reviewer struct {
	name, file   string
	instructions string
	model        string
	// without holds the tools that it gives up.
	without []string
}

// Team is who reviews.
type Team struct {
	reviewers []reviewer
	// problems are the files that should have given a reviewer and did not.
	problems, notes []model.Problem
}

// LoadTeam gives the three standing reviewers, and those of the files. A later one replaces an earlier one of its name.
func LoadTeam(globs []model.FileGlob) *Team {
	t := &Team{}
	for _, name := range []string{security, "logic", "maintainability"} {
		t.reviewers = append(t.reviewers, reviewer{name: name, instructions: prompt(name)})
	}
	for _, glob := range globs {
		names, _ := doublestar.Glob(glob.Tree, glob.Pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // The policy has checked the pattern.
		if len(names) == 0 {
			t.problems = append(t.problems, model.Problem{Path: glob.Pattern, Message: "the policy names these reviewers, but the base has no such file"})
		}
		slices.Sort(names)
		for _, name := range names {
			if err := t.read(glob, name); err != nil {
				t.problems = append(t.problems, model.Problem{Path: name, Message: "this reviewer did not run: " + err.Error()})
			}
		}
	}
	return t
}

func (t *Team) read(glob model.FileGlob, file string) error {
	data, err := sandbox.ReadFile(glob.Tree, file, maxReviewerSize)
	if err != nil {
		return err
	}
	text, err := sandbox.Text(data)
	if err != nil {
		return err
	}
	fields, body, err := frontMatter(string(guard.Mask(text)))
	if err != nil {
		return err
	}
	if fields == nil && file != glob.Pattern {
		t.note(file, "not taken for a reviewer, as it has no front matter")
		return nil
	}
	r := reviewer{
		name:         strings.ToLower(cmp.Or(fields.text("name"), strings.TrimSuffix(path.Base(file), path.Ext(file)))),
		file:         file,
		instructions: cmp.Or(body, fields.text("description")),
		model:        fields.text("model"),
	}
	switch {
	case r.instructions == "":
		return errors.New("the file has neither instructions nor a description")
	case len(r.name) > maxNameSize:
		return fmt.Errorf("the name is longer than %d bytes", maxNameSize)
	}
	var unknown []string
	if r.without, unknown = narrow(fields); len(unknown) > 0 {
		t.note(file, "reviewers have only read-only tools, so this one runs without "+model.Enumerate(unknown))
	}
	switch at := slices.IndexFunc(t.reviewers, func(known reviewer) bool { return known.name == r.name }); {
	case at >= 0:
		if former := t.reviewers[at].file; former != "" && former != file {
			t.note(file, "replaces the reviewer of the same name in "+former)
		}
		t.reviewers[at] = r
	case len(t.reviewers) == maxReviewers:
		return fmt.Errorf("a review has at most %d reviewers", maxReviewers)
	default:
		t.reviewers = append(t.reviewers, r)
	}
	return nil
}

func (t *Team) note(file, message string) {
	t.notes = append(t.notes, model.Problem{Path: file, Message: message})
}

// narrow gives the tools that a file leaves out, and those it asks for that do not exist here.
func narrow(fields fields) (without, unknown []string) {
	ours := func(name string) string {
		if name = strings.ToLower(name); name == "read" {
			return "read_file"
		}
		return name
	}
	if asked := fields.list("tools"); fields["tools"] != "" && !slices.Contains(asked, "*") {
		without = slices.Clone(tools.Names)
		for _, name := range asked {
			without = slices.DeleteFunc(without, func(tool string) bool { return tool == ours(name) })
			if !slices.Contains(tools.Names, ours(name)) {
				unknown = append(unknown, name)
			}
		}
	}
	for _, name := range fields.list("disallowedtools") {
		name, _, _ = strings.Cut(name, "(")
		without = append(without, ours(name))
	}
	return without, unknown
}

// modelFor turns a reviewer's wish into an id that the run's provider knows.
func modelFor(wish, run string) string {
	family := strings.ToLower(wish)
	id, isFamily := map[string]string{
		"sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5", "haiku": "claude-haiku-5-5", "fable": "claude-fable-5-1",
	}[family]
	cloud, _, isClaude := strings.Cut(run, "claude-")
	switch {
	case wish == "", family == "inherit", isFamily && (!isClaude || strings.Contains(run, family)):
		return run
	case isFamily:
		return cloud + id
	}
	return wish
}
