package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/testkit"
)

type words struct {
	Text string `json:"text" jsonschema_description:"What to say."`
	Tone string `json:"tone,omitzero" jsonschema:"enum=soft,enum=loud"`
}

var (
	echo = agent.NewTool("echo", "Repeats a text.", func(_ context.Context, in words) (agent.Output, error) {
		return agent.Output{Text: in.Text}, nil
	})
	finish = agent.NewTool("finish", "Ends the task.", func(_ context.Context, in words) (agent.Output, error) {
		if in.Text == "" {
			return agent.Output{}, errors.New("give a text")
		}
		return agent.Output{Text: "thanks", Done: true}, nil
	})
	task = agent.Task{System: "Be brief.", Tools: []agent.Tool{echo, finish}, Reminder: "Call finish."}

	echoing   = agenttest.Call("echo", words{Text: "<é> & more"})
	finishing = agenttest.Call("finish", words{Text: "all done"})
)

func run(t *testing.T, a *agent.Agent) error {
	return a.Run(t.Context(), task, agent.NewConversation("test", "Start."))
}

func runTogether(t *testing.T, a *agent.Agent, count int) []agent.Reason {
	reasons := make([]agent.Reason, count)
	var group sync.WaitGroup
	for i := range reasons {
		group.Go(func() { reasons[i] = agent.ReasonOf(run(t, a)) })
	}
	group.Wait()
	return slices.Compact(slices.Sorted(slices.Values(reasons)))
}

// recordingGate withholds one tool.
type recordingGate struct {
	withheld string
	seen     []string
}

func (g *recordingGate) Allows(tool string) bool { return tool != g.withheld }

func (g *recordingGate) Pass(call agent.Call, run func() (agent.Output, error)) (agent.Output, error) {
	g.seen = append(g.seen, call.Conversation+" "+call.Tool)
	return run()
}

func TestEveryCallIsAnsweredInOrder(t *testing.T) {
	server := agenttest.Script(t, echoing.And("echo", `{"text": ""}`).And("finish", `{}`).And("echo", `{"text": 1}`), finishing)
	testkit.Must(t, run(t, server.Agent(agent.Limits{})))
	results := server.Requests()[1].Results()
	testkit.Equal(t, results[:3], []agent.Block{
		{Type: "tool_result", ToolUseID: "toolu_0_0", Content: "<é> & more"},
		{Type: "tool_result", ToolUseID: "toolu_0_1", Content: "(nothing)"},
		{Type: "tool_result", ToolUseID: "toolu_0_2", Content: "give a text", IsError: true},
	})
	testkit.Contains(t, results[3].Content, "does not fit the schema of echo")
}

func TestRequestsAskForCachingEffortAndStrictTools(t *testing.T) {
	server := agenttest.Script(t, finishing)
	testkit.Must(t, run(t, server.Agent(agent.Limits{})))
	request := server.Requests()[0]
	testkit.Equal(t, []string{request.Model, request.OutputConfig.Effort}, []string{agent.DefaultModel, agent.DefaultEffort})
	testkit.Contains(t, string(request.CacheControl), "ephemeral")
	testkit.Contains(t, string(request.System[0].CacheControl), "ephemeral")
	testkit.Equal(t, request.Tools[0].Strict, true)
	testkit.Contains(t, string(request.Tools[0].Schema), `"required":["text"]`, `"enum":["soft","loud"]`, "What to say.")
}

func TestTheGateSeesEveryCallAndNarrowsTheOffer(t *testing.T) {
	server := agenttest.Script(t, echoing.And("bash", `{}`), finishing)
	a, gate := server.Agent(agent.Limits{}), &recordingGate{withheld: "echo"}
	a.Gate = gate
	testkit.Must(t, run(t, a))
	testkit.Equal(t, gate.seen, []string{"test echo", "test bash", "test finish"})
	testkit.Equal(t, server.Requests()[0].ToolNames(), []string{"finish"})
	for _, result := range server.Requests()[1].Results() {
		testkit.Equal(t, result.Content, agent.ErrUnknownTool.Error())
	}
}

