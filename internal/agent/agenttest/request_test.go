package agenttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/testkit"
)

func TestWhatTheAPIRefusesIsRefused(t *testing.T) {
	call := json.RawMessage(`{"type": "tool_use", "id": "a", "name": "look", "input": {}}`)
	history := agent.NewConversation("", "Hello.").Messages
	valid := fmt.Sprintf(`{"model": "m", "max_tokens": 9,
		"tools": [{"name": "look", "strict": true, "input_schema": {"type": "object", "additionalProperties": false, "properties": {"n": {"type": "integer"}}}}],
		"messages": [%s, {"role": "assistant", "content": [%s, %s]}, {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}]}`,
		encode(history[0]), thinking(history, []json.RawMessage{call}), call)
	for _, test := range []struct{ old, changed, want string }{
		{"", "", "<nil>"},
		{`"max_tokens"`, `"temperature": 0, "max_tokens"`, "temperature"},
		{`"max_tokens"`, `"tool_choice": {"type": "any"}, "max_tokens"`, "tool_choice"},
		{`"max_tokens"`, `"thread": {}, "max_tokens"`, "thread"},
		{`"tool_use_id": "a"`, `"tool_use_id": "b"`, "must start with the results of [a]"},
		{`"thinking": ""`, `"thinking": "other"`, "was changed"},
		{"Hello.", "Goodbye.", "was changed"},
		{`"additionalProperties": false,`, "", "allows other properties"},
		{`"integer"`, `"integer", "minimum": 1`, "cannot hold minimum"},
	} {
		request := httptest.NewRequest(http.MethodPost, "/v1/messages", nil)
		request.Header = http.Header{"Content-Type": {"application/json"}, "Anthropic-Version": {"2026-10-21"}}
		_, err := parse(request, []byte(strings.Replace(valid, test.old, test.changed, 1)))
		testkit.Contains(t, fmt.Sprint(err), test.want)
	}
}
