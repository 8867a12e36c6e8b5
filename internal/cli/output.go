package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
)

// output is a report that goes to a file.
type output struct{ format, file string }

func parseOutputs(specs []string) ([]output, error) {
	var outputs []output
	for _, spec := range specs {
		format, file, _ := strings.Cut(spec, "=")
		if file == "" {
			return nil, fmt.Errorf("--output %q is not FORMAT=FILE", spec)
		}
		format, err := choose(format, report.Formats())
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

// screen gives the options that suit standard output.
func (p *program) screen() report.Options {
	width, isTerminal := terminalWidth(p.stdout)
	return report.Options{Width: width, Color: isTerminal && os.Getenv("NO_COLOR") == ""}
}

// writeFile replaces a file in one step. Below the untrusted folder no link is followed out of it;
// elsewhere a link is the user's own and stays, and a device or pipe is written to as it is.
func writeFile(name, untrusted string, write func(io.Writer) error) error {
	if relative, inside := enters(untrusted, name); inside {
		return sandbox.WriteBelow(untrusted, relative, write)
	}
	if info, err := os.Lstat(name); (err != nil || info.Mode().IsRegular()) && !isDescriptor(name) {
		return sandbox.WriteFile(name, write)
	}
	if target, ok := linkedFile(name); ok {
		return writeFile(target, untrusted, write)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// isDescriptor reports whether a path names an open file, as /dev/stdout's target does. Its holder would miss a replacement.
func isDescriptor(name string) bool {
	dir := realPath(filepath.Dir(name))
	return dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/")
}

// linkedFile gives the next step from a link that ends at a regular file.
func linkedFile(name string) (target string, ok bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || isDescriptor(name) {
		return "", false
	}
	target, err := os.Readlink(name)
	if !filepath.IsAbs(target) {
		target = filepath.Join(realPath(filepath.Dir(name)), target)
	}
	return target, err == nil
}

// openLog is writeFile for lines that must be on disk as they come, so that a killed run leaves them.
func openLog(name, untrusted string, keep bool) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND
	relative, inside := enters(untrusted, name)
	info, err := os.Lstat(name)
	switch regular := err == nil && info.Mode().IsRegular(); {
	case err == nil && !regular && !inside:
		if !keep {
			return os.OpenFile(name, flags|os.O_CREATE|os.O_TRUNC, 0o644)
		}
		return os.OpenFile(name, flags|os.O_CREATE, 0o644)
	case !regular || !keep:
		if err := writeFile(name, untrusted, func(io.Writer) error { return nil }); err != nil {
			return nil, err
		}
	}
	if !inside {
		return os.OpenFile(name, flags, 0)
	}
	root, err := os.OpenRoot(untrusted)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(relative, flags, 0)
}

// enters gives the rest of a path from where it first enters dir, with no link inside dir resolved.
func enters(dir, name string) (relative string, inside bool) {
	name, _ = filepath.Abs(name)
	parent := filepath.Dir(name)
	if dir == "" || parent == name {
		return "", false
	}
	if relative, inside = enters(dir, parent); !inside {
		relative, inside = relativeTo(dir, realPath(parent))
	}
	return filepath.Join(relative, filepath.Base(name)), inside
}

func terminalWidth(w io.Writer) (width int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return max(width, 0), err == nil
}

// progress shows what is under way on a terminal's last line; "" clears it.
func (p *program) progress(activity string) {
	if _, isTerminal := terminalWidth(p.stderr); isTerminal {
		fmt.Fprint(p.stderr, "\r\x1b[K", activity)
	}
}
