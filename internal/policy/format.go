package policy

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// FormatIgnores gives a policy's ignore key with its list, or nothing for no ignores.
func FormatIgnores(ignores []Ignore) (string, error) {
	if len(ignores) == 0 {
		return "", nil
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.DefaultSeqIndent()
	if err := encoder.Encode(map[string][]Ignore{"ignore": ignores}); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

// Check says why a policy could not hold the ignore.
func (i *Ignore) Check() error {
	text, err := FormatIgnores([]Ignore{*i})
	if err != nil {
		return err
	}
	return new(Policy).parse(&origin{}, []byte(text))
}
