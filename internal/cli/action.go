package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// inputs declares every input of the Action.
func (c *config) inputs() *pflag.FlagSet {
	flags := pflag.NewFlagSet("inputs", pflag.ContinueOnError)
	flags.SortFlags = false
	c.actionFlags(flags)
	c.scanFlags(flags)
	return flags
}

func (p *program) runAction(ctx context.Context) error {
	cfg := &config{}
	err := p.readInputs(cfg.inputs())
	for _, secret := range cfg.secrets() {
		p.job.Mask(secret)
	}
	if err != nil {
		return err
	}
	if workspace := p.job.Workspace(); workspace != "" {
		if err := os.Chdir(workspace); err != nil {
			return err
		}
	}
	return p.mode(cfg.mode.name)(ctx, cfg)
}

// readInputs sets each flag from the input of its name. A repeatable flag takes one value a line.
func (p *program) readInputs(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		values := []string{p.job.Input(flag.Name)}
		if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			values = strings.Split(values[0], "\n")
		}
		for _, value := range values {
			if value = strings.TrimSpace(value); value == "" {
				continue
			}
			if err := flag.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("input %s: %w", flag.Name, err))
			}
			flag.Changed = true
		}
	})
	return errors.Join(errs...)
}
