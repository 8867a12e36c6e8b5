package main

import (
	"fmt"
	"io"

	"github.com/org/agent-audit/internal/model"
)

// score counts a case without a clear verdict as wrong, so that giving up never pays.
type score struct {
	cases, right, affected                    int
	missed, falseAlarms, uncertain, untriaged int
	input, cached, output                     int
	dollars                                   float64
	assumed                                   bool
}

func (s *score) add(label, verdict model.Verdict, spend model.Spend) {
	s.cases++
	if label == model.Affected {
		s.affected++
	}
	switch verdict {
	case label:
		s.right++
	case model.NotAffected:
		s.missed++
	case model.Affected:
		s.falseAlarms++
	case model.Uncertain:
		s.uncertain++
	default:
		s.untriaged++
	}
	s.input += spend.InputTokens + spend.CacheReadTokens + spend.CacheWriteTokens
	s.cached += spend.CacheReadTokens
	s.output += spend.OutputTokens
	s.dollars += spend.Dollars
	s.assumed = s.assumed || spend.Assumed
}

func (s *score) print(out io.Writer) {
	fmt.Fprintf(out, "\naccuracy: %d of %d (%.0f%%)\n", s.right, s.cases, 100*float64(s.right)/float64(s.cases))
	fmt.Fprintf(out, "missed affected: %d of %d\n", s.missed, s.affected)
	fmt.Fprintf(out, "false alarms: %d, uncertain: %d, untriaged: %d\n", s.falseAlarms, s.uncertain, s.untriaged)
	fmt.Fprintf(out, "tokens: %d in (%d cached), %d out\n", s.input, s.cached, s.output)
	fmt.Fprintf(out, "cost: $%.4f, $%.4f a case\n", s.dollars, s.dollars/float64(s.cases))
	if s.assumed {
		fmt.Fprintln(out, "The price or the token counts were assumed; --agent-price sets the price.")
	}
}
