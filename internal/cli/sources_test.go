package cli

import (
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestAPIGivesTheSameFindingsAsTheFolder(t *testing.T) {
	t.Parallel()
	want := newUser(t).scanOffline(sample, sampleAdvisories).findings()
	for name, faults := range map[string]osvtest.Faults{
		"sound":     {},
		"throttled": {Statuses: []int{429, 504}, Path: "/v1/querybatch"},
		"flaky":     {Statuses: []int{500, 429, 503}, Path: "/v1/vulns"},
		"paged":     {PageSize: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServices(t, sampleAdvisories)
			s.osv.SetFaults(faults)
			got := newUser(t).scanOnline(sample, s).exits(exitFailed)
			testkit.Equal(t, got.findings(), want)
		})
	}
}

func TestAuditIsIncompleteWithoutTheAPI(t *testing.T) {
	t.Parallel()
	for name, breakIt := range map[string]func(*osvtest.Server){
		"down":           func(s *osvtest.Server) { s.Close() },
		"retired":        func(s *osvtest.Server) { s.SetFaults(osvtest.Faults{Down: 410}) },
		"endless paging": func(s *osvtest.Server) { s.SetFaults(osvtest.Faults{RepeatToken: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServices(t, sampleAdvisories)
			breakIt(s.osv)
			got := newUser(t).scanOnline(sample, s).exits(exitIncomplete)
			testkit.Equal(t, got.result().Status, model.Incomplete)
		})
	}
}

func TestStoredDatabaseServesOfflineScans(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	testkit.Contains(t, u.run("scan", sample, "--offline").exits(exitIncomplete).stdout, "db update")

	u.updateDB(newServices(t, sampleAdvisories)).exits(exitPassed)
	got := u.run("scan", sample, "--offline", "--format", "json").exits(exitFailed)
	testkit.Equal(t, got.findings(), u.scanOffline(sample, sampleAdvisories).findings())
}
