package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

// modeConfig holds the inputs that choose what the Action does.
type modeConfig struct {
	name       string
	repository string
}

func (c *modeConfig) flags(flags *pflag.FlagSet) {
	choiceVar(flags, &c.name, "mode", "scan", []string{"scan", "report", "review", "migrate"}, "whether to audit path, merge the saved results that it names, review the change to it, or migrate it")
	flags.StringVar(&c.repository, "repository", "", "`OWNER/NAME` of what path holds, when that is not the workflow's own repository; nothing is then annotated, uploaded or filed")
}

// otherMode gives what the Action does in place of an audit, or nil.
func (p *program) otherMode(cfg *config) func(context.Context, *config) error {
	switch cfg.mode.name {
	case "report":
		return p.reportMode
	case "review":
		return p.reviewMode
	case "migrate":
		return p.migrate
	}
	return nil
}

func (p *program) reportMode(_ context.Context, cfg *config) error {
	fleet, err := p.report(cfg, []string{cfg.path}, realPath(p.job.Workspace()))
	if fleet == nil {
		return err
	}
	return errors.Join(err, failed(p.summarize(fleet)))
}

// elsewhere reports whether the checkout is another repository's, whose lines and alerts mean nothing in this one.
func (a *auditRun) elsewhere() bool {
	return a.cfg.mode.repository != "" && !strings.EqualFold(a.cfg.mode.repository, a.job.Repository())
}

// deliverUnpublished writes the reports and the summary alone.
func (a *auditRun) deliverUnpublished(result *model.Result, outputs []output) error {
	err := a.writeReports(result, a.cfg.format, outputs, a.checkout.untrusted)
	return errors.Join(err, failed(a.summarize(&report.Fleet{Results: []*model.Result{result}})))
}

// summarize gives the workflow a summary and outputs, and nothing else.
func (p *program) summarize(fleet *report.Fleet) error {
	var summary strings.Builder
	if err := fleet.Write(&summary, "markdown", report.Options{}); err != nil {
		return err
	}
	outcome := fleet.Outcome()
	return p.job.Finish(summary.String(), []github.Output{
		{Name: "status", Value: string(outcome.Status)},
		{Name: "findings", Value: strconv.Itoa(outcome.Summary.Findings)},
		{Name: "blocking", Value: strconv.Itoa(outcome.Summary.Blocking)},
	})
}
