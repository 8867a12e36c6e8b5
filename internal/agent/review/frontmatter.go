package review

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// fields holds the values of front matter as they are written, by their keys in lower case.
type fields map[string]string

// frontMatter takes the keys one by one, because such files are often no valid YAML as a whole:
// descriptions hold colons and examples.
func frontMatter(text string) (found fields, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, strings.TrimSpace(text), nil
	}
	found = fields{}
	opening := regexp.MustCompile(`^["']?([\w-]+)["']?[ \t]*:`)
	var key string
	for line := range strings.Lines(rest) {
		if rest = rest[len(line):]; strings.TrimRight(line, " \t\n") == "---" {
			for key, value := range found {
				found[key] = strings.TrimRight(value, " \t\n")
			}
			return found, strings.TrimSpace(rest), nil
		}
		if match := opening.FindStringSubmatch(line); match != nil {
			key, line = strings.ToLower(match[1]), line[len(match[0]):]
			// The first of a key stands; a second is part of some description.
			if _, repeated := found[key]; repeated {
				key = ""
			}
		}
		found[key] += line
	}
	return nil, "", errors.New("the front matter has no closing ---")
}

func (f fields) text(key string) string {
	var parsed struct{ Value string }
	if yaml.Unmarshal([]byte("value: "+f[key]+"\n"), &parsed) != nil {
		return strings.TrimSpace(f[key])
	}
	return strings.TrimSpace(parsed.Value)
}

// list reads names however they are set apart. A name keeps its brackets, as in Bash(git diff:*).
func (f fields) list(key string) []string {
	text := regexp.MustCompile(`(?m)(^|\s)#.*`).ReplaceAllString(f[key], "")
	return regexp.MustCompile(`\*|\w[\w*-]*(\([^)]*\))?`).FindAllString(text, -1)
}
