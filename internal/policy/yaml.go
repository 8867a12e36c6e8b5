package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/document"
)

// maxValue bounds what aliases can multiply.
const maxValue = 4096

// ParseYAML gives the one document of a file, or nil when it has none.
func ParseYAML(text []byte) (root *yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
			return nil, document.Errorf(syntax.Mark.Line, "invalid YAML: %s%s", syntax.Message, unseenCause(text))
		}
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case len(next.Content) == 0 || isNull(next.Content[0]):
		case root != nil:
			return nil, document.Errorf(next.Line, "a second YAML document begins; join the two")
		default:
			root = next.Content[0]
		}
	}
}

// unseenCause names what breaks YAML and does not show in an editor.
func unseenCause(text []byte) string {
	switch {
	case bytes.Contains(text, []byte("\n\t")):
		return "; indent with spaces, not tabs"
	case bytes.ContainsRune(text, '\u00a0'):
		return "; the file has no-break spaces"
	}
	return ""
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// reader takes in one value.
type reader func(*yaml.Node) error

// at runs the reader, and gives an error that has no line yet the value's.
func (r reader) at(node *yaml.Node) error {
	err := r(cmp.Or(node.Alias, node))
	if _, hasLine := errors.AsType[*document.Error](err); err == nil || hasLine {
		return err
	}
	return document.Errorf(node.Line, "%v", err)
}

// keys are the readers of a map's values.
type keys map[string]reader

func (k keys) read(node *yaml.Node, required ...string) error {
	names := slices.Sorted(maps.Keys(k))
	if node.Kind != yaml.MappingNode {
		return document.Errorf(node.Line, "expected keys with values; the keys are %s", strings.Join(names, ", "))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, line := pair[0].Value, pair[0].Line
		switch {
		case k[key] == nil:
			return document.Errorf(line, "unknown key %q; %s", key, suggest(key, names))
		// A report offers its ignores under their key, and pasting that must work more than once.
		case lines[key] > 0 && key != "ignore":
			return document.Errorf(line, "%s is already set on line %d; join the two", key, lines[key])
		}
		lines[key] = line
		if err := k[key].at(pair[1]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	for _, key := range required {
		if lines[key] == 0 {
			return document.Errorf(node.Line, "the entry has no %s; add one", key)
		}
	}
	return nil
}

// each reads a list. A key with nothing under it, as when all entries are commented out, is an empty one.
func each(item reader) reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.SequenceNode && !isNull(node) {
			return errors.New(`expected a list; begin each entry with "- "`)
		}
		for _, child := range node.Content {
			if err := item.at(child); err != nil {
				return err
			}
		}
		return nil
	}
}

// text reads a scalar as it is spelled, so that version 1.10 is not the number 1.1.
func text(take func(string) error) reader {
	return func(node *yaml.Node) error {
		value := strings.TrimSpace(node.Value)
		switch {
		case node.Kind != yaml.ScalarNode:
			return errors.New("expected one value; put text that has a colon or brackets in quotes")
		case value == "" || isNull(node):
			return errors.New("the value is missing")
		case len(value) > maxValue:
			return fmt.Errorf("the value is longer than the limit of %d bytes", maxValue)
		}
		return take(value)
	}
}

func choice[T ~string](choices []T, take func(T)) reader {
	return text(func(value string) error {
		var names []string
		for _, option := range choices {
			if names = append(names, string(option)); strings.EqualFold(value, string(option)) {
				take(option)
				return nil
			}
		}
		return fmt.Errorf("unknown value %q; %s", value, suggest(value, names))
	})
}

func boolean(target *bool) reader {
	return choice([]string{"true", "false"}, func(value string) { *target = value == "true" })
}

// suggest names the choice that shares most pairs of letters with a word, or else all choices.
func suggest(word string, choices []string) string {
	frame := func(s string) string { return "^" + strings.ReplaceAll(strings.ToLower(s), "_", "-") + "$" }
	word = frame(word)
	advice, best := "choose one of "+strings.Join(choices, ", "), 0.49
	for _, option := range choices {
		framed, common := frame(option), 0
		for i := range len(framed) - 1 {
			if strings.Contains(word, framed[i:i+2]) {
				common++
			}
		}
		if likeness := 2 * float64(common) / float64(len(word)+len(framed)-2); likeness > best {
			advice, best = "did you mean "+option+"?", likeness
		}
	}
	return advice
}
