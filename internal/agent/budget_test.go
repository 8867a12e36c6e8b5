package agent_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/testkit"
)

// greedy never finishes, and takes every token that it may.
func greedy(r agenttest.Request) agenttest.Response {
	response := echoing
	response.Usage = &agent.Usage{CacheWrite: len(r.Body) / 2, Output: r.MaxTokens}
	return response
}

func TestParallelConversationsUseTheBudgetAndNoMore(t *testing.T) {
	dollars := func(s agent.Spend) float64 { return s.Dollars / 2 }
	for name, test := range map[string]struct {
		limits agent.Limits
		model  string
		want   agent.Reason
		share  func(agent.Spend) float64
	}{
		"dollars":       {agent.Limits{Dollars: 2}, agent.DefaultModel, agent.OutOfDollars, dollars},
		"unknown price": {agent.Limits{Dollars: 2}, "next-year's-model", agent.OutOfDollars, dollars},
		"tokens":        {agent.Limits{Tokens: 200_000}, agent.DefaultModel, agent.OutOfTokens, func(s agent.Spend) float64 { return float64(s.Tokens()) / 200_000 }},
		"turns":         {agent.Limits{Turns: 20}, agent.DefaultModel, agent.OutOfTurns, func(s agent.Spend) float64 { return float64(s.Turns) / 20 }},
	} {
		t.Run(name, func(t *testing.T) {
			server := agenttest.Serve(t, greedy)
			a := server.Agent(test.limits)
			a.Model = test.model
			testkit.Equal(t, runTogether(t, a, 16), []agent.Reason{test.want})
			spent := a.Budget.Spent()
			if share := test.share(spent); share > 1 || share < 0.85 {
				t.Errorf("%s is %.2f of the limit", spent, share)
			}
			testkit.Equal(t, spent.Turns, len(server.Requests()))
			testkit.Equal(t, spent.Estimated, test.model != agent.DefaultModel)
		})
	}
}

func TestCheapConversationsWaitForEachOtherAndAllFinish(t *testing.T) {
	server := agenttest.Serve(t, func(agenttest.Request) agenttest.Response { return finishing })
	testkit.Equal(t, runTogether(t, server.Agent(agent.Limits{Dollars: 0.25}), 16), []agent.Reason{""})
}

func TestAReplyThatTheBudgetCutShortNamesTheLimit(t *testing.T) {
	err := run(t, agenttest.Script(t, finishing.Stopped("max_tokens")).Agent(agent.Limits{Dollars: 0.05}))
	testkit.Equal(t, err.Error(), "the limit on dollars was reached: $0.05")
}

func TestConversationsOverlapAfterTheFirstRequest(t *testing.T) {
	var others sync.WaitGroup
	others.Add(3)
	server := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if r.Number > 0 {
			others.Done()
			others.Wait()
		}
		return finishing
	})
	testkit.Equal(t, runTogether(t, server.Agent(agent.Limits{Dollars: 2}), 4), []agent.Reason{""})
}

func TestTheDeadlineAndAnInterruptEndARequestInFlight(t *testing.T) {
	silent := func(onRequest func()) *agenttest.Server {
		return agenttest.Serve(t, func(agenttest.Request) agenttest.Response {
			onRequest()
			<-t.Context().Done()
			return finishing
		})
	}
	testkit.Equal(t, runTogether(t, silent(func() {}).Agent(agent.Limits{Time: 50 * time.Millisecond}), 4), []agent.Reason{agent.OutOfTime})

	ctx, interrupt := context.WithCancel(t.Context())
	err := silent(interrupt).Agent(agent.Limits{}).Run(ctx, task, agent.NewConversation("", "Start."))
	testkit.Equal(t, agent.ReasonOf(err), agent.Interrupted)
}

func TestWhatATurnCosts(t *testing.T) {
	own, err := agent.ParsePrice("1, 5")
	testkit.Must(t, err)
	const tokens = "3000000 tokens in (1000000 cached), 1000000 out, "
	for _, test := range []struct {
		model string
		price *agent.Price
		want  string
	}{
		{"claude-sonnet-5-5", nil, "$14.70"},
		{"global.anthropic.claude-opus-5-5", nil, "$29.20"},
		{"local", nil, "$73.50 (estimated)"},
		{"local", own, "$7.35"},
	} {
		response := finishing
		response.Usage = &agent.Usage{Input: 1e6, Output: 1e6, CacheWrite: 1e6, CacheRead: 1e6}
		a := agenttest.Script(t, response).Agent(agent.Limits{})
		a.Model, a.Price = test.model, test.price
		testkit.Must(t, run(t, a))
		testkit.Equal(t, a.Budget.Spent().String(), tokens+test.want)
	}
	for _, text := range []string{"2", "2,", "-1,5", "NaN,1", "1,Inf", "1,2,3"} {
		if _, err := agent.ParsePrice(text); err == nil {
			t.Errorf("%q was taken for a price", text)
		}
	}
}

func TestAnEndpointThatCountsNoTokensIsStillCharged(t *testing.T) {
	response := finishing
	response.Usage = &agent.Usage{}
	a := agenttest.Script(t, response).Agent(agent.Limits{})
	testkit.Must(t, run(t, a))
	if spent := a.Budget.Spent(); spent.Dollars == 0 || !spent.Estimated {
		t.Errorf("charged %+v", spent)
	}
}
