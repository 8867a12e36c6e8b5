package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

func (p *program) scanCommand() *cobra.Command {
	cfg := &config{path: "."}
	command := &cobra.Command{
		Use:   "scan [PATH]",
		Short: "Audit a folder or one dependency file",
		Example: `  agent-audit scan
  agent-audit scan web/package-lock.json --fail-on critical
  agent-audit scan --offline --output sarif=audit.sarif --output json=audit.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				cfg.path = args[0]
			}
			return p.scan(command.Context(), cfg)
		},
	}
	command.Flags().SortFlags = false
	cfg.scanFlags(command.Flags())
	return command
}

// scan audits, writes the reports and sets the exit code.
func (p *program) scan(ctx context.Context, cfg *config) error {
	outputs, err := cfg.parseOutputs(report.Formats())
	if err != nil {
		return err
	}
	a, err := p.newAudit(ctx, cfg)
	if err != nil {
		return err
	}
	defer a.close()
	result := a.run(ctx)
	p.progress("")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.exit = exitCode(result, cfg.allowIncomplete)
	if p.job != nil {
		return a.deliver(ctx, result, outputs)
	}
	return p.writeReports(result, cfg.format, outputs, a.checkout.untrusted)
}

func exitCode(result *model.Result, allowIncomplete bool) int {
	switch {
	case result.Status == model.Incomplete && !allowIncomplete:
		return exitIncomplete
	case result.Summary.Blocking > 0:
		return exitFailed
	}
	return exitPassed
}
