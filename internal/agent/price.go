package agent

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// Usage counts tokens as the API does: Input leaves out what the cache wrote or read.
type Usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
}

// Tokens gives the sum of all four kinds.
func (u Usage) Tokens() int { return u.Input + u.Output + u.CacheWrite + u.CacheRead }

// Spend is what a conversation or a whole run has used.
type Spend struct {
	Usage
	Turns   int     `json:"turns"`
	Dollars float64 `json:"dollars"`
	// Estimated is set when a model's price was not known, or its endpoint counted no tokens.
	Estimated bool `json:"estimated,omitzero"`
}

// Add adds other to s.
func (s *Spend) Add(other Spend) {
	s.Input += other.Input
	s.Output += other.Output
	s.CacheWrite += other.CacheWrite
	s.CacheRead += other.CacheRead
	s.Turns += other.Turns
	s.Dollars += other.Dollars
	s.Estimated = s.Estimated || other.Estimated
}

// Of gives the spend on a model in the form that reports have.
func (s Spend) Of(name string) model.Spend {
	return model.Spend{
		Model: name, InputTokens: s.Input, CacheReadTokens: s.CacheRead, CacheWriteTokens: s.CacheWrite,
		OutputTokens: s.Output, Dollars: s.Dollars, Assumed: s.Estimated,
	}
}

func (s Spend) String() string {
	text := fmt.Sprintf("%d tokens in (%d cached), %d out, $%.2f", s.Tokens()-s.Output, s.CacheRead, s.Output, s.Dollars)
	if s.Estimated {
		text += " (estimated)"
	}
	return text
}

// Price is in dollars for a million tokens.
type Price struct {
	Input, Output, CacheRead float64

	assumed bool
}

const cacheWriteFactor = 1.25

// ParsePrice reads "INPUT,OUTPUT". Reading the cache is taken to cost a tenth of input.
func ParsePrice(text string) (*Price, error) {
	first, second, _ := strings.Cut(text, ",")
	input, inputErr := strconv.ParseFloat(strings.TrimSpace(first), 64)
	output, outputErr := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if valid := inputErr == nil && outputErr == nil && min(input, output) >= 0 && !math.IsInf(input+output, 0); !valid {
		return nil, errors.New("give the prices of input and output, such as 2,10")
	}
	return &Price{Input: input, Output: output, CacheRead: input / 10}, nil
}

// listPrice gives a model's price for a prompt of some size. Clouds put a prefix before the model's name.
func listPrice(model string, promptTokens int) Price {
	switch is := func(name string) bool { return strings.Contains(model, name) }; {
	case is("claude-sonnet-5-5"):
		return Price{Input: 2, Output: 10, CacheRead: 0.20}
	case is("claude-opus-5-5"):
		return Price{Input: 4, Output: 20, CacheRead: 0.20}
	case is("claude-haiku-5-5") && promptTokens <= 100_000:
		return Price{Input: 0.10, Output: 0.50, CacheRead: 0.01}
	case is("claude-haiku-5-5"):
		return Price{Input: 0.50, Output: 2.50, CacheRead: 0.05}
	case is("claude-fable-5-1"):
		return Price{Input: 10, Output: 50, CacheRead: 0.25}
	}
	// The dearest known price keeps the limit on dollars meaningful.
	return Price{Input: 10, Output: 50, CacheRead: 1, assumed: true}
}

func (p Price) of(u Usage) Spend {
	input := (float64(u.Input) + cacheWriteFactor*float64(u.CacheWrite)) * p.Input
	dollars := (input + float64(u.CacheRead)*p.CacheRead + float64(u.Output)*p.Output) / 1e6
	return Spend{Usage: u, Turns: 1, Dollars: dollars, Estimated: p.assumed}
}
