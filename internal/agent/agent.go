// Package agent holds what every job of the model stands on: the tool loop, its budget and its guard.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// The model and the thinking effort that are used unless the user chooses others.
const (
	DefaultModel  = "claude-sonnet-5-5"
	DefaultEffort = "medium"
)

const defaultMaxTurns = 25

// Agent runs conversations, any number at once, under one budget and one gate.
type Agent struct {
	Client Client
	Model  string
	// Effort is how hard the model thinks. Empty leaves that to the endpoint.
	Effort string
	// Price replaces the model's list price.
	Price  *Price
	Budget *Budget
	Gate   Gate

	warming   sync.Map // prompt prefix → *sync.Once
	failed    sync.Map // model → the lasting error that it gave
	answering atomic.Bool
}

// Task is what a job asks of the model. Conversations with the same System and Tools share a cached prompt.
type Task struct {
	System string
	Tools  []Tool
	// Model replaces the agent's.
	Model string
	// MaxTurns bounds one Run, so that one conversation cannot take the whole budget. Zero means 25.
	MaxTurns int
	// Reminder, if set, means that only a tool's Output.Done ends the task. It is said once to a model
	// that stops without that, and before the last turns.
	Reminder string
	// AfterTurn is called whenever the conversation has grown and could be resumed. Its error ends the run.
	AfterTurn func(*Conversation) error
}

// Run lets the model answer the conversation and call tools until it is done. Any error but that of
// AfterTurn is a *Stop. In every case the conversation is left fit to be continued.
func (a *Agent) Run(ctx context.Context, task Task, c *Conversation) error {
	ctx, cancel := a.Budget.timed(ctx)
	defer cancel()
	task.Model = cmp.Or(task.Model, a.Model)
	task.Tools = slices.DeleteFunc(slices.Clone(task.Tools), func(tool Tool) bool { return !a.Gate.Allows(tool.Name) })
	maxTurns := cmp.Or(task.MaxTurns, defaultMaxTurns)
	reminded := false
	for left := maxTurns - 1; left >= 0; left-- {
		reply, err := a.ask(ctx, task, c)
		if err != nil {
			return err
		}
		if len(reply.Content) > 0 { // the API refuses an empty message
			c.Messages = append(c.Messages, reply.Message)
		}
		calls := reply.Blocks("tool_use")
		done := a.answer(ctx, task.Tools, calls, c)
		switch idle := len(calls) == 0 && reply.StopReason != "pause_turn"; {
		case idle && task.Reminder == "":
			done = true
		case idle && reminded:
			done, err = true, &Stop{Unfinished, "it stopped without giving its result"}
		case idle:
			reminded = true
			c.Say(task.Reminder)
		case !done && left == 2 && task.Reminder != "" && len(calls) > 0:
			c.Say("You have two turns left. " + task.Reminder)
		}
		if task.AfterTurn != nil {
			err = cmp.Or(task.AfterTurn(c), err)
		}
		if done || err != nil {
			return err
		}
	}
	return &Stop{Unfinished, fmt.Sprintf("it took all of a conversation's %d turns", maxTurns)}
}

// answer runs calls in their order, so that a read sees the edit before it.
func (a *Agent) answer(ctx context.Context, tools []Tool, calls []Block, c *Conversation) (done bool) {
	for _, call := range calls {
		output, err := a.Gate.Pass(Call{c.Name, call.Name, call.Input}, func() (Output, error) {
			found := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == call.Name })
			if found < 0 {
				return Output{}, ErrUnknownTool
			}
			return tools[found].Run(ctx, call.Input)
		})
		if err != nil {
			output = Output{Text: err.Error()}
		}
		c.tell(Block{Type: "tool_result", ToolUseID: call.ID, Content: cmp.Or(output.Text, "(nothing)"), IsError: err != nil})
		done = done || output.Done
	}
	return done
}
