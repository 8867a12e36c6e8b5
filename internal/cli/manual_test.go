package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/testkit"
)

// These tests keep action.yml and the manual true to the flags. AGENT_AUDIT_UPDATE=1 rewrites both.

// runnerDefaults are the defaults that the runner fills in.
var runnerDefaults = map[string]string{keyInput: noKey, "github-token": "${{ github.token }}", "matrix": "${{ toJSON(matrix) }}"}

func TestActionMetadataListsEveryInput(t *testing.T) {
	var inputs strings.Builder
	new(config).inputs().VisitAll(func(flag *pflag.Flag) {
		fmt.Fprintf(&inputs, "  %s:\n    description: %q\n", flag.Name, strings.Replace(describeFlag(flag), "; repeatable", "; one a line", 1))
		if value := runnerDefaults[flag.Name]; value != "" {
			fmt.Fprintf(&inputs, "    default: %s\n", value)
		}
	})
	goldenBetween(t, testkit.Root("action.yml"), "\ninputs:\n", "\noutputs:\n", inputs.String())
}

func TestManualListsEveryFlag(t *testing.T) {
	var text strings.Builder
	table := func(title, prefix string, flags *pflag.FlagSet) {
		fmt.Fprintf(&text, "\n## %s\n\n| name | meaning |\n|---|---|\n", title)
		flags.VisitAll(func(flag *pflag.Flag) {
			fmt.Fprintf(&text, "| `%s%s` | %s |\n", prefix, flag.Name, describeFlag(flag))
		})
	}
	actionOnly := pflag.NewFlagSet("", pflag.ContinueOnError)
	actionOnly.SortFlags = false
	new(config).actionFlags(actionOnly)
	table("Inputs of the Action alone", "", actionOnly)

	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.HasAvailableFlags() {
			table("`"+strings.TrimSuffix(command.UseLine(), " [flags]")+"`", "--", command.Flags())
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(new(program).rootCommand())
	goldenBetween(t, testkit.Root("docs", "options.md"), "<!-- from the code -->\n", "\n<!-- end -->", text.String())
}

func describeFlag(flag *pflag.Flag) string {
	_, usage := pflag.UnquoteUsage(flag)
	if value := flag.DefValue; value != "" && value != "false" && value != "[]" && value != "0" {
		usage += " (default: " + strings.Trim(value, "[]") + ")"
	}
	return usage
}

func goldenBetween(t *testing.T, file, opening, closing, content string) {
	t.Helper()
	head, rest, _ := strings.Cut(testkit.Read(t, file), opening)
	_, tail, _ := strings.Cut(rest, closing)
	testkit.Golden(t, file, head+opening+content+closing+tail)
}

func TestShellsCompleteCommandsFlagsAndChoices(t *testing.T) {
	u := newUser(t)
	testkit.Contains(t, u.run("completion", "bash").exits(0).stdout, "complete -o default -F __start_agent-audit agent-audit")
	testkit.Contains(t, u.run("__complete", "sc").exits(0).stdout, "scan\t")
	testkit.Contains(t, u.run("__complete", "scan", "--fail").exits(0).stdout, "--fail-on\t")
	testkit.Contains(t, u.run("__complete", "scan", "--fail-on", "").exits(0).stdout, "critical\nhigh\n")
}

func TestEveryCommandHasExamplesWithItsOwnFlags(t *testing.T) {
	root := new(program).rootCommand()
	for _, command := range append(root.Commands(), root) {
		if command.Runnable() && command.Example == "" {
			t.Errorf("%s has no example", command.Name())
		}
		for _, example := range regexp.MustCompile(`agent-audit ([^&\n]+)`).FindAllStringSubmatch(command.Example, -1) {
			target, rest, err := new(program).rootCommand().Find(strings.Fields(example[1]))
			testkit.Must(t, err)
			testkit.Must(t, target.ParseFlags(rest))
		}
	}
}
