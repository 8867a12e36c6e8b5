package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/claude"
	"github.com/org/agent-audit/internal/agent/tools"
)

// agentConfig is what the user chose for every job of the model.
type agentConfig struct {
	on            bool
	keyWithheld   bool
	endpoint      claude.Config
	model, effort string
	limits        agent.Limits
	price         *agent.Price
	tools         []string
	log           string
	// keepLog adds to the log of an earlier run.
	keepLog bool
}

// The runner passes an input that was left out as its default. With noKey as that default, an empty
// key is known to be a secret that the job was not given, as on a pull request of a fork or Dependabot.
const (
	keyInput = "anthropic-api-key"
	noKey    = "none"
)

// enabled is not swayed by a key lying in the environment, which is no consent to send source away.
func (c *agentConfig) enabled() bool { return c.on || c.endpoint.APIKey != "" || c.keyWithheld }

// consent turns the agent on for a job that is nothing without it. A key that was withheld leaves it off, to be reported as such.
func (c *agentConfig) consent() { c.on = c.on || !c.keyWithheld }

func (c *agentConfig) scanFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&c.on, "agent", false, "have a model judge which findings matter; this sends source code to it")
	c.flags(flags)
}

func (c *agentConfig) actionFlags(flags *pflag.FlagSet) {
	flags.Func(keyInput, "key for the model; turns the agent on", func(key string) error {
		if key != noKey {
			c.endpoint.APIKey = key
		}
		return nil
	})
	key, passed := os.LookupEnv("INPUT_" + strings.ToUpper(keyInput))
	c.keyWithheld = passed && strings.TrimSpace(key) == ""
}

func (c *agentConfig) flags(flags *pflag.FlagSet) {
	flags.StringVar(&c.model, "agent-model", "", "`id` of the model (default: "+agent.DefaultModel+")")
	choiceVar(flags, &c.effort, "agent-effort", agent.DefaultEffort, []string{"low", "medium", "high", "xhigh", "max", "auto"}, "how hard the model thinks")
	choiceVar(flags, &c.endpoint.Provider, "agent-provider", "anthropic", claude.Providers, "who serves the model")
	addressVar(flags, &c.endpoint.BaseURL, "agent-url", "", "address of the model's API (default: ANTHROPIC_BASE_URL, else the provider's)")
	flags.Float64Var(&c.limits.Dollars, "agent-max-dollars", 2, "most `dollars` that a run may spend on the model")
	flags.IntVar(&c.limits.Tokens, "agent-max-tokens", 10_000_000, "most tokens of a run, cached ones included")
	flags.IntVar(&c.limits.Turns, "agent-max-turns", 500, "most requests to the model in a run")
	flags.DurationVar(&c.limits.Time, "agent-timeout", 10*time.Minute, "deadline that the model's conversations share")
	flags.Func("agent-price", "dollars for a million tokens, as `INPUT,OUTPUT` (default: the model's list price)", func(text string) (err error) {
		c.price, err = agent.ParsePrice(text)
		return err
	})
	flags.StringArrayVar(&c.tools, "agent-tools", nil, "give the model only these `tools`, of "+strings.Join(tools.Names, ", ")+"; repeatable")
	flags.StringVar(&c.log, "agent-log", "", "`file` for the log of the model's tool calls (default: agent-log.jsonl in the cache folder)")
}

func (c *agentConfig) check() error {
	limits := c.limits
	if valid := limits.Dollars > 0 && limits.Tokens > 0 && limits.Turns > 0 && limits.Time > 0; c.enabled() && !valid {
		return errors.New("--agent-max-dollars, --agent-max-tokens, --agent-max-turns and --agent-timeout must be above zero")
	}
	if c.endpoint.APIKey != "" && c.endpoint.Provider != "anthropic" {
		return fmt.Errorf("the input anthropic-api-key is not for the provider %s", c.endpoint.Provider)
	}
	_, err := c.withheldTools()
	return err
}

func (c *agentConfig) withheldTools() ([]string, error) {
	withheld, err := tools.Withheld(strings.Fields(strings.ReplaceAll(strings.Join(c.tools, " "), ",", " ")))
	if err != nil {
		return nil, fmt.Errorf("--agent-tools: %w", err)
	}
	return withheld, nil
}
