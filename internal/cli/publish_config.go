package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
)

// githubConfig holds the inputs about GitHub itself.
type githubConfig struct {
	token, login           string
	upload, comment, issue bool
	publishReach           bool
	name, matrix           string
}

func (c *githubConfig) flags(flags *pflag.FlagSet) {
	flags.StringVar(&c.token, "github-token", "", "token that reads the base and publishes the results (default: the job's token)")
	flags.StringVar(&c.login, "github-login", "", "account that a GitHub App's token posts as, such as my-app[bot]")
	flags.BoolVar(&c.upload, "upload-sarif", true, "upload the SARIF report to code scanning")
	flags.BoolVar(&c.comment, "comment", true, "keep one comment on the pull request")
	flags.BoolVar(&c.issue, "create-issue", false, "keep one tracking issue for the default branch")
	flags.BoolVar(&c.publishReach, "publish-reach", false, "in a public repository, show the model's account of how a flaw can be reached outside code scanning too")
	flags.StringVar(&c.name, "configuration", "", "name that this step's alerts, comment and issue are kept under (default: the workflow, job and matrix)")
	flags.StringVar(&c.matrix, "matrix", "", "values that tell the jobs of a matrix apart (default: the job's)")
}

// configuration tells one use of the Action from the others in its repository.
type configuration struct {
	// label is for people; key tells apart all that differs.
	label, key string
}

func (a *auditRun) configuration() configuration {
	c := &a.cfg.github
	name, matrix := cmp.Or(c.name, a.job.Name()), strings.Join(strings.Fields(c.matrix), " ")
	if c.name != "" || matrix == "null" {
		matrix = ""
	}
	audited := path.Join(a.checkout.prefix(), a.checkout.only)
	return configuration{label: strings.Trim(name+", "+audited, ", "), key: shortHash(name, matrix, audited)}
}

func (p *publisher) writeSARIF(w io.Writer, result *model.Result) error {
	return report.Write(w, "sarif", result, report.Options{Category: p.configuration.key})
}

func shortHash(parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%#v\n", part)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// commit gives the commit that is checked out, "" without git's folder, and "unknown" if that does not tell.
func (c *checkout) commit() string {
	folder := filepath.Join(c.repository, ".git")
	if _, err := os.Lstat(folder); err != nil {
		return ""
	}
	git, err := sandbox.OpenTree(folder)
	if err != nil {
		return "unknown"
	}
	defer git.Close()
	read := func(name string) string {
		data, _ := fs.ReadFile(git, name)
		return strings.TrimSpace(string(data))
	}
	head := read("HEAD")
	if ref, onBranch := strings.CutPrefix(head, "ref: "); onBranch {
		head = read(ref)
		for line := range strings.Lines(read("packed-refs")) {
			if sha, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
				head = cmp.Or(head, sha)
			}
		}
	}
	return cmp.Or(head, "unknown")
}
