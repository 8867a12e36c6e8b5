package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestOutdatedIsOnByDefaultAndItsFailureIsNoProblem(t *testing.T) {
	t.Parallel()
	s := newServices(t, leakyAdvisories(t),
		registrytest.Release{Ecosystem: model.PyPI, Name: "old", Version: "1.0.0"},
		registrytest.Release{Ecosystem: model.PyPI, Name: "old", Version: "2.0.0"})
	dir := files{"requirements.txt": "old==1.0.0\nabsent==1.0.0\n"}.Dir(t)
	args := append([]string{"scan", dir, "--format", "json"}, s.flags()...)
	u := newUser(t)

	testkit.Equal(t, u.run(append(args, "--outdated=false")...).exits(exitPassed).result().Outdated, nil)
	testkit.Equal(t, s.registry.Requests(), nil)

	result := u.run(args...).exits(exitPassed).result()
	testkit.Equal(t, result.Outdated, []model.Outdated{{Lockfile: "requirements.txt", Package: "old", Current: "1.0.0", Latest: "2.0.0", Bump: "major"}})
	testkit.Equal(t, result.Summary.Outdated, map[string]int{"major": 1})
	testkit.Equal(t, slices.ContainsFunc(result.Layers, func(l model.Layer) bool {
		return l.Outcome == model.Failed && strings.Contains(l.Detail, "not absent (not found")
	}), true)

	asked := s.registry.Requests()
	testkit.Equal(t, u.run(args...).result().Outdated, result.Outdated)
	testkit.Equal(t, s.registry.Requests(), asked)
}

func TestTotalsTellNothingOutdatedFromNotLookedUp(t *testing.T) {
	t.Parallel()
	s := newServices(t, leakyAdvisories(t), registrytest.Release{Ecosystem: model.PyPI, Name: "new", Version: "1.0.0"})
	dir := files{"requirements.txt": "new==1.0.0\n"}.Dir(t)
	testkit.Contains(t, newUser(t).scanOnline(dir, s, "--format", "markdown").stdout, "**Outdated:** none")
	testkit.Contains(t, newUser(t).scanOnline(dir, s, "--format", "markdown", "--outdated=false").stdout, "**Outdated:** not known")
}
