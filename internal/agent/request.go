package agent

import (
	"cmp"
	"context"
	"strings"
	"sync"
)

// Client reaches a model. Its errors are of type *Stop, and come after any retries.
type Client interface {
	Send(ctx context.Context, request Request) (Reply, error)
}

// Request asks for the model's next turn. It holds the whole conversation: none is kept on the server.
type Request struct {
	Model     string
	Effort    string
	MaxTokens int
	System    string
	Tools     []Tool
	Messages  []Message
}

// Reply is the model's turn, in the form of the Messages API.
type Reply struct {
	Message
	StopReason  string `json:"stop_reason"`
	StopDetails struct {
		Category string `json:"category"`
	} `json:"stop_details,omitzero"`
	Usage Usage `json:"usage"`
}

const (
	// hiddenTokens allows for the instructions on tool use that the API adds to a prompt.
	hiddenTokens = 1000
	// usualTokenBytes sizes the turns of an endpoint that counts no tokens.
	usualTokenBytes = 3
)

// ask gets a whole reply. The first request with some prefix goes alone: the others then read that
// prefix from the cache, or learn without a request that the model cannot be had.
func (a *Agent) ask(ctx context.Context, task Task, c *Conversation) (reply Reply, err error) {
	parts := []string{task.Model, task.System}
	for _, tool := range task.Tools {
		parts = append(parts, tool.Name, tool.Description, string(tool.Schema))
	}
	prefix := strings.Join(parts, "\n")
	once, _ := a.warming.LoadOrStore(prefix, new(sync.Once))
	first := false
	once.(*sync.Once).Do(func() {
		first = true
		reply, err = a.send(ctx, task, len(prefix), c)
	})
	if first {
		return reply, err
	}
	return a.send(ctx, task, len(prefix), c)
}

func (a *Agent) send(ctx context.Context, task Task, prefixBytes int, c *Conversation) (Reply, error) {
	// What the API has not counted yet is taken at a token a byte, which no text exceeds.
	promptTokens := hiddenTokens + prefixBytes + c.Tokens + size(c.Messages[c.lastReply()+1:]...)
	held, err := a.Budget.reserve(a.price(task.Model, promptTokens), promptTokens)
	if err != nil {
		return Reply{}, err
	}
	var cost Spend
	defer func() { a.Budget.settle(held, cost) }()
	if err := cmp.Or(a.failure(task.Model), ended(ctx)); err != nil {
		return Reply{}, err
	}
	reply, err := a.Client.Send(ctx, Request{task.Model, a.Effort, held.Output, task.System, task.Tools, c.Messages})
	if err != nil {
		// One failure between answers may be that conversation's own: some servers give 500 for a malformed call.
		if err = cmp.Or(ended(ctx), err); ReasonOf(err).lasting() && !a.answering.Swap(false) {
			a.failed.Store(task.Model, err)
		}
		return Reply{}, err
	}
	a.answering.Store(true)
	usage := reply.Usage
	if usage.Tokens() == 0 {
		usage = Usage{Input: (prefixBytes + size(c.Messages...)) / usualTokenBytes, Output: size(reply.Message) / usualTokenBytes}
	}
	cost = a.price(task.Model, usage.Tokens()-usage.Output).of(usage)
	cost.Estimated = cost.Estimated || usage != reply.Usage
	c.Spend.Add(cost)
	c.Tokens = usage.Tokens()
	return reply, reply.broken(held)
}

// broken says why a reply cannot be used. Its tool calls may be partial, so none of it is kept.
func (r Reply) broken(held hold) error {
	switch r.StopReason {
	case "end_turn", "tool_use", "stop_sequence", "pause_turn":
		return nil
	case "max_tokens":
		return cmp.Or[error](held.short, &Stop{Reason: CutOff})
	case "refusal":
		return &Stop{Refused, r.StopDetails.Category}
	case "model_context_window_exceeded":
		return &Stop{Reason: TooLong}
	}
	return &Stop{Unfinished, "unknown stop reason " + r.StopReason}
}

func (a *Agent) price(model string, promptTokens int) Price {
	if a.Price != nil && model == a.Model {
		return *a.Price
	}
	return listPrice(model, promptTokens)
}

func (a *Agent) failure(model string) error {
	stored, _ := a.failed.Load(model)
	err, _ := stored.(error)
	return err
}

func ended(ctx context.Context) error {
	cause := context.Cause(ctx)
	if cause == nil || ReasonOf(cause) != "" {
		return cause
	}
	return &Stop{Reason: Interrupted}
}
