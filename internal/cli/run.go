// Package cli turns flags and Action inputs into one configuration, and runs the stages in order.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/report"
)

// The exit codes.
const (
	exitPassed = iota
	exitFailed
	exitUsage
	exitIncomplete
)

// program is one run of agent-audit.
type program struct {
	stdout, stderr io.Writer
	// job is nil outside the Action.
	job *github.Job
	// exit is the code of a command that ran to its end.
	exit int
}

// Run runs the program and gives its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	p := &program{stdout: stdout, stderr: stderr}
	var err error
	if len(args) == 0 && github.InWorkflow() {
		p.job = github.NewJob(stdout)
		err = p.runAction(ctx)
	} else {
		root := p.rootCommand()
		root.SetArgs(append([]string{}, args...))
		err = root.ExecuteContext(ctx)
	}
	if err == nil {
		return p.exit
	}
	if ctx.Err() != nil {
		err = failed(errors.New("interrupted"))
	}
	p.complain(err)
	if _, ok := errors.AsType[failure](err); ok {
		return exitIncomplete
	}
	return exitUsage
}

// failure is an error of the machine or a service. Every other error is one of usage.
type failure struct{ error }

// failed marks err, if there is one, as a failure.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func (p *program) complain(err error) {
	if p.job != nil {
		p.job.Annotate("error", "agent-audit", report.Plain(err.Error()), "", 0)
		return
	}
	fmt.Fprintln(p.stderr, "agent-audit:", report.Plain(err.Error()))
}

func (p *program) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "agent-audit",
		Short: "Find vulnerable dependencies in npm, pip, Go, Cargo and Maven projects",
		Long: `Find vulnerable dependencies in npm, pip, Go, Cargo and Maven projects.

Exit codes: 0 passed, 1 the gate failed, 2 bad usage, 3 incomplete.`,
		Example: `  agent-audit scan                       audit this folder
  agent-audit scan --base origin/main    fail only on what this branch adds
  agent-audit why qs                     see how a package gets in
  agent-audit init                       write a first workflow and policy`,
		Version:       ownVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(p.stdout)
	root.SetErr(p.stderr)
	root.AddCommand(p.scanCommand(), p.whyCommand(), p.reportCommand(), p.dbCommand(), p.initCommand(), p.reviewCommand(), p.migrateCommand())
	completeChoices(root)
	return root
}

// completeChoices lets shells offer the values of each flag that has a fixed set.
func completeChoices(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(choice); ok {
			// It fails only for a flag that is unknown or already has a function.
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(value.choices, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	for _, child := range command.Commands() {
		completeChoices(child)
	}
}
