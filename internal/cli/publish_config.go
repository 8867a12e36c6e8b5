package cli

import (
	"cmp"
	"path"
	"strings"

	"github.com/spf13/pflag"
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
