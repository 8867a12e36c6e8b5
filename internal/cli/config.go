package cli

import (
	"fmt"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/policy"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/report"
)

// config is all that the user chose. Each setting is declared once, as a flag; the Action's inputs
// and the manual's table are made from the flags.
type config struct {
	path    string
	format  string
	outputs []string

	base            string
	failOn          string
	allowIncomplete bool
	outdated        bool
	exclude         []string
	orgPolicy       string

	db       string
	offline  bool
	osvURL   string
	kevURL   string
	epssURL  string
	cacheDir string

	registries registry.Options
	native     nativeConfig
	agent      agentConfig

	mode    modeConfig
	migrate migrateConfig

	sarifFile string
	github    githubConfig
}

func (c *config) outputFlags(flags *pflag.FlagSet, formats []string) {
	choiceVar(flags, &c.format, "format", "text", formats, "format of standard output")
	flags.StringArrayVar(&c.outputs, "output", nil, "also write a report, given as `FORMAT=FILE`; repeatable")
}

func (c *config) cacheFlag(flags *pflag.FlagSet) {
	flags.StringVar(&c.cacheDir, "cache-dir", "", "`folder` for all caches, outside the checkout (default: the user's cache folder)")
}

// graphFlags shape how dependency graphs are found.
func (c *config) graphFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&c.exclude, "exclude", nil, "leave out the files and folders that match `GLOB`; repeatable")
	flags.StringVar(&c.orgPolicy, "org-policy", "", "an organisation's policy `file`, layered beneath the repository's")
	flags.BoolVar(&c.offline, "offline", false, "ask no advisory service, feed or registry, and run no native tool")
	c.cacheFlag(flags)
	c.registryFlags(flags)
}

func (c *config) advisoryFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.db, "db", "", "take advisories from this `folder` of OSV exports or records, not from the API")
	addressVar(flags, &c.osvURL, "osv-url", advisory.DefaultAPI, "address of the OSV API")
}

func (c *config) scanFlags(flags *pflag.FlagSet) {
	c.outputFlags(flags, report.Formats())
	choiceVar(flags, &c.failOn, "fail-on", "", policy.Thresholds, "lowest severity that blocks (default: the policy's, else high)")
	flags.StringVar(&c.base, "base", "", "compare with this git `revision`, so that only what is new can fail (default: in the Action, the base of the pull request or merge group)")
	flags.BoolVar(&c.allowIncomplete, "allow-incomplete", false, "let the gate alone decide the exit code of an incomplete audit")
	flags.BoolVar(&c.outdated, "outdated", true, "ask the registries for newer versions of direct dependencies")
	c.graphFlags(flags)
	c.advisoryFlags(flags)
	c.feedFlags(flags)
	c.native.flags(flags)
	c.agent.scanFlags(flags)
}

// actionFlags are the inputs that the command line has no flag for.
func (c *config) actionFlags(flags *pflag.FlagSet) {
	c.mode.flags(flags)
	flags.StringVar(&c.path, "path", ".", "folder or file to audit, relative to the workspace")
	flags.StringVar(&c.sarifFile, "sarif-file", "agent-audit.sarif", "where to write the SARIF report")
	c.github.flags(flags)
	c.agent.actionFlags(flags)
	c.migrate.flags(flags, "mode migrate: ")
}

func (c *config) checkExcludes() error {
	for _, pattern := range c.exclude {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("--exclude %q is not a valid glob", pattern)
		}
	}
	return nil
}
