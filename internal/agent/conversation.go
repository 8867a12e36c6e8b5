package agent

import (
	"encoding/json"
)

// The roles of a message.
const (
	User      = "user"
	Assistant = "assistant"
)

// Conversation is all that was said. It survives encoding/json, so it can be saved, resumed and forked.
type Conversation struct {
	// Name tells conversations apart in the audit log.
	Name     string    `json:"name"`
	Messages []Message `json:"messages"`
	Spend    Spend     `json:"spend"`
	// Tokens is the size of the conversation at the end of the model's last reply.
	Tokens int `json:"tokens"`
}

// Message is one side's turn. Blocks stay as they were received, since the API refuses a changed thinking block.
type Message struct {
	Role    string            `json:"role"`
	Content []json.RawMessage `json:"content"`
}

// Block holds the fields of a content block that the loop reads or writes.
type Block struct {
	Type string `json:"type"`
	Text string `json:"text,omitzero"`

	ID    string          `json:"id,omitzero"`
	Name  string          `json:"name,omitzero"`
	Input json.RawMessage `json:"input,omitzero"`

	ToolUseID string `json:"tool_use_id,omitzero"`
	Content   string `json:"content,omitzero"`
	IsError   bool   `json:"is_error,omitzero"`
}

// NewConversation starts a conversation with the user's first message.
func NewConversation(name, prompt string) *Conversation {
	c := &Conversation{Name: name}
	c.Say(prompt)
	return c
}

// Say adds words of the user's, for the next Agent.Run to answer.
func (c *Conversation) Say(text string) { c.tell(Block{Type: "text", Text: text}) }

// Blocks gives the message's blocks of one type.
func (m Message) Blocks(kind string) []Block {
	var blocks []Block
	for _, raw := range m.Content {
		var block Block
		if json.Unmarshal(raw, &block) == nil && block.Type == kind {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (c *Conversation) tell(block Block) {
	raw, _ := json.Marshal(block) // strings and a flag always encode
	if c.lastReply() == len(c.Messages)-1 {
		c.Messages = append(c.Messages, Message{Role: User})
	}
	last := &c.Messages[len(c.Messages)-1]
	last.Content = append(last.Content, raw)
}

func (c *Conversation) lastReply() int {
	last := len(c.Messages) - 1
	for last >= 0 && c.Messages[last].Role != Assistant {
		last--
	}
	return last
}

func size(messages ...Message) (bytes int) {
	for _, message := range messages {
		for _, block := range message.Content {
			bytes += len(block)
		}
	}
	return bytes
}
