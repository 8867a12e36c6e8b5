package cli

import (
	"fmt"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

func TestAChangeCannotExcuseItself(t *testing.T) {
	t.Parallel()
	const vex = `{"@context": "https://openvex.dev/ns/v0.2.0", "@id": "x", "author": "x", "version": 1, "timestamp": "2026-01-01T00:00:00Z", "statements": [%s]}`
	const cleared = `{"vulnerability": {"name": "LEAK-1"}, "products": [{"@id": "pkg:pypi/leaky"}], "status": "not_affected", "justification": "vulnerable_code_not_in_execute_path"}`
	clean := files{"web/requirements.txt": "leaky==1.5.0\n", "vex.json": fmt.Sprintf(vex, ""), "org.yml": "", policyFile: "vex: [vex.json]"}
	leaky, inputs := files{"web/requirements.txt": leakyPin}, with{"org-policy": "org.yml"}
	for name, edit := range map[string][2]string{
		"ignore":       {policyFile, leakyIgnore},
		"exclude":      {policyFile, "exclude: [web]"},
		"example":      {policyFile, "examples: [web]"},
		"threshold":    {policyFile, "fail-on: none"},
		"VEX":          {"vex.json", fmt.Sprintf(vex, cleared)},
		"organisation": {"org.yml", leakyIgnore},
	} {
		t.Run(name, func(t *testing.T) {
			h, excuse := newHosted(t), files{edit[0]: edit[1]}
			job := h.between(clean, united(clean, leaky, excuse), inputs)
			testkit.Equal(t, job.saved(exitFailed).result().Base.EditedPolicy, []string{edit[0]})
			testkit.Contains(t, job.summary(), "Policy edited", edit[0])

			merged := h.between(united(clean, excuse), united(clean, leaky, excuse), inputs)
			testkit.Equal(t, merged.saved(exitPassed).result().Base.EditedPolicy, nil)
		})
	}
}

func TestPrivateNamesComeFromTheBase(t *testing.T) {
	t.Parallel()
	private := files{policyFile: "private-packages: [leaky]"}
	c, u := newClone(t, united(cleanPins, private)), newUser(t, withGit(t))
	s := newServices(t, leakyAdvisories(t))
	c.commit(united(leakyPins, files{policyFile: ""}))
	got := u.scanOnline(c.dir, s, "--base", "HEAD~").exits(exitPassed)
	testkit.Equal(t, got.result().Unchecked[0].New, true)
	lacks(t, fmt.Sprint(s.osv.Requests()), "leaky")

	c.commit(cleanPins)
	c.commit(united(leakyPins, private))
	u.scanOnline(c.dir, s, "--base", "HEAD~").exits(exitFailed)
}

func TestABrokenPolicyIsSaidAndCanBeMended(t *testing.T) {
	h := newHosted(t)
	broken := united(leakyPins, files{policyFile: "\nfailon: none"})
	job := h.between(leakyPins, broken)
	testkit.Contains(t, job.saved(exitPassed).result().Base.PolicyError, policyFile+":2")
	testkit.Contains(t, job.summary(), "Policy broken", "failon")
	testkit.Contains(t, h.Comments(bot)[0].Body, "Policy broken")

	h.between(cleanPins, broken).saved(exitFailed)
	testkit.Contains(t, h.between(broken, leakyPins).saved(exitPassed).notes(), "the base's policy is invalid")
	testkit.Contains(t, h.between(broken, broken).run().exits(exitUsage).log(), "the base's policy", "failon")
}
