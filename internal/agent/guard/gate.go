package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/agent"
)

const (
	maxOutput      = 32 << 10
	maxLoggedInput = 4 << 10
)

// LogFile is the audit log's name, unless the user chooses one.
const LogFile = "agent-log.jsonl"

// Withheld refuses what the user has taken off the list of tools.
const Withheld Denial = "the user has turned this off"

// Gate is the agent.Gate of every job. It bounds each answer and logs each call.
type Gate struct {
	withheld []string

	mu  sync.Mutex
	log *json.Encoder
}

// Entry is one line of the audit log. It never holds what was read.
type Entry struct {
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation"`
	Tool         string    `json:"tool"`
	// Input is the model's own, or the start of it as a string when it is long or malformed.
	Input json.RawMessage `json:"input"`
	// Decision is allowed, denied or failed.
	Decision string `json:"decision"`
	Reason   string `json:"reason,omitzero"`
	Bytes    int    `json:"bytes"`
}

// NewGate gives a gate that writes JSON lines to log and refuses the withheld tools.
func NewGate(log io.Writer, withheld ...string) *Gate {
	return &Gate{withheld: withheld, log: json.NewEncoder(log)}
}

// Allows implements agent.Gate.
func (g *Gate) Allows(tool string) bool { return !slices.Contains(g.withheld, tool) }

// Pass implements agent.Gate. The model is told nothing that could not be logged.
func (g *Gate) Pass(call agent.Call, run func() (agent.Output, error)) (output agent.Output, err error) {
	if err = Withheld; g.Allows(call.Tool) {
		output, err = run()
	}
	output.Text = Clip(output.Text, maxOutput)
	entry := Entry{time.Now().UTC(), call.Conversation, Clip(call.Tool, maxLoggedInput), call.Input, "allowed", "", len(output.Text)}
	if len(call.Input) > maxLoggedInput || !json.Valid(call.Input) {
		entry.Input, _ = json.Marshal(Clip(string(call.Input), maxLoggedInput)) // a string always encodes
	}
	if err != nil {
		entry.Decision, entry.Reason = "failed", Clip(err.Error(), maxLoggedInput)
		if _, denied := errors.AsType[Denial](err); denied || errors.Is(err, agent.ErrUnknownTool) {
			entry.Decision = "denied"
		}
		if len(err.Error()) > maxOutput {
			err = errors.New(Clip(err.Error(), maxOutput))
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.log.Encode(entry); err != nil {
		return agent.Output{}, fmt.Errorf("cannot write the audit log: %w", err)
	}
	return output, err
}

// Clip cuts a text to about limit bytes, and shows that it did.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
