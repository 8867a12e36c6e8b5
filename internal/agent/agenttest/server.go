// Package agenttest is a scripted Messages API on loopback. It fails the test on any request that
// the real API would refuse, or that would leave a conversation on the server.
package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/agent"
)

// Key is the API key that Env gives.
const Key = "test-key-of-the-scripted-model"

// Server plays the model.
type Server struct {
	URL string

	t        testing.TB
	answer   func(Request) Response
	mu       sync.Mutex
	requests []Request
}

// Serve answers with a function, which several requests may be in at once.
func Serve(t testing.TB, answer func(Request) Response) *Server {
	s := &Server{t: t, answer: answer}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script gives the responses in the order in which requests come. One request too many fails the test.
func Script(t testing.TB, responses ...Response) *Server {
	return Serve(t, func(r Request) Response {
		if r.Number >= len(responses) {
			t.Errorf("the script has no answer to request %d: %.2000s", r.Number+1, r.Body)
			return Fail(http.StatusBadRequest, "the script is over")
		}
		return responses[r.Number]
	})
}

// Env gives the variables that point the program at the server.
func (s *Server) Env() []string {
	return []string{"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key}
}

// Requests gives all that came so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client gave up
	}
	request, err := parse(r, body)
	s.mu.Lock()
	request.Number = len(s.requests)
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	if err != nil {
		s.t.Errorf("invalid request: %v\n%.2000s", err, body)
		Fail(http.StatusBadRequest, err.Error()).write(w, request)
		return
	}
	s.answer(request).write(w, request)
}

// Response is one turn of the model, or an error of the API.
type Response struct {
	Blocks     []agent.Block
	StopReason string
	// Category is that of a refusal.
	Category string
	// Usage is by default a token for four bytes of the request, and 50 of output.
	Usage *agent.Usage

	Status int
	Error  string
}

// Text ends the model's turn with words.
func Text(text string) Response {
	return Response{Blocks: []agent.Block{{Type: "text", Text: text}}, StopReason: "end_turn"}
}

// Call calls a tool. The input is JSON text, or a value to encode.
func Call(tool string, input any) Response { return Response{}.And(tool, input) }

// And adds a call to the same turn.
func (r Response) And(tool string, input any) Response {
	raw := encode(input)
	if text, ok := input.(string); ok {
		raw = json.RawMessage(text)
	}
	r.Blocks = append(slices.Clone(r.Blocks), agent.Block{Type: "tool_use", Name: tool, Input: raw})
	r.StopReason = "tool_use"
	return r
}

// Stopped gives the turn another stop reason, such as "max_tokens" or "refusal".
func (r Response) Stopped(reason string) Response {
	r.StopReason = reason
	return r
}

// Fail answers with an HTTP error, and asks that any retry come at once.
func Fail(status int, message string) Response { return Response{Status: status, Error: message} }

func (r Response) write(w http.ResponseWriter, request Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.Status != 0 {
		kind := map[int]string{
			400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
			413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
		}[r.Status]
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(r.Status)
		fmt.Fprintf(w, `{"type": "error", "error": {"type": %q, "message": %s}}`, cmp.Or(kind, "api_error"), encode(r.Error))
		return
	}
	var content []json.RawMessage
	for i, block := range r.Blocks {
		if block.Type == "tool_use" {
			block.ID = fmt.Sprintf("toolu_%d_%d", request.Turn(), i)
		}
		content = append(content, encode(block))
	}
	reply := agent.Reply{
		Role: agent.Assistant, Content: slices.Insert(content, 0, thinking(request.Messages, content)),
		StopReason: r.StopReason,
		Usage:      *cmp.Or(r.Usage, &agent.Usage{Input: len(request.Body) / 4, Output: 50}),
	}
	reply.StopDetails.Category = r.Category
	_, _ = w.Write(encode(struct {
		ID    string `json:"id"`
		Type  string `json:"type"`
		Model string `json:"model"`
		agent.Reply
	}{fmt.Sprint("msg_", request.Number), "message", request.Model, reply}))
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
