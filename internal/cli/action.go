package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

// inputs declares every input of the Action.
func (c *config) inputs() *pflag.FlagSet {
	flags := pflag.NewFlagSet("inputs", pflag.ContinueOnError)
	flags.SortFlags = false
	c.actionFlags(flags)
	c.scanFlags(flags)
	return flags
}

func (p *program) runAction(ctx context.Context) error {
	cfg := &config{}
	if err := p.readInputs(cfg.inputs()); err != nil {
		return err
	}
	if workspace := p.job.Workspace(); workspace != "" {
		if err := os.Chdir(workspace); err != nil {
			return err
		}
	}
	cfg.outputs = append(cfg.outputs, "sarif="+cfg.sarifFile)
	result, err := p.scan(ctx, cfg)
	if result == nil {
		return err
	}
	return errors.Join(err, failed(p.tellRunner(result, cfg)))
}

// readInputs sets each flag from the input of its name. A repeatable flag takes one value a line.
func (p *program) readInputs(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		values := []string{p.job.Input(flag.Name)}
		if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			values = strings.Split(values[0], "\n")
		}
		for _, value := range values {
			if value = strings.TrimSpace(value); value == "" {
				continue
			}
			if err := flag.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("input %s: %w", flag.Name, err))
			}
			flag.Changed = true
		}
	})
	return errors.Join(errs...)
}

// tellRunner gives the workflow its annotations, summary and outputs.
func (p *program) tellRunner(result *model.Result, cfg *config) error {
	for _, note := range report.Annotations(result) {
		p.job.Annotate(note.Level, note.Title, note.Message, note.File, note.Line)
	}
	var summary strings.Builder
	if err := report.Write(&summary, "markdown", result, report.Options{}); err != nil {
		return err
	}
	// The container's absolute paths mean nothing to later steps.
	sarifFile := cfg.sarifFile
	if relative, inside := relativeTo(p.job.Workspace(), sarifFile); inside {
		sarifFile = relative
	}
	return p.job.Finish(summary.String(), []github.Output{
		{Name: "status", Value: string(result.Status)},
		{Name: "findings", Value: strconv.Itoa(result.Summary.Findings)},
		{Name: "blocking", Value: strconv.Itoa(result.Summary.Blocking)},
		{Name: "sarif-file", Value: filepath.ToSlash(sarifFile)},
	})
}
