package cli

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/agent-audit/internal/lockfiles"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/policy/carry"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
)

var (
	//go:embed init_workflow.yml
	firstWorkflow string
	//go:embed init_policy.yml
	firstPolicy string
)

func (p *program) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [PATH]",
		Example: "  agent-audit init\n  agent-audit init ~/src/shop",
		Short:   "Write a first workflow and policy",
		Long: `Write a first workflow and policy at the root of the repository that holds PATH.
The policy carries over the ignores of osv-scanner, Trivy, cargo-audit and cargo-deny. No file is overwritten.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return p.setUp(append(args, ".")[0])
		},
	}
}

// setup is a repository that gets its first files.
type setup struct {
	*program
	root string
	tree fs.FS
}

func (p *program) setUp(target string) error {
	dir := realPath(target)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder", target)
	}
	root := cmp.Or(repositoryOf(dir, ""), dir)
	tree, err := sandbox.OpenTree(root)
	if err != nil {
		return failed(err)
	}
	defer tree.Close()
	s := setup{p, root, tree}
	return failed(errors.Join(s.writeWorkflow(), s.writePolicy()))
}

func (s setup) writeWorkflow() error {
	const name = ".github/workflows/agent-audit.yml"
	if s.keeps(name, ".github/workflows/agent-audit.yaml") {
		return nil
	}
	branches := "main, master"
	head, _ := policy.ReadText(s.tree, ".git/refs/remotes/origin/HEAD", 1<<10)
	if branch, known := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/remotes/origin/"); known {
		branches = strconv.Quote(branch)
	}
	return s.write(name, strings.Replace(firstWorkflow, "BRANCHES", branches, 1), "for pull requests, a daily scan and pushes to "+branches)
}

func (s setup) writePolicy() error {
	found := carry.Ignores(s.tree, lockfiles.IsDependencyFile)
	for _, left := range found.Left {
		s.say("Not carried over: %s", left)
	}
	ignores, err := policy.FormatIgnores(found.Ignores)
	if err != nil {
		return err
	}
	detail := "with the default rules"
	if len(found.Ignores) > 0 {
		detail = fmt.Sprintf("with the ignores of %s (%d)", strings.Join(found.Files, ", "), len(found.Ignores))
	}
	if !s.keeps(policy.FileNames...) {
		return s.write(policy.FileNames[0], firstPolicy+ignores, detail)
	}
	if len(found.Ignores) > 0 {
		s.say("A new policy would have these ignores, from %s:", strings.Join(found.Files, ", "))
		fmt.Fprint(s.stdout, ignores)
	}
	return nil
}

// keeps reports, also to the user, whether one of the files is there already.
func (s setup) keeps(names ...string) bool {
	at := slices.IndexFunc(names, func(name string) bool {
		_, err := fs.Lstat(s.tree, name)
		return err == nil
	})
	if at >= 0 {
		s.say("Kept %s", names[at])
	}
	return at >= 0
}

func (s setup) write(name, content, detail string) error {
	err := sandbox.WriteBelow(s.root, name, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, sandbox.Cause(err))
	}
	s.say("Wrote %s, %s", name, detail)
	return nil
}

func (s setup) say(format string, args ...any) {
	fmt.Fprintln(s.stdout, report.Plain(fmt.Sprintf(format, args...)))
}
