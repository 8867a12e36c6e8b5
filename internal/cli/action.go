package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	err := p.readInputs(cfg.inputs())
	for _, secret := range cfg.secrets() {
		p.job.Mask(secret)
	}
	if err != nil {
		return err
	}
	if workspace := p.job.Workspace(); workspace != "" {
		if err := os.Chdir(workspace); err != nil {
			return err
		}
	}
	if run := p.otherMode(cfg); run != nil {
		return run(ctx, cfg)
	}
	cfg.outputs = append(cfg.outputs, "sarif="+cfg.sarifFile)
	return p.scan(ctx, cfg)
}

// deliver publishes a result, and then writes the reports, so that they say how the publishing went.
func (a *auditRun) deliver(ctx context.Context, result *model.Result, outputs []output) error {
	secrets, publisher := a.cfg.secrets(), a.newPublisher()
	redact(result, secrets)
	if a.elsewhere() {
		return a.deliverUnpublished(publisher.forEveryone(result), outputs)
	}
	layers := publisher.publish(ctx, result)
	redact(&layers, secrets)
	result.Layers = append(result.Layers, layers...)

	others, err := a.writeSARIFFiles(outputs, func(w io.Writer) error { return publisher.writeSARIF(w, result) })
	shown := publisher.forEveryone(result)
	errs := []error{err, a.writeReports(shown, a.cfg.format, others, a.checkout.untrusted)}
	a.warnOfFailures(layers)
	return failed(errors.Join(append(errs, a.tellRunner(shown, a.cfg))...))
}

// writeSARIFFiles gives the outputs that are left. SARIF is written apart because nothing is withheld from it.
func (a *auditRun) writeSARIFFiles(outputs []output, render func(io.Writer) error) (others []output, err error) {
	for _, out := range outputs {
		if out.format == "sarif" {
			err = errors.Join(err, out.write(a.checkout.untrusted, render))
		} else {
			others = append(others, out)
		}
	}
	return others, err
}

func (p *program) warnOfFailures(layers []model.Layer) {
	for _, layer := range layers {
		if layer.Outcome == model.Failed {
			p.job.Annotate("warning", "agent-audit: "+layer.Name, report.Plain(layer.Detail), "", 0)
		}
	}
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
	p.annotate(report.Annotations(result))
	var summary strings.Builder
	if err := report.Write(&summary, "markdown", result, report.Options{}); err != nil {
		return err
	}
	return p.finishJob(summary.String(), result.Status, result.Summary.Findings, result.Summary.Blocking, cfg.sarifFile)
}

func (p *program) annotate(notes []report.Annotation) {
	for _, note := range notes {
		p.job.Annotate(note.Level, note.Title, note.Message, note.File, note.Line)
	}
}

func (p *program) finishJob(summary string, status model.Status, findings, blocking int, sarifFile string) error {
	// The container's absolute paths mean nothing to later steps.
	if relative, inside := relativeTo(p.job.Workspace(), sarifFile); inside {
		sarifFile = relative
	}
	return p.job.Finish(summary, []github.Output{
		{Name: "status", Value: string(status)},
		{Name: "findings", Value: strconv.Itoa(findings)},
		{Name: "blocking", Value: strconv.Itoa(blocking)},
		{Name: "sarif-file", Value: filepath.ToSlash(sarifFile)},
	})
}
