package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const (
	paragraphLength = 1500
	// planLength is generous, since the plan is what the user approves.
	planLength = 10_000
	// outputLines is how much of a failed check is shown. The JSON has more.
	outputLines = 30
)

// WriteMigration writes how far a migration has come, as text, markdown or json.
func WriteMigration(w io.Writer, format string, m *model.Migration) error {
	if format == "json" {
		return encode(w, m)
	}
	text := migrationText(m)
	if format == "markdown" {
		text = migrationMarkdown(m)
	}
	_, err := io.WriteString(w, text)
	return err
}

// WriteMigrationPlan writes the research and the plan as Markdown.
func WriteMigrationPlan(w io.Writer, m *model.Migration) error {
	var text strings.Builder
	fmt.Fprintf(&text, "# Migration plan: %s\n\nA model wrote this. Editing it does not change the migration.\n\n## Research\n\n", explain(m.Goal))
	for _, finding := range m.Research {
		fmt.Fprintf(&text, "- %s\n", proseWithCode(finding, planLength))
	}
	for i, step := range m.Steps {
		files := make([]string, len(step.Files))
		for i, name := range step.Files {
			files[i] = code(name)
		}
		fmt.Fprintf(&text, "\n## Step %d: %s\n\n%s", i+1, proseWithCode(step.Title, summaryLength), markdownFacts(slices.DeleteFunc([]fact{
			{label: "Change", value: proseWithCode(step.Details, planLength)},
			{label: "Files", value: strings.Join(files, ", ")},
			{label: "Risk", value: explain(step.Risk)},
			{label: "Checkpoint", value: proseWithCode(step.Checkpoint, planLength)},
		}, func(f fact) bool { return f.value == "" })))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func migrationText(m *model.Migration) string {
	var text strings.Builder
	line := func(margin, content string) { text.WriteString(disarm(margin+Plain(content)) + "\n") }
	line("", clip(m.Goal, messageLength))
	for i, step := range m.Steps {
		line("\n", fmt.Sprintf("%d. %s (%s risk)", i+1, clip(step.Title, summaryLength), step.Risk))
		line("   ", stepState(&step, Plain, func(command string) string { return "`" + command + "`" }))
		for _, part := range wrap(Plain(clip(step.Summary, paragraphLength)), 100) {
			if part != "" {
				line("   ", part)
			}
		}
		for part := range strings.Lines(checkEnding(&step)) {
			line("   | ", strings.TrimRight(part, "\n"))
		}
	}
	word, sentence := migrationVerdict(m, Plain)
	line("\n", word+": "+sentence)
	for _, f := range migrationFacts(m, Plain, Plain) {
		line("", f.label+": "+f.value)
	}
	if len(m.Commands) > 0 {
		line("\n", commandsLead)
	}
	for _, command := range m.Commands {
		line("  ", command)
	}
	return text.String()
}

const commandsLead = "Review the patches. Then run, in the project's folder:"

func migrationMarkdown(m *model.Migration) string {
	var text strings.Builder
	word, sentence := migrationVerdict(m, explain)
	fmt.Fprintf(&text, "## %s\n**%s:** %s\n", markdownVerdict(m.Status, "migration", explain(m.Goal)), word, sentence)
	for i, step := range m.Steps {
		fmt.Fprintf(&text, "\n### Step %d: %s\n\n%s; %s risk.\n", i+1, proseWithCode(step.Title, summaryLength), stepState(&step, code, code), explain(step.Risk))
		if step.Summary != "" {
			fmt.Fprintf(&text, "\nThe model says: %s\n", proseWithCode(step.Summary, paragraphLength))
		}
		if ending := checkEnding(&step); ending != "" {
			text.WriteString("\n" + codeBlock(ending))
		}
	}
	text.WriteString("\n### Summary\n\n" + markdownFacts(migrationFacts(m, code, explain)))
	if len(m.Commands) > 0 {
		commands := make([]string, len(m.Commands))
		for i, command := range m.Commands {
			commands[i] = Plain(command)
		}
		text.WriteString("\n" + commandsLead + "\n\n" + indented(commands))
	}
	return text.String()
}

func migrationVerdict(m *model.Migration, explain quoter) (word, sentence string) {
	finished, passed := 0, 0
	for _, step := range m.Steps {
		if step.Finished {
			finished++
		}
		if step.Finished && step.Check.Outcome == model.CheckPassed {
			passed++
		}
	}
	steps := fmt.Sprintf("%d of %s finished, %d with a passed check.", finished, count(len(m.Steps), "step"), passed)
	switch {
	case m.Status == model.Fail:
		return "Failed", fmt.Sprintf("step %d does not pass its check. %s", finished+1, steps)
	case m.Stopped != "" && len(m.Steps) > 0:
		return "Stopped", explain(m.Stopped) + ". " + steps
	case m.Stopped != "":
		return "Stopped", explain(m.Stopped) + "."
	case m.Next != model.Done:
		return "Paused", fmt.Sprintf("the next phase is %s.", m.Next)
	}
	return "Done", steps
}

func stepState(step *model.MigrationStep, quote, command quoter) string {
	patch := "Not finished"
	switch {
	case step.Patch != "":
		patch = fmt.Sprintf("%s changes %s", quote(step.Patch), count(len(step.Changed), "file"))
	case step.Finished:
		patch = "No change"
	case step.Check.Outcome == model.NotChecked:
		return "Still to do"
	}
	switch check := step.Check; {
	case check.Outcome == model.CheckFailed:
		return fmt.Sprintf("%s; failed %s %s", patch, command(check.Command), count(check.Failures, "time"))
	case check.Outcome == model.CheckPassed && check.Failures > 0:
		return fmt.Sprintf("%s; passed %s after %s", patch, command(check.Command), count(check.Failures, "failure"))
	case check.Outcome == model.CheckPassed:
		return fmt.Sprintf("%s; passed %s", patch, command(check.Command))
	}
	return patch + "; not checked"
}

func checkEnding(step *model.MigrationStep) string {
	lines := strings.Split(step.Check.Output, "\n")
	return strings.Join(lines[max(len(lines)-outputLines, 0):], "\n")
}

func migrationFacts(m *model.Migration, quote, explain quoter) []fact {
	var facts []fact
	if m.Folder != "" {
		facts = append(facts, fact{label: "Output folder", value: quote(m.Folder)})
	}
	if m.Spend.Model != "" {
		facts = append(facts, costFact(&m.Spend, quote))
	}
	for _, note := range m.Notes {
		facts = append(facts, fact{label: "Note", value: explain(note)})
	}
	return facts
}
