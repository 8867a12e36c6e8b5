package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

func (p *program) whyCommand() *cobra.Command {
	cfg := &config{path: "."}
	command := &cobra.Command{
		Use:   "why PACKAGE [PATH]",
		Short: "Show who brings a package in, and where it is imported",
		Long: `Show who brings a package in, and where it is imported.
PACKAGE may end in @VERSION; a Maven artifact may go without its group.

Exit codes: 0 found, 1 not a dependency, 2 bad usage, 3 not found while some files could not be read.`,
		Example: "  agent-audit why qs\n  agent-audit why log4j-core@2.14.1 billing",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				cfg.path = args[1]
			}
			return p.why(command.Context(), cfg, args[0])
		},
	}
	command.Flags().SortFlags = false
	choiceVar(command.Flags(), &cfg.format, "format", "text", []string{"text", "json"}, "format of standard output")
	cfg.graphFlags(command.Flags())
	return command
}

func (p *program) why(ctx context.Context, cfg *config, query string) error {
	a, err := p.newAudit(ctx, cfg)
	if err != nil {
		return err
	}
	defer a.close()
	result := a.readGraphs(ctx, a.checkout)
	a.policy.ExcuseExamples(result)

	answer := report.Why{Query: query, Problems: result.Problems}
	var subjects []model.Finding
	for _, lockfile := range result.Lockfiles {
		for _, found := range report.Trace(lockfile, query) {
			answer.Packages = append(answer.Packages, found)
			subjects = append(subjects, model.Finding{Ecosystem: lockfile.Ecosystem, Lockfile: lockfile.Path, Package: found.Package, Version: found.Version})
		}
	}
	a.findUsage(ctx, result.Lockfiles, subjects)
	p.progress("")
	for i := range subjects {
		answer.Packages[i].Usage = subjects[i].Usage
	}
	switch {
	case len(answer.Packages) > 0:
	case len(answer.Problems) > 0:
		p.exit = exitIncomplete
	default:
		p.exit = exitFailed
	}
	if err := answer.Write(p.stdout, cfg.format, p.screen()); err != nil {
		return failed(fmt.Errorf("cannot write the answer: %w", err))
	}
	return nil
}
