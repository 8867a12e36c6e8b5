package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/model"
)

// CheckQuote gives the evidence with its path in plain form, if the quote begins on that line of that
// file. White space need not agree. The check is logged and recorded like a call of the model's.
func (s *Session) CheckQuote(ctx context.Context, conversation string, evidence model.Evidence) (model.Evidence, error) {
	tool := s.recorded(s.quoteTool())
	input, _ := json.Marshal(evidence) // strings and a number always encode
	output, err := s.box.Gate.Pass(agent.Call{Conversation: conversation, Tool: tool.Name, Input: input},
		func() (agent.Output, error) { return tool.Run(ctx, input) })
	if err == nil {
		evidence.Path = output.Text
	}
	return evidence, err
}

// quoteTool is never offered to the model.
func (s *Session) quoteTool() agent.Tool {
	return agent.NewTool("check_quote", "", func(ctx context.Context, in model.Evidence) (agent.Output, error) {
		lines, at, err := s.lines(ctx, in.Path)
		switch {
		case err != nil:
			return agent.Output{}, err
		case Squeeze(in.Quote) == "":
			return agent.Output{}, errors.New("the quote is empty")
		case in.Line < 1 || in.Line > len(lines):
			return agent.Output{}, fmt.Errorf("the file has %d lines", len(lines))
		}
		span := lines[in.Line-1 : min(in.Line+strings.Count(in.Quote, "\n"), len(lines))]
		if start := strings.Index(Squeeze(strings.Join(span, "")), Squeeze(in.Quote)); start < 0 || start >= len(Squeeze(span[0])) {
			return agent.Output{}, fmt.Errorf("the quote does not stand at line %d", in.Line)
		}
		return agent.Output{Text: at.prefix + path.Clean(at.name)}, nil
	})
}

// Squeeze takes out the white space, in which a model's quote need not agree with its source.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
