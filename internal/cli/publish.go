package cli

import "github.com/spf13/pflag"

// githubConfig holds the inputs about GitHub itself.
type githubConfig struct {
	token string
}

func (c *githubConfig) flags(flags *pflag.FlagSet) {
	flags.StringVar(&c.token, "github-token", "", "token that reads the base and publishes the results (default: the job's token)")
}
