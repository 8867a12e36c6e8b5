package cli

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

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

// deliverUnpublished writes the reports and the summary alone.
func (a *auditRun) deliverUnpublished(result *model.Result, outputs []output) error {
	err := a.writeReports(result, a.cfg.format, outputs, a.checkout.untrusted)
	return errors.Join(err, failed(a.summarize(&report.Fleet{Results: []*model.Result{result}})))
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

// finishJob gives the workflow its summary and outputs. sarifFile is "" when none was written.
func (p *program) finishJob(summary string, status model.Status, findings, blocking int, sarifFile string) error {
	outputs := []github.Output{
		{Name: "status", Value: string(status)},
		{Name: "findings", Value: strconv.Itoa(findings)},
		{Name: "blocking", Value: strconv.Itoa(blocking)},
	}
	if sarifFile != "" {
		// The container's absolute paths mean nothing to later steps.
		if relative, inside := relativeTo(p.job.Workspace(), sarifFile); inside {
			sarifFile = relative
		}
		outputs = append(outputs, github.Output{Name: "sarif-file", Value: filepath.ToSlash(sarifFile)})
	}
	return p.job.Finish(summary, outputs)
}

// summarize gives the workflow a summary and outputs, and nothing else.
func (p *program) summarize(fleet *report.Fleet) error {
	var summary strings.Builder
	if err := fleet.Write(&summary, "markdown", report.Options{}); err != nil {
		return err
	}
	outcome := fleet.Outcome()
	return p.finishJob(summary.String(), outcome.Status, outcome.Summary.Findings, outcome.Summary.Blocking, "")
}
