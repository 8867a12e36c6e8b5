package document

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/testkit"
)

var yamlSamples = []string{
	"a: 1\nb:\n  c: 'it''s'\n  \"d e\": \"\\u00e9\\n\\/\\\"\"\n\n  # comment\n  f: x#y # comment\ng:\nh: ~\n",
	"---\na: {b: [1, '2', {c: d}], e: https://x.example/a#b, f: {}}\n---\na: [\n  b, # comment\n  c\n]\n...\n",
	"list:\n- a\n- b: 1\n  c: 2\n-\n  - d\n- - e\n  - f\nnext:\n  - '@s/g'\n",
	"? \"a very long key\"\n:\n  version: 1\n? plain\n: a: 1\n  b: 2\n",
	"a: |-\n  one: 1\n\n  # two\nb: >\n  one\n  two\n\n  three\nc: one\n  two\n\n  three\nd: 'one\n  two'\ne: \"one\\\n  two\"\n",
	"a: &x\n  b: 1\nc: *x\nd: &y [1]\ne: [*y]\n",
	"mid@1.0.0(a@2.0.0): {x: 1.0.0(a@2.0.0)}\nfile:../a: link:../b\n/@s/a/1.0.0_b@1: -1\n",
	`{"a":"b","c":{"d":[1,2]}}`,
}

func outline(out []string, prefix string, n *Node) []string {
	out = append(out, fmt.Sprintf("%s %d %q", prefix, n.kind, n.text))
	for _, child := range n.children {
		step := "-"
		if n.kind == Map {
			step = fmt.Sprintf("%s:%d", child.Key, child.line)
		}
		out = outline(out, step, child)
	}
	return out
}

func libraryOutline(out []string, prefix string, n *yaml.Node) []string {
	switch n.Kind {
	case yaml.AliasNode:
		return libraryOutline(out, prefix, n.Alias)
	case yaml.MappingNode:
		out = append(out, fmt.Sprintf("%s %d %q", prefix, Map, ""))
		for i := 0; i < len(n.Content); i += 2 {
			out = libraryOutline(out, fmt.Sprintf("%s:%d", n.Content[i].Value, n.Content[i].Line), n.Content[i+1])
		}
	case yaml.SequenceNode:
		out = append(out, fmt.Sprintf("%s %d %q", prefix, List, ""))
		for _, child := range n.Content {
			out = libraryOutline(out, "-", child)
		}
	default:
		if n.ShortTag() == "!!null" {
			n.Value = ""
		}
		out = append(out, fmt.Sprintf("%s %d %q", prefix, Scalar, n.Value))
	}
	return out
}

func expectAsLibrary(t *testing.T, text string) {
	t.Helper()
	documents, err := YAML([]byte(text))
	testkit.Must(t, err)
	var got, want []string
	for _, doc := range documents.Children() {
		got = outline(got, "", doc)
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		testkit.Must(t, err)
		want = libraryOutline(want, "", doc.Content[0])
	}
	testkit.Equal(t, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestYAMLAgreesWithTheLibrary(t *testing.T) {
	for _, sample := range yamlSamples {
		expectAsLibrary(t, sample)
	}
}

func TestYAMLAgreesWithTheLibraryOnTheCorpus(t *testing.T) {
	for _, pattern := range []string{"*/pnpm-*.yaml", "reduxjs-*/yarn.lock", "reduxjs-*/examples/*/*/yarn.lock"} {
		names, _ := filepath.Glob(testkit.Shared(t, "corpus", pattern))
		if len(names) == 0 {
			t.Fatal("no file matches", pattern)
		}
		for _, name := range names {
			expectAsLibrary(t, strings.ReplaceAll(testkit.Read(t, name), "\r\n", "\n"))
		}
	}
}

func TestYAMLRefusals(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		bomb.String():              "aliases stand for more than",
		strings.Repeat("[", 1e6):   "nested deeper",
		strings.Repeat("- ", 1e6):  "nested deeper",
		strings.Repeat("&a ", 1e6): "nested deeper",
		strings.Repeat("? ", 1e6):  "nested deeper",
		"a: &a " + strings.Repeat("x", 1e6) + "\nb: [*a, *a, *a, *a, *a, *a, *a]": "aliases stand for more than",
		"a: &a [*a]":                   "no anchor",
		"a: 1\nb: {c: d":               "2: invalid or truncated YAML: expected a comma or }",
		"a: 1\nb: 'c":                  "2: invalid or truncated YAML: a quote is not closed",
		"a: 1\nb":                      "2: invalid or truncated YAML: expected a key",
		"a:\n    b: 1\n  c: 2\n":       "3: invalid or truncated YAML: unexpected text",
		"a: 1\n  b: 2\n":               "2: invalid or truncated YAML: unexpected text",
		"a:\n\tb: 1\n":                 "2: invalid or truncated YAML: a tab",
		"a: &a {b: 1}\nc:\n  <<: *a\n": "3: YAML merge keys",
		"a: !!map {}":                  "1: YAML tags",
	} {
		_, err := YAML([]byte(text))
		located, ok := errors.AsType[*Error](err)
		if !ok {
			t.Fatalf("%.40q gives %v", text, err)
		}
		testkit.Contains(t, fmt.Sprintf("%d: %v", located.Line, err), want)
	}
}

func FuzzYAML(f *testing.F) {
	for _, sample := range yamlSamples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if documents, err := YAML([]byte(text)); (documents == nil) == (err == nil) {
			t.Errorf("got %v and %v", documents, err)
		}
	})
}
