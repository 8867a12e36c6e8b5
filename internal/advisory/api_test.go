package advisory_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func count(server *osvtest.Server, path string) (n int) {
	for _, request := range server.Requests() {
		if strings.HasPrefix(request.Path, path) {
			n++
		}
	}
	return n
}

func TestAPIFaults(t *testing.T) {
	for name, c := range map[string]struct {
		faults  osvtest.Faults
		want    []string
		problem string
	}{
		"busy":            {osvtest.Faults{Statuses: []int{429, 504}}, []string{"A", "B"}, ""},
		"busy for a get":  {osvtest.Faults{Statuses: []int{429, 500}, Path: "/v1/vulns"}, []string{"A", "B"}, ""},
		"small pages":     {osvtest.Faults{PageSize: 1}, []string{"A", "B"}, ""},
		"retired":         {osvtest.Faults{Down: 410}, nil, "410 Gone"},
		"repeating token": {osvtest.Faults{RepeatToken: true}, []string{"A", "B"}, "leaky@1.0.0: the pages of the answer do not end"},
		"record missing":  {osvtest.Faults{Down: 404, Path: "/v1/vulns/A"}, []string{"B"}, "cannot fetch advisory A of leaky"},
	} {
		t.Run(name, func(t *testing.T) {
			server := osvtest.New(t, flaw("A").JSON(), flaw("B").JSON())
			server.SetFaults(c.faults)
			answer := lookup(t, advisory.NewAPI(client(), server.URL, t.TempDir()), npm("other", "1.0.0"), leaky)
			testkit.Equal(t, ids(answer.Records[leaky]), c.want)
			testkit.Equal(t, len(answer.Problems), min(len(c.problem), 1))
			testkit.Contains(t, strings.Replace(fmt.Sprint(answer.Problems), ", other@1.0.0", "", 1), c.problem)
		})
	}
}

func TestAFailedBatchLeavesTheOthers(t *testing.T) {
	server := osvtest.New(t, flaw("A").JSON())
	var releases []model.Release
	for i := range 3000 {
		releases = append(releases, npm("leaky", fmt.Sprint("1.0.", i)))
	}
	server.SetFaults(osvtest.Faults{Statuses: []int{400}})
	answer := lookup(t, advisory.NewAPI(client(), server.URL, ""), releases...)
	testkit.Equal(t, len(answer.Records), 2000)
	testkit.Contains(t, fmt.Sprint(answer.Problems), "and 997 more", "400")
	testkit.Equal(t, []int{count(server, "/v1/querybatch"), count(server, "/v1/vulns")}, []int{3, 1})
}

func TestAnOutageEndsTheFetchingOfRecords(t *testing.T) {
	const records = 1000
	server := osvtest.New(t)
	for i := range records {
		server.Add(t, flaw(fmt.Sprint("T-", i)).JSON())
	}
	server.SetFaults(osvtest.Faults{Down: 503, Path: "/v1/vulns"})
	answer := lookup(t, advisory.NewAPI(client(), server.URL, ""), leaky)
	testkit.Contains(t, fmt.Sprint(answer.Problems), "and 997 more", "503")
	if n := count(server, "/v1/vulns"); n >= records {
		t.Errorf("%d requests to a server that is down", n)
	}
}

func TestRecordsAreCachedUntilModifiedOrDamaged(t *testing.T) {
	server, cache := osvtest.New(t, flaw("A").JSON()), t.TempDir()
	check := func(fetches int, fix string) {
		t.Helper()
		answer := lookup(t, advisory.NewAPI(client(), server.URL, cache), leaky)
		testkit.Equal(t, advisory.Fix(leaky, answer.Records[leaky]), fix)
		testkit.Equal(t, count(server, "/v1/vulns"), fetches)
	}
	check(1, "1.5.0")
	check(1, "1.5.0")

	revised := flaw("A")
	revised.Modified, revised.Fixed = "2025-01-01T00:00:00Z", "1.6.0"
	server.Add(t, revised.JSON())
	check(2, "1.6.0")

	kept, _ := filepath.Glob(filepath.Join(cache, "osv", "*"))
	text, _ := os.ReadFile(kept[0])
	testkit.Must(t, os.WriteFile(kept[0], []byte(strings.Replace(string(text), "1.6.0", "0.6.0", 1)), 0o644))
	check(3, "1.6.0")
}

func TestIDsStayOutOfPaths(t *testing.T) {
	const id = "../../a/b?c#d"
	server, parent := osvtest.New(t, flaw(id).JSON()), t.TempDir()
	expect(t, advisory.NewAPI(client(), server.URL+"/", filepath.Join(parent, "cache")), id)
	testkit.Equal(t, server.Requests()[1].Path, "/v1/vulns/..%2F..%2Fa%2Fb%3Fc%23d")
	written, _ := os.ReadDir(parent)
	testkit.Equal(t, len(written), 1)
}

func TestSenselessAnswersAreNeverClean(t *testing.T) {
	const hit = `{"results":[{"vulns":[{"id":"A"}]}]}`
	for _, c := range [][2]string{
		{`<html>`, ""}, {`{}`, ""}, {`{"results":[{},{}]}`, ""}, {`{"results":[{"vulns":[{}]}]}`, ""},
		{hit, `{}`}, {hit, `{"id":"A"}`}, {hit, `{"id":"A","aff`}, {hit, flaw("B").JSON()},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				fmt.Fprint(w, c[0])
			} else {
				fmt.Fprint(w, c[1])
			}
		}))
		if answer := lookup(t, advisory.NewAPI(client(), server.URL, ""), leaky); len(answer.Problems) != 1 {
			t.Errorf("%q gave %+v", c, answer)
		}
		server.Close()
	}
}

func TestOnlyUnansweredQuestionsAreAskedAgain(t *testing.T) {
	server := osvtest.New(t, flaw("A").JSON())
	server.SetFaults(osvtest.Faults{Statuses: []int{400}})
	source := advisory.NewAPI(client(), server.URL, t.TempDir())
	testkit.Contains(t, fmt.Sprint(lookup(t, source, leaky).Problems), "400")
	for range 2 {
		testkit.Equal(t, ids(lookup(t, source, leaky).Records[leaky]), []string{"A"})
		testkit.Equal(t, count(server, "/v1/querybatch"), 2)
	}
}
