package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"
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

// mode gives what the Action does.
func (p *program) mode(name string) func(context.Context, *config) error {
	switch name {
	case "report":
		return p.reportMode
	case "review":
		return p.reviewMode
	case "migrate":
		return p.migrate
	}
	return p.scanMode
}

func (p *program) scanMode(ctx context.Context, cfg *config) error {
	cfg.outputs = append(cfg.outputs, "sarif="+cfg.sarifFile)
	return p.scan(ctx, cfg)
}

// reviewSARIF is not the audit's file, which an earlier step of the job may have written.
const reviewSARIF = "agent-audit-review.sarif"

func (p *program) reviewMode(ctx context.Context, cfg *config) error {
	cfg.sarifFile = cmp.Or(p.job.Input("sarif-file"), reviewSARIF)
	cfg.outputs = append(cfg.outputs, "sarif="+cfg.sarifFile)
	return p.review(ctx, cfg)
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
