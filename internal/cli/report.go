package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
)

const maxResultSize = 1 << 30

func (p *program) reportCommand() *cobra.Command {
	cfg := &config{}
	command := &cobra.Command{
		Use:   "report FILE...",
		Short: "Render a saved JSON result, or merge several into one view",
		Long: `Render a saved JSON result as its scan did, or merge several into one view across repositories.
Each FILE is a result, a merged result, a folder of them or a glob. The exit code is that of the worst status.`,
		Example: "  agent-audit report audit.json --format sarif\n  agent-audit report results --output json=fleet.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := p.report(cfg, args, "")
			return err
		},
	}
	command.Flags().SortFlags = false
	cfg.outputFlags(command.Flags(), report.Formats())
	command.Flags().BoolVar(&cfg.allowIncomplete, "allow-incomplete", false, "let the gates alone decide the exit code of an incomplete report")
	return command
}

// report reads saved results, writes the reports and sets the exit code. Like scan, it gives what it
// read even when a report could not be written.
func (p *program) report(cfg *config, sources []string, untrusted string) (*report.Fleet, error) {
	outputs, err := cfg.parseOutputs(report.Formats())
	if err != nil {
		return nil, err
	}
	fleet := readResults(sources, outputs)
	for _, out := range append(outputs, output{format: cfg.format}) {
		if err := fleet.Check(out.format); err != nil {
			return nil, err
		}
	}
	p.exit = exitCode(fleet.Outcome(), cfg.allowIncomplete)
	if len(fleet.Results) == 0 {
		p.exit = exitIncomplete
	}
	return fleet, p.writeRendered(fleet.Write, cfg.format, outputs, untrusted)
}

func readResults(sources []string, outputs []output) *report.Fleet {
	fleet := &report.Fleet{}
	note := func(name string, err error) {
		if err != nil {
			fleet.Problems = append(fleet.Problems, model.Problem{Path: filepath.ToSlash(name), Message: sandbox.Cause(err).Error()})
		}
	}
	for _, source := range sources {
		names, err := resultFiles(source, outputs)
		note(source, err)
		for _, name := range names {
			note(name, readResult(fleet, name))
		}
	}
	return fleet
}

// resultFiles gives the files that a name, folder or glob stands for. A search passes over this
// run's own outputs, which would bring back the results of the run before.
func resultFiles(source string, outputs []output) ([]string, error) {
	dir, pattern := source, "**/*.[jJ][sS][oO][nN]"
	info, err := os.Stat(source)
	if err != nil {
		dir, pattern = doublestar.SplitPattern(filepath.ToSlash(source))
	} else if !info.IsDir() {
		return []string{source}, nil
	}
	found, globErr := doublestar.Glob(sandbox.Host(dir), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	var names []string
	for _, name := range slices.Sorted(slices.Values(found)) {
		name = filepath.Join(dir, name)
		if !slices.ContainsFunc(outputs, func(out output) bool { return realPath(out.file) == realPath(name) }) {
			names = append(names, name)
		}
	}
	switch {
	case globErr != nil || len(names) > 0:
		return names, globErr
	case err == nil:
		return nil, errors.New("the folder holds no JSON file")
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("no such file")
	}
	return nil, err
}

func readResult(fleet *report.Fleet, name string) error {
	data, err := sandbox.ReadFile(sandbox.Host(filepath.Dir(name)), filepath.Base(name), maxResultSize)
	if err != nil {
		return err
	}
	if len(data) == 0 {
		return errors.New("the file is empty: its scan left no result")
	}
	if data, err = sandbox.Text(data); err != nil {
		return err
	}
	return fleet.Add(data)
}
