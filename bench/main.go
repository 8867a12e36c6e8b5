// Command bench times agent-audit and its peers on the same inputs and prints Markdown tables.
// docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// group is a set of rows that share their inputs.
type group struct {
	name string
	run  func(*bench)
}

// targets are the rows that have one.
var targets = []group{
	{"lockfiles", (*bench).lockfiles}, {"corpus", (*bench).wholeCorpus}, {"cargo", (*bench).cargo},
	{"index", (*bench).index}, {"api", (*bench).api}, {"maven", (*bench).maven}, {"native", (*bench).native},
	{"usage", (*bench).usage}, {"untouched", (*bench).untouched}, {"scaling", (*bench).scaling},
}

// others are timed on a project of the user's choice.
var others = []group{
	{"start", (*bench).start}, {"formats", (*bench).formats}, {"report", (*bench).report}, {"why", (*bench).why},
	{"base", (*bench).base}, {"plan", (*bench).plan}, {"action", (*bench).action},
}

func names(groups []group) (list []string) {
	for _, g := range groups {
		list = append(list, g.name)
	}
	return list
}

// bench holds the settings. It stands in for a test, so that the tests' loopback servers can be used.
type bench struct {
	testing.TB
	data, peers, program, projectDir, work string
	rows                                   []string
	runs, slowRuns                         int
	keep, verbose, failed                  bool

	cleanups []func()
	services *services
	copied   *project
}

func main() {
	b := &bench{}
	if err := b.readFlags(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	b.attempt("Set-up", func() {
		b.prepare()
		b.table(targets, "Work", "agent-audit", "Compared with", "Ratio", "Target", "Result")
		b.table(others, "Work on "+filepath.Base(b.projectDir), "Time", "Peak memory", "Count", "Against a JSON scan")
	})
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	if b.failed {
		os.Exit(1)
	}
}

func (b *bench) readFlags() error {
	known := names(slices.Concat(targets, others))
	flag.StringVar(&b.data, "shared", os.Getenv("AGENT_AUDIT_SHARED"), "`folder` that holds corpus/ and advisories/ (default: AGENT_AUDIT_SHARED)")
	flag.StringVar(&b.peers, "peers", os.Getenv("AGENT_AUDIT_PEERS"), "`folder` that holds trivy-offline and osv-scanner (default: AGENT_AUDIT_PEERS)")
	flag.StringVar(&b.projectDir, "project", "", "`folder` of a project with findings, for the second table")
	flag.StringVar(&b.program, "program", "", "agent-audit `binary` to time (default: build this tree)")
	flag.IntVar(&b.runs, "runs", 7, "timed runs of each command")
	flag.IntVar(&b.slowRuns, "slow-runs", 3, "timed runs where a command takes seconds")
	flag.BoolVar(&b.keep, "keep", false, "keep the generated inputs")
	flag.BoolVar(&b.verbose, "v", false, "log each command with its wall and processor time")
	rows := flag.String("rows", "", "groups of rows to run, of "+strings.Join(known, ",")+" (default: all)")
	flag.Parse()
	switch {
	case *rows != "":
		b.rows = strings.Split(*rows, ",")
	case b.projectDir != "":
		b.rows = known
	default:
		b.rows = names(targets)
	}
	for _, row := range b.rows {
		switch {
		case !slices.Contains(known, row):
			return fmt.Errorf("no rows are called %q; choose from %s", row, strings.Join(known, ","))
		case b.projectDir == "" && slices.Contains(names(others), row):
			return fmt.Errorf("the %s rows need -project", row)
		case b.peers == "" && slices.Contains([]string{"lockfiles", "corpus", "index"}, row):
			return fmt.Errorf("the %s rows need -peers", row)
		}
	}
	if b.data == "" || min(b.runs, b.slowRuns) < 1 || flag.NArg() > 0 {
		return errors.New("give -shared, at least one run and no arguments; -h lists the flags")
	}
	return nil
}

// table runs those of the groups that were chosen, and prints their rows as Markdown.
func (b *bench) table(groups []group, columns ...string) {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !slices.Contains(b.rows, g.name) })
	if len(groups) == 0 {
		return
	}
	printRow(columns...)
	fmt.Println("|" + strings.Repeat("---|", len(columns)))
	for _, g := range groups {
		b.attempt(g.name, func() { g.run(b) })
	}
	fmt.Println()
}

func (b *bench) prepare() {
	b.data, b.peers, b.projectDir = must(filepath.Abs(b.data)), must(filepath.Abs(b.peers)), must(filepath.Abs(b.projectDir))
	b.work = must(os.MkdirTemp("", "agent-audit-bench-"))
	if b.keep {
		fmt.Fprintln(os.Stderr, "inputs are kept in", b.work)
	} else {
		b.Cleanup(func() { _ = os.RemoveAll(b.work) })
	}
	if b.program == "" {
		b.program = filepath.Join(b.work, "agent-audit")
		setUp(testkit.Root(), "go", "build", "-o", b.program, ".")
	}
	b.program = must(filepath.Abs(b.program))
}

// failure ends the rows that are being measured; the others still run.
type failure struct{ error }

func (b *bench) attempt(work string, measure func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			b.failed = true
			fmt.Fprintf(os.Stderr, "%s: %v\n", work, cause.error)
			printRow(work, "**not measured**")
		default:
			panic(cause)
		}
	}()
	measure()
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

// setUp runs a command that is not timed.
func setUp(dir string, args ...string) string {
	command := exec.Command(args[0], args[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	expect(err == nil, "%s: %v: %s", args, err, output)
	return strings.TrimSpace(string(output))
}

func (b *bench) Helper()           {}
func (b *bench) Cleanup(f func())  { b.cleanups = append(b.cleanups, f) }
func (b *bench) Fatal(args ...any) { expect(false, "%s", fmt.Sprint(args...)) }
func (b *bench) TempDir() string   { return must(os.MkdirTemp(b.work, "")) }

func (b *bench) cache() string             { return filepath.Join(b.work, "cache") }
func (b *bench) advisories() string        { return filepath.Join(b.data, "advisories") }
func (b *bench) corpus(name string) string { return filepath.Join(b.data, "corpus", name) }
