package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/model"
)

// migrateTimeout replaces the default of --agent-timeout, which the checks' time counts against.
const migrateTimeout = time.Hour

// migrateConfig is what the user chose for a migration.
type migrateConfig struct {
	pkg, goal         string
	out, resume, fork string
	until             string
	check             string
	checkTimeout      time.Duration
	checkRetries      int
	// given tells which flags the user set.
	given func(flag string) bool
}

// flags starts each description with lead, since the Action's inputs are those of all modes.
func (c *migrateConfig) flags(flags *pflag.FlagSet, lead string) {
	c.given = flags.Changed
	flags.StringVar(&c.pkg, "package", "", lead+"the upgrade, as `NAME[@VERSION]`, where VERSION may be the start of one")
	flags.StringVar(&c.goal, "goal", "", lead+"what to do, in `words`; beside package or fork, further wishes")
	flags.StringVar(&c.out, "out", "", lead+"a new or empty `folder` for the plan, the patches and the conversation (default: a new one in the cache folder; the Action has none)")
	flags.StringVar(&c.check, "check", "", lead+"shell `command` that installs and tests, run after each step in a scratch copy")
	flags.DurationVar(&c.checkTimeout, "check-timeout", 10*time.Minute, lead+"time limit of one check")
	flags.IntVar(&c.checkRetries, "check-retries", 3, lead+"how often a step's failed check goes back to the model")
	phases := []string{string(model.Research), string(model.Planning), string(model.Execute)}
	choiceVar(flags, &c.until, "until", string(model.Execute), phases, lead+"last phase to run")
	flags.StringVar(&c.resume, "resume", "", lead+"go on with the migration in this output `folder`")
	flags.StringVar(&c.fork, "fork", "", lead+"go on with a copy of the migration in this output `folder`")
}

func (p *program) migrateCommand() *cobra.Command {
	cfg := &config{path: "."}
	command := &cobra.Command{
		Use:   "migrate [PATH]",
		Short: "Have a model turn a breaking upgrade into patches",
		Long: `Have a model turn a breaking upgrade, or another goal, into patches for git am.
This sends source code to the model. The checkout is not changed.

Exit codes: 0 done, 1 a step fails its check, 2 bad usage, 3 stopped early or no model.`,
		Example: `  agent-audit migrate --package express@5 --check "npm install && npm test" --out ../express-5
  agent-audit migrate --goal "convert src/ to TypeScript" --until plan --out ../typescript
  agent-audit migrate --resume ../typescript`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				cfg.path = args[0]
			}
			return p.migrate(command.Context(), cfg)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	cfg.migrate.flags(flags, "")
	cfg.outputFlags(flags, migrationFormats)
	cfg.graphFlags(flags)
	cfg.advisoryFlags(flags)
	cfg.agent.flags(flags)
	flags.Lookup("agent-timeout").DefValue = migrateTimeout.String()
	flags.Lookup("agent-log").Usage = "`file` for the log of the model's tool calls (default: agent-log.jsonl in the output folder)"
	return command
}

var migrationFormats = []string{"text", "markdown", "json"}

func (c *migrateConfig) validate(inAction bool) error {
	switch {
	case cmp.Or(c.pkg, c.goal, c.resume, c.fork) == "":
		return errors.New("say what to migrate with --package or --goal, or go on with --resume or --fork")
	case c.resume != "" && c.fork != "":
		return errors.New("choose one of --resume and --fork")
	case c.resume != "" && c.out != "" && realPath(c.out) != realPath(c.resume):
		return errors.New("--resume writes to the folder that it names; use --fork to go on in another")
	case inAction && cmp.Or(c.out, c.resume) == "":
		return errors.New("mode migrate needs the input out, a folder that later steps can read")
	case c.checkTimeout <= 0 || c.checkRetries < 0:
		return errors.New("--check-timeout must be above zero, and --check-retries not below")
	}
	return nil
}

// checkInstalls refuses a check that could never pass once the manifest asks for a new version, before any money is spent.
func (c *migrateConfig) checkInstalls() error {
	frozen := regexp.MustCompile(`^\s*(npm ci\b|(pnpm|yarn|bun|uv|cargo) [^&;|\n]*--(frozen|immutable|locked)\b[\w-]*)`)
	if found := frozen.FindStringSubmatch(c.check); found != nil {
		return fmt.Errorf("--check begins with %q, which holds to the old lockfile; begin with a command that may update it, such as npm install", found[1])
	}
	return nil
}
