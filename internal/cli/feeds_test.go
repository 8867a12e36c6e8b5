package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// exploitedProject has three medium flaws. C is known to be exploited, and B is likelier to be than A.
func exploitedProject(t *testing.T) (dir string, s services) {
	var records []osvtest.Record
	for i, id := range []string{"A", "B", "C"} {
		records = append(records, osvtest.Record{
			Ecosystem: model.PyPI, Name: "leaky", ID: id, Severity: "MODERATE", Aliases: []string{fmt.Sprint("CVE-2020-100", i)},
		})
	}
	s = newServices(t, osvtest.Dir(t, records...))
	s.osv.SetFeeds(osvtest.Feeds{Exploited: []string{"CVE-2020-1002"}, EPSS: map[string]float64{"CVE-2020-1000": 0.001, "CVE-2020-1001": 0.4}})
	return files{"requirements.txt": "leaky==1.0.0\n"}.Dir(t), s
}

var byExploitation = []string{
	"requirements.txt:1 leaky@1.0.0 C prod blocking", "requirements.txt:1 leaky@1.0.0 B prod", "requirements.txt:1 leaky@1.0.0 A prod",
}

func TestFeedsOrderFindingsAndReachTheGate(t *testing.T) {
	t.Parallel()
	dir, s := exploitedProject(t)
	got := newUser(t).scanOnline(dir, s).exits(exitFailed)
	testkit.Equal(t, got.findings(), byExploitation)
	testkit.Contains(t, fmt.Sprint(got.result().Layers), "CISA KEV "+osvtest.FeedDate+" ran", "EPSS "+osvtest.FeedDate+" ran")
}

func TestFailedFeedIsStatedAndNotFatal(t *testing.T) {
	t.Parallel()
	dir, s := exploitedProject(t)
	s.osv.SetFaults(osvtest.Faults{Down: 503, Path: osvtest.FeedsPath})
	got := newUser(t).scanOnline(dir, s).exits(exitPassed)
	testkit.Contains(t, fmt.Sprint(got.result().Layers), "CISA KEV  failed", "EPSS  failed", "answered 503")
}

func TestFeedsAreNotAskedWhenOffOrUseless(t *testing.T) {
	t.Parallel()
	dir, s := exploitedProject(t)
	newUser(t).scanOnline(dir, s, "--kev-url", "off", "--epss-url", "OFF").exits(exitPassed)
	newUser(t).scanOnline(dir, s, "--offline").exits(exitIncomplete)
	newUser(t).scanOnline(files{"README": ""}.Dir(t), s).exits(exitPassed)
	testkit.Equal(t, strings.Contains(fmt.Sprint(s.osv.Requests()), osvtest.FeedsPath), false)
}

func TestStoredFeedsServeOfflineScans(t *testing.T) {
	t.Parallel()
	dir, s := exploitedProject(t)
	// An export with no record is refused.
	for _, ecosystem := range []model.Ecosystem{model.NPM, model.Go, model.Cargo, model.Maven} {
		s.osv.Add(t, osvtest.Record{Ecosystem: ecosystem, Name: "other", ID: "OTHER-" + string(ecosystem)}.JSON())
	}
	u := newUser(t)
	u.updateDB(s).exits(exitPassed)
	s.osv.SetFaults(osvtest.Faults{Down: 404, Path: osvtest.FeedsPath})
	testkit.Contains(t, u.updateDB(s).exits(exitPassed).stderr, "EPSS was not updated", "answered 404")
	testkit.Equal(t, u.run("scan", dir, "--offline", "--format", "json").exits(exitFailed).findings(), byExploitation)
}

func TestACleanScanSaysNothingOfFeeds(t *testing.T) {
	t.Parallel()
	_, s := exploitedProject(t)
	got := newUser(t).scanOnline(files{"requirements.txt": "sound==1.0.0\n"}.Dir(t), s).exits(exitPassed)
	testkit.Equal(t, strings.Contains(fmt.Sprint(got.result().Layers), "EPSS"), false)
}