func TestHowAConversationEnds(t *testing.T) {
	type script = []agenttest.Response
	chatting := agenttest.Text("Well.")
	for name, test := range map[string]struct {
		script script
		want   string
	}{
		"reminded":           {script{chatting, finishing}, ""},
		"reminded in vain":   {script{chatting, chatting}, "the model did not finish: it stopped without giving its result"},
		"stop_sequence":      {script{chatting.Stopped("stop_sequence"), finishing}, ""},
		"pause_turn":         {script{chatting.Stopped("pause_turn"), chatting.Stopped("pause_turn"), finishing}, ""},
		"call in end_turn":   {script{finishing.Stopped("end_turn")}, ""},
		"max_tokens":         {script{finishing.Stopped("max_tokens")}, string(agent.CutOff)},
		"refusal":            {script{{StopReason: "refusal", Category: "cyber"}}, "the model refused: cyber"},
		"context exceeded":   {script{chatting.Stopped("model_context_window_exceeded")}, string(agent.TooLong)},
		"unknown":            {script{chatting.Stopped("bored")}, "the model did not finish: unknown stop reason bored"},
		"endless":            {slices.Repeat(script{echoing}, 25), "the model did not finish: it took all of a conversation's 25 turns"},
		"429 and 529 pass":   {script{agenttest.Fail(429, "slow down"), agenttest.Fail(529, "overloaded"), finishing}, ""},
		"prompt is too long": {script{agenttest.Fail(400, "prompt is too long")}, string(agent.TooLong) + ": 400 prompt is too long"},
	} {
		t.Run(name, func(t *testing.T) {
			server, got := agenttest.Script(t, test.script...), ""
			if err := run(t, server.Agent(agent.Limits{})); err != nil {
				got = err.Error()
			}
			testkit.Equal(t, got, test.want)
			testkit.Equal(t, len(server.Requests()), len(test.script))
		})
	}
}

func TestTheModelIsWarnedBeforeItsLastTurns(t *testing.T) {
	server := agenttest.Script(t, echoing, echoing, echoing, finishing)
	short := task
	short.MaxTurns = 4
	testkit.Must(t, server.Agent(agent.Limits{}).Run(t.Context(), short, agent.NewConversation("", "Start.")))
	testkit.Contains(t, server.Requests()[2].Body, "You have two turns left. Call finish.")
}

func TestALastingFailureSparesTheOtherConversations(t *testing.T) {
	for status, want := range map[int]struct {
		Reason   agent.Reason
		Requests int
	}{
		401: {agent.Unauthorized, 1}, 404: {agent.NoSuchModel, 1}, 429: {agent.RateLimited, 5}, 529: {agent.Outage, 5},
		400: {agent.Rejected, 8}, // may be the fault of one conversation
	} {
		server := agenttest.Serve(t, func(agenttest.Request) agenttest.Response { return agenttest.Fail(status, "no") })
		a := server.Agent(agent.Limits{})
		testkit.Equal(t, runTogether(t, a, 8), []agent.Reason{want.Reason})
		testkit.Equal(t, len(server.Requests()), want.Requests)
		testkit.Equal(t, a.Budget.Spent(), agent.Spend{})
	}
}

func TestAnOutageMidwayTakesTwoFailuresInARow(t *testing.T) {
	failing := slices.Repeat([]agenttest.Response{agenttest.Fail(500, "no")}, 5)
	working := []agenttest.Response{finishing}
	a := agenttest.Script(t, slices.Concat(working, failing, working, failing, failing)...).Agent(agent.Limits{})
	for _, want := range []agent.Reason{"", agent.Outage, "", agent.Outage, agent.Outage, agent.Outage} {
		testkit.Equal(t, agent.ReasonOf(run(t, a)), want)
	}
}

func TestASavedConversationIsResumedAndContinued(t *testing.T) {
	killed := errors.New("killed")
	var saved []byte
	saving := task
	saving.AfterTurn = func(c *agent.Conversation) (err error) {
		saved, err = json.MarshalIndent(c, "", "  ")
		testkit.Must(t, err)
		return killed
	}
	err := agenttest.Script(t, echoing).Agent(agent.Limits{}).Run(t.Context(), saving, agent.NewConversation("", "Start."))
	testkit.Equal(t, errors.Is(err, killed), true)

	var c agent.Conversation
	testkit.Must(t, json.Unmarshal(saved, &c))
	server := agenttest.Script(t, finishing, agenttest.Text("Nothing more."))
	a := server.Agent(agent.Limits{})
	testkit.Must(t, a.Run(t.Context(), task, &c))
	c.Say("And now?")
	testkit.Must(t, a.Run(t.Context(), agent.Task{Tools: task.Tools}, &c))
	testkit.Equal(t, c.Messages[len(c.Messages)-1].Blocks("text")[0].Text, "Nothing more.")
	testkit.Equal(t, []int{server.Requests()[1].Turn(), c.Spend.Turns, a.Budget.Spent().Turns}, []int{2, 3, 2})
}
