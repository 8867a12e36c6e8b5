package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/org/agent-audit/internal/model"
)

// action says what the step does, to someone who is reading about the package named subject.
func (s *step) action(subject string, quote quoter) string {
	words := []string{"upgrade", "it"}
	if s.Method == model.Refresh || s.Method == model.Override || s.Method == model.Remove {
		words[0] = string(s.Method)
	}
	switch {
	case s.Package == subject:
	case s.To == "" && s.From == "":
		// The step is for many packages, whose names would drown the one in question.
		return words[0]
	default:
		words[1] = quote(s.Package)
	}
	if s.To != "" {
		words = append(words, "to", quote(s.To))
	}
	return strings.Join(words, " ")
}

// title names the change, such as "Upgrade express 4.17.1 → 4.21.2".
func (s *step) title(quote quoter) string {
	word := "Upgrade"
	switch s.Method {
	case model.Refresh:
		word = "Refresh"
	case model.Override:
		word = "Override"
	case model.Remove:
		word = "Remove"
	}
	text := word + " " + cmp.Or(quote(release(s.Package, s.From)), "the lockfile")
	if s.To != "" {
		text += " → " + quote(s.To)
	}
	return text
}

// effect says what the step clears, and in which packages when that is not only its own.
func (s *step) effect(quote quoter) string {
	text := "clears " + cmp.Or(s.clears.ratings(), count(s.Findings, "finding"))
	var names []string
	for _, f := range s.clears {
		names = append(names, f.Package)
	}
	names = model.Distinct(names)
	if len(names) > 3 || len(names) > 1 && s.To == "" {
		text += " in " + count(len(names), "package")
	} else if len(names) > 0 && !slices.Equal(names, []string{s.Package}) {
		text += " in " + some(names, 3, quote)
	}
	if exploited := len(s.clears.where(func(f *model.Finding) bool { return f.Exploited })); exploited > 0 {
		text += "; " + number(exploited) + " known exploited"
	}
	return text
}

// instruction is something to copy, and the words that lead to it.
type instruction struct {
	lead  string
	lines []string
}

// instructions gives the edit, then the command. What would not be shown exactly is not shown at all.
func (s *step) instructions(quote quoter) (all []instruction) {
	add := func(lead string, lines []string) {
		for _, line := range lines {
			if len(line) > 20_000 || Plain(line) != line || strings.ContainsRune(line, utf8.RuneError) {
				lead, lines = "This cannot be shown exactly here; take it from the JSON report.", nil
			}
		}
		all = append(all, instruction{lead, lines})
	}
	if e := s.Edit; e != nil {
		old, text := strings.TrimSpace(e.Old), strings.TrimRight(e.New, "\r\n")
		lead := "In " + quote(place(e.File, e.Line))
		switch {
		case old != "" && strings.TrimSpace(text) == "":
			lead, text = lead+", delete:", old
		case old != "":
			lead, text = lead+", replace "+quote(old)+" with:", strings.TrimSpace(text)
		case e.Line > 0:
			lead = "In " + quote(e.File) + ", add before line " + strconv.Itoa(e.Line) + ":"
		default:
			lead += ", add at the end:"
		}
		add(lead, strings.Split(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\t", "  "), "\n"))
	}
	switch {
	case s.Command != "" && s.Edit != nil:
		add("Then run:", []string{s.Command})
	case s.Command != "":
		add("", []string{s.Command})
	}
	return all
}

// stepNumbers names steps that are in their order, such as "steps 1–4, 7".
func stepNumbers(steps []*step) string {
	if len(steps) == 1 {
		return "step " + strconv.Itoa(steps[0].number)
	}
	var runs []string
	for len(steps) > 0 && len(runs) < 6 {
		length := 1
		for length < len(steps) && steps[length].number == steps[0].number+length {
			length++
		}
		run := strconv.Itoa(steps[0].number)
		if length > 1 {
			run += "–" + strconv.Itoa(steps[length-1].number)
		}
		runs, steps = append(runs, run), steps[length:]
	}
	if len(steps) > 0 {
		return "steps " + strings.Join(runs, ", ") + " and " + number(len(steps)) + " more"
	}
	return "steps " + strings.Join(runs, ", ")
}
