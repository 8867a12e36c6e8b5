// Command eval scores a model's triage on labelled cases. Arguments after -- go to agent-audit scan.
package main

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/org/agent-audit/internal/cli"
	"github.com/org/agent-audit/internal/model"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("eval", flag.ExitOnError)
	folder := flags.String("cases", "", "`folder` of *.txtar pairs (default: the built-in ones)")
	pattern := flags.String("run", "*", "`glob` of the cases to run")
	_ = flags.Parse(args) // it exits on an error
	dir, _ := fs.Sub(builtIn, "cases")
	if *folder != "" {
		dir = os.DirFS(*folder)
	}
	cases, err := loadCases(dir, *pattern)
	if err != nil {
		return err
	}
	var total score
	for _, c := range cases {
		triage, spend, err := scan(ctx, c, flags.Args())
		if err = errors.Join(err, ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		total.add(c.label, triage.Verdict, spend)
		fmt.Fprintf(out, "%-32s %-12s $%.4f", c.name, triage.Verdict, spend.Dollars)
		if triage.Verdict != c.label {
			fmt.Fprintf(out, "  MISS %q", triage.Reason)
		}
		fmt.Fprintln(out)
	}
	total.print(out)
	return nil
}

// scan audits a case in a folder whose name says nothing, with a cache of its own.
func scan(ctx context.Context, c labelled, extra []string) (triage model.Triage, spend model.Spend, err error) {
	dir, err := os.MkdirTemp("", "project-")
	if err != nil {
		return triage, spend, err
	}
	defer os.RemoveAll(dir)
	if err := c.write(dir); err != nil {
		return triage, spend, err
	}
	var stdout, stderr bytes.Buffer
	cli.Run(ctx, append([]string{
		"scan", filepath.Join(dir, "app"), "--agent", "--agent-max-dollars=0.50", "--offline", "--format=json",
		"--db", filepath.Join(dir, "db"), "--cache-dir", filepath.Join(dir, "cache"),
	}, extra...), &stdout, &stderr)
	var result model.Result
	switch {
	case json.Unmarshal(stdout.Bytes(), &result) != nil:
		return triage, spend, fmt.Errorf("the scan gave no result: %s", &stderr)
	case len(result.Findings) != 1:
		return triage, spend, fmt.Errorf("a case must have one finding, not %d; problems: %v", len(result.Findings), result.Problems)
	case result.Spend == nil:
		return triage, spend, fmt.Errorf("the agent did not run: %v", result.Layers)
	}
	return result.Findings[0].Triage, *result.Spend, nil
}
