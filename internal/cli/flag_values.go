package cli

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// checked is a string flag that refuses bad values as they are set.
type checked struct {
	target *string
	kind   string
	clean  func(string) (string, error)
}

func (c checked) String() string { return *c.target }

func (c checked) Type() string { return c.kind }

func (c checked) Set(text string) (err error) {
	*c.target, err = c.clean(text)
	return err
}

// choice is a flag with a fixed set of values.
type choice struct {
	checked
	choices []string
}

func choiceVar(flags *pflag.FlagSet, target *string, name, initial string, choices []string, usage string) {
	*target = initial
	flags.Var(choice{checked{target, "string", func(text string) (string, error) { return choose(text, choices) }}, choices},
		name, usage+": "+strings.Join(choices, ", "))
}

func choose(text string, choices []string) (string, error) {
	if text = strings.ToLower(text); !slices.Contains(choices, text) {
		return "", fmt.Errorf("choose one of %s", strings.Join(choices, ", "))
	}
	return text, nil
}

func addressVar(flags *pflag.FlagSet, target *string, name, initial, usage string) {
	*target = initial
	flags.Var(checked{target, "URL", cleanAddress}, name, usage)
}

func cleanAddress(text string) (string, error) {
	if address, err := url.Parse(text); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", errors.New("give an http or https address")
	}
	return strings.TrimSuffix(text, "/"), nil
}
