package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
)

// output is a report that goes to a file.
type output struct{ format, file string }

// parseOutputs also checks the format of standard output, since the Action's input accepts those of every mode.
func (c *config) parseOutputs(formats []string) ([]output, error) {
	if _, err := choose(c.format, formats); err != nil {
		return nil, fmt.Errorf("--format %s: %w", c.format, err)
	}
	var outputs []output
	for _, spec := range c.outputs {
		format, file, _ := strings.Cut(spec, "=")
		if file == "" {
			return nil, fmt.Errorf("--output %q is not FORMAT=FILE", spec)
		}
		format, err := choose(format, formats)
		if err != nil {
			return nil, fmt.Errorf("--output %q: %w", spec, err)
		}
		outputs = append(outputs, output{format, file})
	}
	return outputs, nil
}

func (p *program) writeReports(result *model.Result, format string, outputs []output, untrusted string) error {
	render := func(w io.Writer, format string, opts report.Options) error {
		return report.Write(w, format, result, opts)
	}
	return p.writeRendered(render, format, outputs, untrusted)
}

// writeRendered writes every report that it can, files first, since a reader may close standard output early.
func (p *program) writeRendered(render func(io.Writer, string, report.Options) error, format string, outputs []output, untrusted string) error {
	write := func(w io.Writer, format string, opts report.Options) error {
		err := render(w, format, opts)
		// The file is still replaced, or an earlier run's statements would pass for this one's.
		if errors.Is(err, report.ErrNoStatement) {
			fmt.Fprintln(p.stderr, "agent-audit:", err)
			return nil
		}
		return err
	}
	var errs []error
	for _, out := range outputs {
		errs = append(errs, out.write(untrusted, func(w io.Writer) error { return write(w, out.format, report.Options{}) }))
	}
	buffered := bufio.NewWriterSize(p.stdout, 64<<10)
	return failed(errors.Join(append(errs, cmp.Or(write(buffered, format, p.screen()), buffered.Flush()))...))
}

func (o output) write(untrusted string, render func(io.Writer) error) error {
	if err := writeFile(o.file, untrusted, render); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.file, sandbox.Cause(err))
	}
	return nil
}
