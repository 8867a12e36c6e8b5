package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/invopop/jsonschema"
)

// Tool is something the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Run is given the model's input. An error goes back to the model, which may try again.
	Run func(ctx context.Context, input json.RawMessage) (Output, error)
}

// Output is a tool's answer.
type Output struct {
	Text string
	// Done ends Agent.Run once every call of this turn is answered.
	Done bool
}

// NewTool makes a tool whose input is the struct In. Its tags give the schema: `json` (omitzero or
// omitempty makes a field optional), `jsonschema:"enum=a,enum=b"` and `jsonschema_description`.
// Not every endpoint holds the model to the schema, so run must check the values.
func NewTool[In any](name, description string, run func(context.Context, In) (Output, error)) Tool {
	schema := (&jsonschema.Reflector{Anonymous: true, DoNotReference: true}).Reflect(new(In))
	schema.Version = ""
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(err) // In is fixed at compile time
	}
	return Tool{name, description, encoded, func(ctx context.Context, input json.RawMessage) (Output, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return Output{}, fmt.Errorf("the input does not fit the schema of %s: %w", name, err)
		}
		return run(ctx, in)
	}}
}

// Call is one use of a tool by the model.
type Call struct {
	Conversation string
	Tool         string
	Input        json.RawMessage
}

// ErrUnknownTool answers a call of a tool that the conversation was not offered.
var ErrUnknownTool = errors.New("there is no such tool")

// Gate stands between the model and every tool. It is used by several conversations at once.
type Gate interface {
	// Allows reports whether the model may be offered a tool.
	Allows(tool string) bool
	// Pass sees every call, invented ones too. It decides whether to run it, and what the model is told.
	Pass(call Call, run func() (Output, error)) (Output, error)
}
