package report

import (
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const (
	// GitHub shows no more annotations of one level from a step.
	annotationsPerLevel = 10
	// With this many findings of annotationLine characters, a message stays under GitHub's 4,096.
	annotationFindings = 10
	annotationLine     = 250
)

// Annotation is a message for a line of a file in a workflow run. It is not yet escaped as a command.
type Annotation struct {
	// Level is error, warning or notice.
	Level   string
	Title   string
	Message string
	// File is relative to the repository's root, or empty for the audit as a whole.
	File string
	Line int
}

// Annotations gives the problems, then one annotation per package version in each lockfile,
// worst first and no more than GitHub shows. What is ignored, or is in the base too, gets none.
func Annotations(r *model.Result) []Annotation {
	steps := newPlan(r)
	byLevel := map[string][]findings{}
	for _, p := range current(r).byPackage() {
		name := level(p[0], "notice")
		byLevel[name] = append(byLevel[name], p)
	}

	// Problems and blocking packages are both errors, and neither may crowd the other out.
	problems, rest := head(r.Problems, max(annotationsPerLevel/2, annotationsPerLevel-len(byLevel["error"])))
	var all []Annotation
	for _, p := range problems {
		all = append(all, problemAnnotation(r, p))
	}
	if len(rest) > 0 {
		all[len(all)-1].Message += "\nNot annotated: " + count(len(rest), "more problem") + "."
	}

	room := annotationsPerLevel - len(problems)
	for _, name := range []string{"error", "warning", "notice"} {
		shown, rest := head(byLevel[name], room)
		for _, p := range shown {
			all = append(all, packageAnnotation(r, steps, name, p))
		}
		if len(rest) > 0 {
			all[len(all)-1].Message += "\nNot annotated: " + folded(rest) + "."
		}
		room = annotationsPerLevel
	}
	return all
}

func problemAnnotation(r *model.Result, p model.Problem) Annotation {
	a := Annotation{Level: "error", Title: "The audit is incomplete", Message: Plain(clip(p.String(), 2000))}
	if file := repositoryPath(r, p.Path); file != "" {
		a.File, a.Line = Plain(file), p.Line
	}
	return a
}

func packageAnnotation(r *model.Result, steps *plan, level string, p findings) Annotation {
	first := p[0]
	lines := []string{"Fix: " + steps.remedy(p, Plain), "Path: " + origin(first, Plain)}
	if first.Resolved {
		lines = append(lines, "The version is "+resolvedLabel+".")
	}
	shown, rest := head(p, annotationFindings)
	for _, f := range shown {
		lines = append(lines, fmt.Sprintf("%s %s: %s", rating(f), strings.Join(append([]string{f.ID}, notable(f)...), ", "), f.Summary))
	}
	if len(rest) > 0 {
		lines = append(lines, fmt.Sprintf("%s more (%s)", number(len(rest)), rest.tally()))
	}
	for i, line := range lines {
		lines[i] = Plain(clip(line, annotationLine))
	}
	file, line := locate(r, first)
	return Annotation{
		Level:   level,
		Title:   Plain(clip(release(first.Package, first.Version), 150)) + ": " + p.tally(),
		Message: strings.Join(lines, "\n"),
		File:    Plain(file),
		Line:    line,
	}
}
