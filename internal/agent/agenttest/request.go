package agenttest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent"
)

// Request is what the program sent. A field that it lacks, such as temperature, top_p, thinking,
// tool_choice or thread, makes a request invalid.
type Request struct {
	// Number counts the server's requests from 0.
	Number int         `json:"-"`
	Path   string      `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	Model        string          `json:"model"`
	MaxTokens    int             `json:"max_tokens"`
	System       []SystemBlock   `json:"system"`
	Tools        []Tool          `json:"tools"`
	Messages     []agent.Message `json:"messages"`
	CacheControl json.RawMessage `json:"cache_control"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config"`
	// CloudVersion stands for the version header on Bedrock and Vertex.
	CloudVersion string `json:"anthropic_version"`
}

// SystemBlock is a part of the system prompt.
type SystemBlock struct {
	Type         string          `json:"type"`
	Text         string          `json:"text"`
	CacheControl json.RawMessage `json:"cache_control"`
}

// Tool is a tool on offer.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	Strict      bool            `json:"strict"`
}

// Prompt gives the conversation's first words.
func (r Request) Prompt() string { return r.Messages[0].Blocks("text")[0].Text }

// Turn counts the model's earlier replies in this conversation.
func (r Request) Turn() (turn int) {
	for _, message := range r.Messages {
		if message.Role == agent.Assistant {
			turn++
		}
	}
	return turn
}

// Results gives the answers to the model's last calls.
func (r Request) Results() []agent.Block { return r.Messages[len(r.Messages)-1].Blocks("tool_result") }

// ToolNames names the tools on offer.
func (r Request) ToolNames() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func parse(from *http.Request, body []byte) (Request, error) {
	r := Request{Path: from.URL.Path, Header: from.Header, Body: string(body)}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, err
	}
	cloud := strings.HasSuffix(r.Path, "/invoke") || strings.HasSuffix(r.Path, ":rawPredict")
	return r, errors.Join(
		need(from.Method == http.MethodPost && (cloud || strings.HasSuffix(r.Path, "/v1/messages")), "no such endpoint: "+r.Path),
		need(r.Header.Get("Content-Type") == "application/json", "the content type is not JSON"),
		need(cloud == (r.Header.Get("Anthropic-Version") == "") && cloud == (r.CloudVersion != ""), "the version is missing or misplaced"),
		need(cloud == (r.Model == ""), "the model is missing or misplaced"),
		need(r.Header.Get("X-Api-Key") == "" || r.Header.Get("Authorization") == "", "two credentials"),
		need(!strings.Contains(r.Header.Get("Anthropic-Beta"), "threads"), "the conversation would be kept on the server"),
		need(r.MaxTokens > 0 && r.MaxTokens <= 128_000, "max_tokens is out of range"),
		need(slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, r.OutputConfig.Effort), "unknown effort"),
		need(!slices.ContainsFunc(r.System, func(b SystemBlock) bool { return b.Text == "" }), "an empty system block"),
		r.checkTools(),
		r.checkMessages(),
	)
}

func need(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

func (r Request) checkTools() error {
	errs := []error{need(len(slices.Compact(slices.Sorted(slices.Values(r.ToolNames())))) == len(r.Tools), "two tools have one name")}
	for _, tool := range r.Tools {
		var root schema
		err := cmp.Or(json.Unmarshal(tool.Schema, &root), need(toolName.MatchString(tool.Name), "bad name"))
		if err = cmp.Or(err, need(string(root["type"]) == `"object"`, "the input is no object")); err == nil && tool.Strict {
			err = root.checkStrict()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("tool %s: %w", tool.Name, err))
		}
	}
	return errors.Join(errs...)
}

type schema map[string]json.RawMessage

func (s schema) checkStrict() error {
	errs := []error{need(string(s["type"]) != `"object"` || string(s["additionalProperties"]) == "false", "an object allows other properties")}
	for _, key := range []string{"$ref", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems"} {
		errs = append(errs, need(s[key] == nil, "a strict schema cannot hold "+key))
	}
	var inner struct {
		Properties map[string]schema
		Items      schema
	}
	errs = append(errs, json.Unmarshal(encode(s), &inner))
	for _, child := range append(slices.Collect(maps.Values(inner.Properties)), inner.Items) {
		if child != nil {
			errs = append(errs, child.checkStrict())
		}
	}
	return errors.Join(errs...)
}

func (r Request) checkMessages() error {
	if len(r.Messages) == 0 || r.Messages[0].Role != agent.User {
		return errors.New("the first message is not the user's")
	}
	var open []string
	for i, message := range r.Messages {
		if len(message.Content) == 0 || slices.ContainsFunc(message.Blocks("text"), func(b agent.Block) bool { return b.Text == "" }) {
			return fmt.Errorf("message %d or a text in it is empty", i)
		}
		var answered []string
		for _, result := range message.Blocks("tool_result") {
			answered = append(answered, result.ToolUseID)
		}
		first := agent.Message{Content: message.Content[:len(answered)]}
		if !slices.Equal(answered, open) || len(first.Blocks("tool_result")) != len(answered) {
			return fmt.Errorf("message %d must start with the results of %v, and has %v", i, open, answered)
		}
		open = nil
		for _, call := range message.Blocks("tool_use") {
			open = append(open, call.ID)
		}
		if message.Role == agent.Assistant && canonical(message.Content[0]) != canonical(thinking(r.Messages[:i], message.Content[1:])) {
			return fmt.Errorf("message %d, its thinking block or the history before it was changed", i)
		}
	}
	return need(open == nil, "the last calls have no results")
}

// thinking gives the block that opens every reply. Its signature binds it to the reply and all before it.
func thinking(history []agent.Message, reply []json.RawMessage) json.RawMessage {
	signature := sha256.Sum256([]byte(canonical(history) + canonical(append([]json.RawMessage{}, reply...))))
	return fmt.Appendf(nil, `{"type": "thinking", "thinking": "", "signature": "%x"}`, signature)
}

// canonical gives JSON that does not depend on spaces, escapes or the order of keys.
func canonical(value any) string {
	var parsed any
	_ = json.Unmarshal(encode(value), &parsed)
	return string(encode(parsed))
}
