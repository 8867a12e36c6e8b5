package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/report"
)

func (p *program) reviewCommand() *cobra.Command {
	cfg := &config{path: "."}
	command := &cobra.Command{
		Use:   "review [PATH]",
		Short: "Have a model review a change; this sends source code to it",
		Long: `Have a model review a change for security, logic and maintainability. This sends source code to it.

Exit codes: 0 reviewed, 1 a finding blocks, 2 bad usage, 3 incomplete.
Without --fail-on it is never 1, and 3 only if nothing could be reviewed.`,
		Example: "  agent-audit review --base main\n  agent-audit review --base origin/main --fail-on critical --output sarif=review.sarif",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				cfg.path = args[0]
			}
			return p.review(command.Context(), cfg)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&cfg.base, "base", "", "review what has changed since the branch left this git `revision`, uncommitted work included")
	choiceVar(flags, &cfg.failOn, "fail-on", policy.NoThreshold, policy.Thresholds, "lowest severity that fails the run")
	flags.BoolVar(&cfg.allowIncomplete, "allow-incomplete", false, "let the findings alone decide the exit code of an incomplete review")
	cfg.outputFlags(flags, report.ReviewFormats)
	cfg.agent.flags(flags)
	cfg.graphFlags(flags)
	cfg.advisoryFlags(flags)
	return command
}

// review reviews, writes the reports and sets the exit code.
func (p *program) review(ctx context.Context, cfg *config) error {
	outputs, err := cfg.parseOutputs(report.ReviewFormats)
	if err != nil {
		return err
	}
	cfg.agent.consent()
	a, err := p.newAudit(ctx, cfg)
	if err != nil {
		return err
	}
	defer a.close()
	switch {
	case a.checkout.only != "":
		return fmt.Errorf("cannot review %s: name a folder", cfg.path)
	case !a.proposed && p.job != nil:
		return errors.New("this event proposes no change: run the review on a pull request, or set the input base")
	case !a.proposed:
		return errors.New("name what to compare with, as in --base main")
	}
	result := a.runReview(ctx)
	p.progress("")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	redact(result, cfg.secrets())
	p.exit = reviewExitCode(result, cfg)
	if p.job != nil {
		return a.deliverReview(ctx, result, outputs)
	}
	return p.writeRendered(renderReview(result), cfg.format, outputs, a.checkout.untrusted)
}

func renderReview(result *model.Review) func(io.Writer, string, report.Options) error {
	return func(w io.Writer, format string, opts report.Options) error {
		return report.WriteReview(w, format, result, opts)
	}
}

// gatesReview does not heed the policy's threshold, which is for facts and not for a model's opinion.
func (c *config) gatesReview() bool {
	return cmp.Or(c.failOn, policy.NoThreshold) != policy.NoThreshold
}

func reviewExitCode(result *model.Review, cfg *config) int {
	switch {
	case result.Status == model.Incomplete && !cfg.allowIncomplete && (cfg.gatesReview() || result.Void()):
		return exitIncomplete
	case result.Summary.Blocking > 0 && cfg.gatesReview():
		return exitFailed
	}
	return exitPassed
}
