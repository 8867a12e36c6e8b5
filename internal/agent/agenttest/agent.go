package agenttest

import (
	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/claude"
	"github.com/org/agent-audit/internal/testkit"
)

// Agent gives an agent whose real client talks to the server. Its gate lets everything pass.
func (s *Server) Agent(limits agent.Limits) *agent.Agent {
	client, err := claude.New(s.t.Context(), claude.Config{BaseURL: s.URL, APIKey: Key})
	testkit.Must(s.t, err)
	return &agent.Agent{Client: client, Model: agent.DefaultModel, Effort: agent.DefaultEffort, Budget: agent.NewBudget(limits), Gate: openGate{}}
}

type openGate struct{}

func (openGate) Allows(string) bool { return true }

func (openGate) Pass(_ agent.Call, run func() (agent.Output, error)) (agent.Output, error) {
	return run()
}
